# Why a DaemonSet has to run on every node that it selects. Each function gives the reason, as a clause.
package moorline.shared.critical

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.roles
import data.moorline.shared.say
import data.moorline.shared.selection

pod_annotation := "scheduler.alpha.kubernetes.io/critical-pod"

declared(workload) := reason if {
	configured := object.get(cluster.configured(workload), "critical", null)
	configured != false
	reason := _declaration(configured, _annotations(workload), lib.template_of(workload))
}

_declaration(configured, annotations, template) := "the configuration says so" if {
	configured == true
} else := sprintf("it has priority class %s", [template.spec.priorityClassName]) if {
	template.spec.priorityClassName in {"system-node-critical", "system-cluster-critical"}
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
	reason := _agent(lib.template_of(workload).spec)
	object.get(cluster.configured(workload), "critical", null) != false
	not object.get(_annotations(workload), "moorline/critical", "") in {"false", false}
}

_agent(pod) := sprintf("it mounts %s", [path]) if {
	path := mounted(pod, `/cni/(net\.d|bin)$|/kubelet/plugins(/|$)|/(plugins_registry|device-plugins)$|^/var/log(/pods|/containers)?$`)
} else := "it uses hostPID" if {
	pod.hostPID == true
}

# The first host directory that matches. Windows paths count too.
mounted(pod, pattern) := [volume.hostPath.path |
	some volume in field.list(pod, "volumes")
	regex.match(pattern, trim_right(replace(volume.hostPath.path, `\`, "/"), "/"))
][0]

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
]

today(refusals) := "" if {
	refusals == []
} else := concat("", ["; today it misses ", say.few(
	[sprintf("%s (tainted %s)", [refusal.where, say.taint(refusal.taint)]) | some refusal in refusals],
	"; ",
)])
