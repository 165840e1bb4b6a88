package moorline.rules.over_toleration_test

import data.moorline.lib
import data.moorline.rules.over_toleration as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_found(tolerations) := _warnings(a.deployment({"tolerations": tolerations}), {})

test_a_blanket_toleration_is_one_finding if {
	a.each(_found([{"operator": "Exists"}]), "msg") == {"Deployment app tolerates every taint, so a drained pod can come straight back to the cordoned node, and a pod on a failed node is never replaced"}
}

test_the_toleration_to_blame_is_pointed_at if {
	every culprit in [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}, {"key": "node.kubernetes.io/not-ready", "operator": "Exists"}] {
		a.each(_found([{"key": "spot"}, culprit]), "path") == {a.in_pod(["tolerations", 1])}
	}
}

test_a_time_limit_keeps_failover if _found([{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}]) == set()

test_starting_on_a_node_that_is_not_ready_is_harmless if _found(a.tolerating(["node.kubernetes.io/not-ready"]).tolerations) == set()

test_a_pinned_pod_has_nowhere_else_to_go if _warnings(a.deployment({"nodeName": "n1", "tolerations": [{"operator": "Exists"}]}), {}) == set()
