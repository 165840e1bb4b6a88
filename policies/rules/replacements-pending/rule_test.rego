package moorline.rules.replacements_pending_test

import data.moorline.lib
import data.moorline.rules.replacements_pending as rule
import data.moorline.shared.samples_test as a

_messages(forecast) := a.each(results, "msg") if {
	results := rule.warn with input as a.deployment({}) with lib.fixture as {"forecast": object.union({"change": "n1 is lost"}, forecast)}
}

test_pods_that_get_no_node if {
	_messages({"pending": {"count": 2, "when": "removed", "cause": "no room"}}) == {"Deployment app will have 2 pods Pending if n1 is lost: no room"}
	_messages({"pending": {"count": 1, "when": "next-rollout", "cause": "no room"}}) == {"Deployment app will have 1 pod Pending at its next rollout if n1 is lost: no room"}
}

test_too_little_for_all_together if _messages({"shortfall": "2 cpu short"}) == {"Some pods will stay Pending if n1 is lost: 2 cpu short"}

test_other_parts_of_a_forecast if _messages({"budget": {"blocks": "later"}}) == set()
