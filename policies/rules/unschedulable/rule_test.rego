package moorline.rules.unschedulable_test

import data.moorline.lib
import data.moorline.rules.unschedulable as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_nodes := {"inventory": [a.node("gpu-1", {"pool": "gpu"}, [a.taint("gpu")]), a.node("web-1", {"kubernetes.io/os": "linux"}, [])]}

test_each_constraint_is_named_with_its_nodes if {
	results := _warnings(a.deployment({"nodeSelector": {"pool": "gpu"}}), _nodes)
	a.each(results, "msg") == {"Deployment app can run on no node: taint gpu:NoSchedule is not tolerated (gpu-1); nodeSelector needs pool=gpu (web-1)"}
	a.each(results, "path") == {a.in_pod(["tolerations"])}
}

test_too_big_for_every_node if count(_warnings(a.daemonset(a.asking({"requests": {"cpu": 99}})), _nodes)) == 1

test_one_node_is_enough if _warnings(a.deployment({}), _nodes) == set()

test_a_pool_at_zero_is_enough if {
	pool := {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "batch"}, "spec": {"template": {"metadata": {"labels": {"pool": "batch"}}}}}
	_warnings(a.deployment({"nodeSelector": {"pool": "batch"}}), {"inventory": array.concat(_nodes.inventory, [pool])}) == set()
}

test_what_needs_no_node_is_left_alone if {
	_warnings(a.with_spec(a.deployment({"nodeSelector": {"pool": "none"}}), {"replicas": 0}), _nodes) == set()
	_warnings(a.daemonset({"nodeSelector": {"kubernetes.io/os": "windows"}}), _nodes) == set()
	_warnings(a.deployment({"nodeSelector": {"pool": "${POOL}"}}), _nodes) == set()
}

test_a_daemonset_for_a_pool_that_is_not_there if count(_warnings(a.daemonset({"nodeSelector": {"pool": "none"}}), _nodes)) == 1

_skips(subject, fixture) := reasons if reasons := rule.skip with input as subject with lib.fixture as fixture

test_a_patch_is_skipped_where_it_would_be_reported if {
	subject := a.deployment({"nodeSelector": {"pool": "gone"}})
	fixture := {"inventory": [a.node("n1", {}, [])]}
	_skips(a.as_patch(subject), fixture) == {"Deployment team/app is taken for a patch: it has no selector, labels or image"}
	rule.warn == set() with input as a.as_patch(subject) with lib.fixture as fixture
	_skips(subject, fixture) == set()
	_skips(a.as_patch(a.deployment({})), fixture) == set()
}
