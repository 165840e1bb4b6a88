# METADATA
# title: A rolling update has room for its extra pod
# description: When the old pod may not stop before the new one is ready, and the new one cannot start beside it, the rollout hangs.
# custom:
#   id: rollout-deadlock
#   severity: warning
#   kinds: [Deployment, DaemonSet]
package moorline.rules.rollout_deadlock

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.at_root({
	"path": ["spec", "updateStrategy", "rollingUpdate", "maxSurge"],
	"key": "surge",
	"msg": say.sentence("will hang at its next rollout: maxSurge starts the new pod beside the old one, which %s forbids", [min(_conflicts).cause]),
	"help": "Set maxSurge: 0 and maxUnavailable: 1, so that the old pod stops first.",
}) if {
	input.kind == "DaemonSet"
	regex.match(`^"?[1-9]`, json.marshal(input.spec.updateStrategy.rollingUpdate.maxSurge))
	field.text(input, ["spec", "updateStrategy", "type"]) != "OnDelete"
}

warn contains finding.at_root({
	"path": ["spec", "strategy"],
	"key": "surge",
	"msg": say.sentence(
		"will hang at its next rollout: %s allows one pod per %s, it has room for %v and runs %v, and no old pod may stop first",
		[conflict.cause, conflict.unit, room, _replicas],
	),
	"help": "Set rollingUpdate.maxUnavailable: 1. The default of 25% rounds down to 0 below four replicas.",
	"choices": [{"title": "Stop an old pod first", "fix": [finding.put(["spec", "strategy", "rollingUpdate", "maxUnavailable"], 1)]}],
}) if {
	input.kind == "Deployment"
	count(_conflicts) > 0
	field.text(input, ["spec", "strategy", "type"]) != "Recreate"
	_none_may_stop
	[room, conflict] := min({[_room(each.label), each] | some each in _conflicts})
	room > 0
	room <= _replicas
}

_hostname := "kubernetes.io/hostname"

_replicas := field.whole(input, ["spec", "replicas"], 1)

# With no surge either, the controller lets one pod stop.
_none_may_stop if {
	is_number(_replicas)
	not field.whole(input, ["spec", "strategy", "rollingUpdate", "maxSurge"], "25%") in {0, "0%"}
	_unavailable(field.whole(input, ["spec", "strategy", "rollingUpdate", "maxUnavailable"], "25%")) < 1
}

_unavailable(amount) := amount if {
	is_number(amount)
} else := (to_number(trim_suffix(amount, "%")) * _replicas) / 100

_conflicts contains {"cause": sprintf("host port %v", [number]), "label": _hostname, "unit": "node"} if {
	is_array(lib.pod.containers)
	some container in lib.pod.containers
	is_array(container.ports)
	some port in container.ports
	number := _host_port(port)
}

_conflicts contains {"cause": "its anti-affinity", "label": term.topologyKey, "unit": object.get({_hostname: "node"}, term.topologyKey, term.topologyKey)} if {
	lib.pod.affinity.podAntiAffinity
	some term in field.list(lib.pod, ["affinity", "podAntiAffinity", selection.required])
	lib.selector_matches(term.labelSelector, field.map(lib.template, ["metadata", "labels"]))
	lib.namespace in array.concat(field.list(term, "namespaces"), finding.only_if(field.list(term, "namespaces") == [], [lib.namespace]))
	count({"pod-template-hash", "controller-revision-hash"} & {key | some key in field.list(term, "matchLabelKeys")}) == 0
}

_host_port(port) := port.hostPort if {
	is_number(port.hostPort)
	port.hostPort > 0
} else := port.containerPort if {
	lib.pod.hostNetwork == true
}

# How many pods can run at once. A pool can add nodes, and a node without the label is in no domain.
_room(label) := 1 if {
	selection.on_one_node
	label == _hostname
} else := _domains(label) if {
	cluster.has_nodes
	not cluster.scheduling.has_pool
}

_domains(label) := cluster.scheduling.eligible if {
	label == _hostname
} else := count(values) if {
	values := cluster.label_values("eligible", label)
	not null in values
}
