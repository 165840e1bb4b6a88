package moorline.rules.ephemeral_storage_unavailable_test

import data.moorline.lib
import data.moorline.rules.ephemeral_storage_unavailable as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_bare := json.remove(a.node("bare", {}, []), ["status/allocatable/ephemeral-storage"])

_subject := a.deployment(a.asking({"limits": {"ephemeral-storage": "1Gi"}}))

test_no_node_has_any if {
	results := _errors(_subject, {"inventory": [_bare]})
	a.each(results, "msg") == {"Deployment app will leave its pods Pending: it requests 1Gi of ephemeral storage, and the nodes that it could use (bare) have none"}
	a.each(results, "path") == {a.in_pod(["containers", 0, "resources", "limits", "ephemeral-storage"])}
}

test_some_nodes_are_a_warning if {
	nodes := {"inventory": [_bare, a.node("good", {}, [])]}
	count(_warnings(_subject, nodes)) == 1
	_errors(_subject, nodes) == set()
}

test_nodes_that_it_could_not_use_anyway_do_not_count if {
	_warnings(_subject, {"inventory": [a.with_spec(_bare, {"taints": [a.taint("spot")]}), a.node("good", {}, [])]}) == set()
	_errors(a.deployment(a.asking({"requests": {"ephemeral-storage": "1Gi", "cpu": 99}})), {"inventory": [_bare]}) == set()
}

test_asking_for_none_always_fits if _errors(a.deployment({}), {"inventory": [_bare]}) == set()
