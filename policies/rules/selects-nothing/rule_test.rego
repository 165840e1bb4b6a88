package moorline.rules.selects_nothing_test

import data.moorline.lib
import data.moorline.rules.selects_nothing as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_avoiding(labels) := a.deployment(a.avoiding({"labelSelector": {"matchLabels": labels}}))

_spread(extra) := a.deployment({"topologySpreadConstraints": [object.union(
	{"maxSkew": 1, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": "app"}}},
	extra,
)]})

test_a_selector_that_matches_no_pod if {
	a.each(_warnings(_avoiding({"app": "ap"}), {}), "help") == {"Select its own pods, which have app=app."}
	count(_warnings(_spread({"labelSelector": null}), {})) == 1
}

test_its_own_or_another_workloads_pods_will_do if {
	database := a.with_metadata(a.with_spec(a.deployment({}), {"template": {"metadata": {"labels": {"app": "db"}}}}), {"name": "db"})
	_warnings(_avoiding({"app": "app"}), {}) == set()
	_warnings(_avoiding({"app": "db"}), {"inventory": [database]}) == set()
}

test_pods_that_cannot_be_seen_from_here if {
	_warnings(_avoiding({"pod-template-hash": "abc"}), {}) == set()
	_warnings(a.deployment(a.avoiding({"labelSelector": {"matchLabels": {"app": "db"}}, "namespaces": ["other"]})), {}) == set()
}

test_a_hard_spread_over_a_label_that_no_node_has if {
	nodes := {"inventory": [a.node("n1", {}, [])]}
	a.each(_warnings(_spread({}), nodes), "key") == {"no node has rack"}
	_warnings(_spread({"whenUnsatisfiable": "ScheduleAnyway"}), nodes) == set()
	_warnings(_spread({}), {"inventory": [a.node("n1", {"rack": "a"}, [])]}) == set()
	_warnings(_spread({}), {}) == set()
}

_drawn_to(labels) := a.deployment(a.drawn_to({"labelSelector": {"matchLabels": labels}}))

test_a_pod_affinity_with_its_old_label if {
	a.each(_warnings(_drawn_to({"name": "app"}), {}), "msg") == {"Deployment app has a pod affinity term that seems to mean its own pods and matches none, so they stay Pending"}
	_warnings(_drawn_to({"app": "app"}), {}) == set()
}

test_a_term_that_means_other_pods_is_no_fault if {
	_warnings(_drawn_to({"app": "cache"}), {}) == set()
	terms := [{"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": name}}} | some name in ["app", "db"]]
	_warnings(a.deployment({"affinity": {"podAntiAffinity": {a.required: terms}}}), {}) == set()
}

test_its_own_pods_in_another_namespace if {
	elsewhere := a.deployment(a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}, "namespaces": ["prod"]}))
	a.each(_warnings(elsewhere, {}), "msg") == {"Deployment app has an anti-affinity term that looks for its own pods in prod, and they are in team"}
	_warnings(elsewhere, {"inventory": [a.with_metadata(a.deployment({}), {"namespace": "prod"})]}) == set()
	_warnings(a.with_metadata(elsewhere, {"namespace": "prod"}), {}) == set()
}
