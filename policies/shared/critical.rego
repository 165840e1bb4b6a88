# What makes a workload critical. `declared` and `inferred` say, as a clause, why a DaemonSet has to run on every node.
package moorline.shared.critical

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.platform
import data.moorline.shared.roles
import data.moorline.shared.say
import data.moorline.shared.selection

pod_annotation := "scheduler.alpha.kubernetes.io/critical-pod"

classes := {"system-node-critical", "system-cluster-critical"}

# The cluster's own requests fail while it is down.
serves_requests if lib.role.name in {"aggregated API server", "cluster DNS server", "webhook backend"}

# A majority of its replicas has to run.
keeps_quorum if {
	input.kind == "StatefulSet"
	input.spec.replicas >= 3
	some container in lib.containers
	some port in container.ports
	regex.match(`peer|raft|quorum|election|gossip`, port.name)
}

# Why its replicas must not all go at once, as a predicate.
why_available := say.role if {
	lib.role.agent == false
} else := sprintf("is critical (it has priority class %s)", [lib.pod.priorityClassName]) if {
	lib.pod.priorityClassName in classes
} else := "keeps a quorum (it has a port for its peers)" if {
	keeps_quorum
}

declared(workload) := reason if {
	configured := object.get(cluster.configured(workload), "critical", null)
	configured != false
	reason := _declaration(configured, _annotations(workload), lib.template_of(workload))
}

_declaration(configured, annotations, template) := "the configuration says so" if {
	configured == true
} else := sprintf("it has priority class %s", [template.spec.priorityClassName]) if {
	template.spec.priorityClassName in classes
} else := "it has the moorline/critical annotation" if {
	annotations["moorline/critical"] in {"true", true}
} else := "it has the critical-pod annotation" if {
	pod_annotation in object.keys(annotations)
}

_annotations(workload) := object.union(
	field.map(lib.template_of(workload), ["metadata", "annotations"]),
	field.map(workload, ["metadata", "annotations"]),
)

inferred(workload) := reason if {
	reason := lib.agent_role(lib.template_of(workload).spec).evidence
	object.get(cluster.configured(workload), "critical", null) != false
	not object.get(_annotations(workload), "moorline/critical", "") in {"false", false}
}

needed_everywhere(workload) if declared(workload)

needed_everywhere(workload) if inferred(workload)

# Such a DaemonSet is not meant for the nodes that users taint.
on_control_plane if {
	selection.confined_to(roles.keys["control-plane"] | {"node-role.kubernetes.io/controlplane", "node-role.kubernetes.io/etcd"})
} else if {
	cluster.has_nodes
	some key in roles.keys["control-plane"]
	values := cluster.label_values("selected", key)
	values != []
	not null in values
}

# No workload tolerates this by name, so it stands for whatever taint comes next.
any_taint(effect) := {"key": "moorline/any-taint", "value": "any", "effect": effect}

missed(effect) := [refusal |
	cluster.has_nodes
	some refusal in lib.placement.refused
	refusal.taint.effect == effect

	# No DaemonSet can run on a virtual node, so none is missed.
	not refusal.taint.key in {nodes.taint.key | some nodes in platform.virtual_nodes}
]

today(refusals) := "" if {
	refusals == []
} else := concat("", ["; today it misses ", say.few(
	[sprintf("%s (tainted %s)", [refusal.where, say.taint(refusal.taint)]) | some refusal in refusals],
	"; ",
)])
