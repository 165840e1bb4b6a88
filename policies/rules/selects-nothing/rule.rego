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
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": array.concat(path, ["labelSelector"]),
	"key": sprintf("%s %v", [say.path(path), term.topologyKey]),
	"msg": say.sentence("has %s that %s, so its replicas can all land together", [_name(path), fault]),
	"help": sprintf("Select its own pods, which have %s.", [say.labels(_own_labels)]),
}) if {
	some path, term in selection.pod_terms
	path[1] != "podAffinity"

	# With no labels at all, they are still to be added, as Kustomize does.
	_own_labels != {}
	fault := _fault(term)
	not field.templated([term, _own_labels])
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

_name(path) := "an anti-affinity term" if {
	path[0] == "affinity"
} else := "a spread constraint"

_own_labels := field.map(lib.template, ["metadata", "labels"])

_fault(term) := "lacks a labelSelector and counts no pod" if {
	field.whole(term, "labelSelector", null) == null
} else := "matches neither its own pods nor those of any known workload" if {
	not lib.selector_matches(term.labelSelector, _own_labels)
	field.list(term, "namespaces") in {[], [lib.namespace]}
	field.whole(term, "namespaceSelector", null) == null
	not regex.match(_added_by_controllers, json.marshal(term.labelSelector))
	lib.objects("Workload", {"namespace": lib.namespace, "pod_selector": term.labelSelector, "limit": 1}) == []
}

_added_by_controllers := `pod-template-hash|controller-revision-hash|controller-uid|job-name|(statefulset|apps|batch)\.kubernetes\.io/|"deployment(config)?"`

# A pool's machines get such labels when they join.
_provided(label) if {
	cluster.scheduling.has_pool
	regex.match(`kubernetes\.io/|^topology\.|^karpenter\.`, label)
}
