package moorline.rules.apply_impact_test

import data.moorline.lib
import data.moorline.rules.apply_impact as rule
import data.moorline.shared.samples_test as a

_messages(subject, facts) := a.each(results, "msg") if {
	forecast := {"apply": object.union({"stranded": false, "losses": []}, facts)}
	results := rule.warn with input as subject with lib.fixture as {"forecast": forecast}
}

_lost := {"losses": [{"reason": "tainted", "where": "n1"}]}

test_a_workload_may_lose_all_but_its_last_node if {
	_messages(a.deployment({}), _lost) == set()
	_messages(a.deployment({}), object.union(_lost, {"stranded": true})) == {"Deployment app will have no node left to run on: tainted (n1)"}
}

test_a_critical_daemonset_may_lose_none if {
	_messages(a.daemonset({"priorityClassName": "system-node-critical"}), _lost) == {"DaemonSet app is critical, and will lose nodes while it still looks healthy: tainted (n1)"}
	_messages(a.daemonset({}), _lost) == set()
}

test_replicas_that_do_not_fit if {
	_messages(a.deployment({}), {"replicas": {"new": 3, "pending": 2, "cause": "no room"}}) == {"Deployment app will have 2 of 3 new pods Pending: no room"}
	_messages(a.deployment({}), {"replicas": {"new": 3, "pending": 0}}) == set()
}

test_a_rollout_that_stalls if count(_messages(a.deployment({}), {"stalls": "no room"})) == 1
