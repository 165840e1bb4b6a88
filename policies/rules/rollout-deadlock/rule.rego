# METADATA
# title: A rolling update has room for its extra pod
# description: When the old pod may not stop before the new one is ready, and the new one cannot start beside it, the rollout hangs.
# custom:
#   id: rollout-deadlock
#   severity: warning
#   kinds: [Deployment, DaemonSet]
#   optional_inventory: [PersistentVolumeClaim]
package moorline.rules.rollout_deadlock

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.critical
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.peers
import data.moorline.shared.roles
import data.moorline.shared.say
import data.moorline.shared.scaling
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
	count(_conflicts) > 0
	_starts_before_it_stops
	[room, conflict] := min({[_room(each.label), each] | some each in _conflicts})
	room > 0
	room <= _replicas
}

warn contains finding.at_root({
	"path": ["spec", "strategy"],
	"key": "surge",
	"msg": say.sentence("will hang at its next rollout if it has a replica on each of its nodes: %s allows one pod per node, and no old pod may stop first", [min(_conflicts).cause]),
	"help": "Set rollingUpdate.maxUnavailable: 1. The default of 25% rounds down to 0 below four replicas.",
	"choices": [{"title": "Stop an old pod first", "fix": [finding.put(["spec", "strategy", "rollingUpdate", "maxUnavailable"], 1)]}],
}) if {
	_is_meant_to_fill_its_nodes
	_starts_before_it_stops
	_replicas > 0
	not cluster.has_nodes
	not selection.on_one_node
}

warn contains finding.at_root({
	"path": ["spec", "strategy"],
	"key": concat(" ", ["claim", name]),
	"msg": say.sentence("%s: the new pod waits for the %s claim %s, and the old one may not stop first", [outcome, mode, name]),
	"help": "Set strategy.type: Recreate.",
	"choices": [{"title": "Stop the old pod first", "fix": [finding.put(["spec", "strategy"], {"type": "Recreate"})]}],
}) if {
	some volume in lib.pod.volumes
	name := volume.persistentVolumeClaim.claimName
	[mode] := lib.find("PersistentVolumeClaim", lib.namespace, name).spec.accessModes
	outcome := _outcome[mode]
	_starts_before_it_stops
	_replicas > 0
	not _shares_by_node(mode)
}

_outcome := {
	"ReadWriteOnce": "will hang at its next rollout if the new pod lands on another node",
	"ReadWriteOncePod": "will hang at its next rollout",
}

# Pods on one node can share such a claim.
_shares_by_node("ReadWriteOnce") if selection.on_one_node

_shares_by_node("ReadWriteOnce") if field.list(lib.pod, ["affinity", "podAffinity", selection.required]) != []

_shares_by_node("ReadWriteOnce") if {
	cluster.has_nodes
	cluster.scheduling.eligible == 1
	not cluster.scheduling.has_pool
}

# Without Nodes it takes a second sign: both kinds of conflict, the few nodes of a control plane, or a
# component that the smallest cluster runs too.
_is_meant_to_fill_its_nodes if count({startswith(conflict.cause, "host port") | some conflict in _conflicts}) == 2

_is_meant_to_fill_its_nodes if {
	_hostname in {conflict.label | some conflict in _conflicts}
	selection.confined_to(roles.keys["control-plane"])
}

_is_meant_to_fill_its_nodes if {
	_hostname in {conflict.label | some conflict in _conflicts}
	critical.why_available
}

_starts_before_it_stops if {
	input.kind == "Deployment"
	field.text(input, ["spec", "strategy", "type"]) != "Recreate"
	_none_may_stop
}

_hostname := "kubernetes.io/hostname"

_replicas := field.whole(input, ["spec", "replicas"], 1)

# With no surge either, the controller lets one pod stop.
_none_may_stop if {
	is_number(_replicas)
	not field.whole(input, ["spec", "strategy", "rollingUpdate", "maxSurge"], "25%") in {0, "0%"}
	scaling.share(field.whole(input, ["spec", "strategy", "rollingUpdate", "maxUnavailable"], "25%"), _replicas) < 1
}

_conflicts contains {"cause": sprintf("host port %v", [port.hostPort]), "label": _hostname, "unit": "node"} if {
	some port in lib.host_ports
}

_conflicts contains {"cause": "its anti-affinity", "label": term.topologyKey, "unit": object.get({_hostname: "node"}, term.topologyKey, term.topologyKey)} if {
	lib.pod.affinity.podAntiAffinity
	some term in field.list(lib.pod, ["affinity", "podAntiAffinity", selection.required])
	lib.selector_matches(term.labelSelector, field.map(lib.template, ["metadata", "labels"]))
	lib.namespace in array.concat(field.list(term, "namespaces"), finding.only_if(field.list(term, "namespaces") == [], [lib.namespace]))
	count({"pod-template-hash", "controller-revision-hash"} & {key | some key in field.list(term, "matchLabelKeys")}) == 0
	not peers.leaves_out_own_labels(term)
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
