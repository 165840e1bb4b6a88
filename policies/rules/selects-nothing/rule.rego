# METADATA
# title: Anti-affinity and spread constraints match something
# description: A selector that matches no pod spreads nothing, and a hard spread over an unknown label schedules nothing.
# custom:
#   id: selects-nothing
#   severity: warning
#   kinds: [Workload]
#   inventory: [Workload]
#   inventory_fields: placement
package moorline.rules.selects_nothing

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.peers
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": array.concat(path, ["labelSelector"]),
	"key": sprintf("%s %v", [say.path(path), term.topologyKey]),
	"msg": say.sentence("has %s that %s, so its replicas can all land together", [_name(path), fault]),
	"help": _own_pods,
}) if {
	some path, term in selection.pod_terms
	path[1] != "podAffinity"
	fault := _fault(term)
	not _means_other_pods(path)
}

warn contains finding.in_pod({
	"path": array.concat(path, ["namespaces"]),
	"key": sprintf("%s %v namespaces", [say.path(path), term.topologyKey]),
	"msg": say.sentence("has %s that looks for its own pods in %s, and they are in %s", [_name(path), say.few(term.namespaces, ", "), lib.namespace]),
	"help": "Remove `namespaces`, so that the term looks in the pod's own.",
}) if {
	some path, term in selection.pod_terms
	peers.selects_own_labels(term)
	not peers.looks_in_own_namespace(term)
	field.text(input, ["metadata", "namespace"]) != ""
	not field.templated(lib.namespace)
	peers.can_tell(term)
	not peers.finds_a_workload(term)
}

warn contains finding.in_pod({
	"path": array.concat(path, ["labelSelector"]),
	"key": sprintf("%s %v", [say.path(path), term.topologyKey]),
	"msg": say.sentence("has a pod affinity term that seems to mean its own pods and matches none, so %s", [_affinity_outcome(path)]),
	"help": _own_pods,
}) if {
	some path, term in selection.pod_terms
	path[1] == "podAffinity"
	not peers.selects_own_labels(term)
	_names_itself(term)
	peers.can_tell(term)
	not peers.finds_a_workload(term)

	# In a whole cluster, `unschedulable` reports the required ones.
	[path[2], cluster.facts.complete] != [selection.required, true]
}

warn contains finding.in_pod({
	"path": ["topologySpreadConstraints", index, "topologyKey"],
	"key": concat(" ", ["no node has", spread.topologyKey]),
	"msg": say.sentence("%s: it must spread over %s, and no node has that label", [say.pending, spread.topologyKey]),
	"help": "Correct the key, label the nodes, or use whenUnsatisfiable: ScheduleAnyway.",
}) if {
	is_array(lib.pod.topologySpreadConstraints)
	some index, spread in lib.pod.topologySpreadConstraints
	spread.whenUnsatisfiable == "DoNotSchedule"
	cluster.has_nodes
	cluster.label_values("all", spread.topologyKey) == [null]
	not _provided(spread.topologyKey)
	not field.templated(spread.topologyKey)
}

_name(path) := "a pod affinity term" if {
	path[1] == "podAffinity"
} else := "an anti-affinity term" if {
	path[0] == "affinity"
} else := "a spread constraint"

_own_pods := sprintf("Select its own pods, which have %s.", [say.labels(peers.own_labels)])

_affinity_outcome(path) := "they stay Pending" if {
	path[2] == selection.required
} else := "it draws them nowhere"

_fault(term) := "lacks a labelSelector and counts no pod" if {
	field.whole(term, "labelSelector", null) == null
	peers.can_tell(term)
} else := "matches neither its own pods nor those of any known workload" if {
	not peers.selects_own_labels(term)
	field.list(term, "namespaces") in {[], [lib.namespace]}
	field.whole(term, "namespaceSelector", null) == null
	peers.can_tell(term)
	not peers.finds_a_workload(term)
}

# Another term keeps the replicas apart, so this one is about a workload that may be in other files.
_means_other_pods(path) if {
	path[1] == "podAntiAffinity"
	some other, term in selection.pod_terms
	other[1] == "podAntiAffinity"
	peers.selects_itself(term)
}

# All that it asks for is the workload's name or values of its own labels, under other keys.
_names_itself(term) if {
	own := {value | some value in peers.own_labels} | {field.text(input, ["metadata", "name"])}
	wanted := {value | some value in field.map(term.labelSelector, "matchLabels")} | {value |
		some expression in field.list(term.labelSelector, "matchExpressions")
		expression.operator == "In"
		some value in field.list(expression, "values")
	}
	wanted != set()
	wanted - own == set()
}

# A pool's machines get such labels when they join.
_provided(label) if {
	cluster.scheduling.has_pool
	regex.match(`kubernetes\.io/|^topology\.|^karpenter\.`, label)
}
