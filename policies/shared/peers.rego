# Which pods a term of pod affinity, anti-affinity or spread finds among the known workloads.
package moorline.shared.peers

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.selection

own_labels := field.map(lib.template, ["metadata", "labels"])

# With no labels at all, they are still to be added, as Kustomize does.
can_tell(term) if {
	own_labels != {}
	not field.templated([term, own_labels])
	not regex.match(added_by_controllers, json.marshal(field.map(term, "labelSelector")))
}

added_by_controllers := concat("|", [
	`pod-template-hash|controller-revision-hash|controller-uid|job-name`,
	`(statefulset|apps|batch)\.kubernetes\.io/|"deployment(config)?"`,
])

selects_own_labels(term) if lib.selector_matches(term.labelSelector, own_labels)

# Such a term is about the pods that have another value of that label.
leaves_out_own_labels(term) if {
	some key in field.list(term, "mismatchLabelKeys")
	key in object.keys(own_labels)
}

# A namespaceSelector is taken to select every namespace.
looks_in_own_namespace(term) if field.list(term, "namespaces") == []

looks_in_own_namespace(term) if lib.namespace in term.namespaces

looks_in_own_namespace(term) if is_object(term.namespaceSelector)

selects_itself(term) if {
	selects_own_labels(term)
	looks_in_own_namespace(term)
}

finds_a_workload(term) if {
	some where in _scopes(term)
	lib.objects("Workload", object.union(where, {"pod_selector": term.labelSelector, "limit": 1})) != []
}

_scopes(term) := [{}] if {
	is_object(term.namespaceSelector)
} else := [{"namespace": name} | some name in term.namespaces] if {
	field.list(term, "namespaces") != []
} else := [{"namespace": lib.namespace}]

may_share_a_node if {
	not _spreads_itself
	lib.host_ports == []
	not selection.on_one_node
	not field.templated([field.text(lib.pod, "affinity"), field.text(lib.pod, "topologySpreadConstraints")])
}

# Not a plain fix: a constraint of its own replaces those that the scheduler applies by default.
ways_to_spread := [{"title": "Prefer different nodes", "fix": [finding.append(["topologySpreadConstraints"], {
	"maxSkew": 1,
	"topologyKey": "kubernetes.io/hostname",
	"whenUnsatisfiable": "ScheduleAnyway",
	"labelSelector": input.spec.selector,
})]} |
	input.spec.selector.matchLabels
]

# Some term, required or preferred, keeps its replicas on different nodes or in different zones.
_spreads_itself if {
	some path, term in selection.pod_terms
	not "podAffinity" in path
	_may_select_itself(term)
	not leaves_out_own_labels(term)
}

_may_select_itself(term) if selects_itself(term)

_may_select_itself(term) if not can_tell(term)

_may_select_itself(term) if field.list(term, "matchLabelKeys") != []

# A rule that asks this declares PodDisruptionBudget.
lacks_budget if {
	not "PodDisruptionBudget" in cluster.facts.lacking
	own_labels != {}
	lib.objects("PodDisruptionBudget", {"namespace": lib.namespace, "selects": own_labels, "limit": 1}) == []
}
