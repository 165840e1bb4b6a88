package moorline.rules.drain_blocked_test

import data.moorline.lib
import data.moorline.rules.drain_blocked as rule
import data.moorline.shared.samples_test as a

_results(kind, forecast) := [a.each(errors, "msg"), a.each(warnings, "msg")] if {
	subject := a.namespaced("v1", kind, {})
	errors := rule.deny with input as subject with lib.fixture as {"forecast": forecast}
	warnings := rule.warn with input as subject with lib.fixture as {"forecast": forecast}
}

_budget(blocks) := _results("PodDisruptionBudget", {"budget": {"blocks": blocks, "pods": "db-0", "reason": "why"}})

test_a_budget_that_is_sure_to_block_is_an_error if {
	_budget("at-once") == [{"PodDisruptionBudget it will block the eviction of db-0: why"}, set()]
	_budget("overlap") == [{"PodDisruptionBudget it will fail the eviction of db-0: why"}, set()]
}

test_one_that_may_block_is_a_warning if _budget("maybe") == [set(), {"PodDisruptionBudget it may hold up the eviction of db-0: why"}]

test_pods_that_kubectl_refuses if {
	_results("Pod", {"refused": {"node": "n1", "bare": true, "local_data": false}}) == [{"Pod it makes kubectl refuse to drain n1: it has no controller, so nothing would replace it"}, set()]
	_results("Pod", {"refused": {"node": "n1", "bare": false, "local_data": true}}) == [{"Pod it makes kubectl refuse to drain n1: the data in its emptyDir would be lost"}, set()]
}
