package moorline.rules.node_change_impact_test

import data.moorline.lib
import data.moorline.rules.node_change_impact as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_before := a.node("n1", {"pool": "a"}, [])

_update(after, workloads) := _warnings(after, {
	"inventory": array.concat([_before, a.node("n2", {}, [])], workloads),
	"request": {"operation": "UPDATE", "object": after, "oldObject": _before, "userInfo": {"username": "admin"}},
})

_tainted(effect) := a.node("n1", {"pool": "a"}, [{"key": "x", "effect": effect}])

_cni := a.daemonset({"priorityClassName": "system-node-critical"})

test_noschedule_bites_at_the_next_rollout if {
	a.each(_update(_tainted("NoSchedule"), [_cni]), "msg") == {"Node n1 will keep the pod of critical DaemonSet team/app only until the next rollout, and the DaemonSet will still look healthy: taint x:NoSchedule is not tolerated"}
}

test_noexecute_bites_at_once if a.each(_update(_tainted("NoExecute"), [_cni]), "key") == {"DaemonSet team/app now"}

test_a_node_agent_counts_as_critical if count(_update(_tainted("NoSchedule"), [a.daemonset(a.mounting("/etc/cni/net.d"))])) == 1

test_a_workload_loses_its_last_node if {
	results := _update(a.node("n1", {}, []), [a.deployment({"nodeSelector": {"pool": "a"}})])
	a.each(results, "key") == {"Deployment team/app stranded"}
	a.each(results, "path") == {["metadata", "labels"]}
}

test_what_can_go_elsewhere_or_stay_is_left_alone if {
	every workload in [a.deployment({}), a.daemonset({}), a.daemonset({"hostPID": true, "tolerations": [{"operator": "Exists"}]})] {
		_update(_tainted("NoSchedule"), [workload]) == set()
	}
}

test_a_node_that_is_not_changing if _warnings(_tainted("NoSchedule"), {"inventory": [_before, _cni]}) == set()
