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
