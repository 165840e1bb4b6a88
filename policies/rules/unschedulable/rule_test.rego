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

_zonal(zone) := [
	a.with_metadata(a.namespaced("v1", "PersistentVolumeClaim", {"volumeName": "disk"}), {"name": "data-app-1"}),
	{
		"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"},
		"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [a.is("zone", "In", [zone])]}]}}},
	},
	a.node("n1", {"zone": "a"}, []),
]

test_a_replica_whose_volume_no_node_reaches if {
	set_of_two := a.with_spec(a.workload("StatefulSet", {}), {"replicas": 2, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {}}]})
	a.each(_warnings(set_of_two, {"inventory": _zonal("b")}), "msg") == {"StatefulSet app has a pod whose volumes no node reaches: the volume disk of the claim data-app-1 needs zone=b (n1)"}
	_warnings(set_of_two, {"inventory": _zonal("a")}) == set()
	_warnings(a.with_spec(set_of_two, {"replicas": 1}), {"inventory": _zonal("b")}) == set()
}

test_a_claim_may_be_next_in_the_same_apply if {
	claiming := a.deployment({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "new"}}]})
	_warnings(claiming, object.union(_nodes, {"complete": true})) == set()
}

test_a_pod_affinity_that_nothing_in_a_whole_cluster_meets if {
	follower := a.deployment(a.drawn_to({"labelSelector": {"matchLabels": {"app": "cache"}}}))
	cache := a.with_metadata(a.with_spec(a.deployment({}), {"template": {"metadata": {"labels": {"app": "cache"}}}}), {"name": "cache"})
	a.each(_warnings(follower, object.union(_nodes, {"complete": true})), "key") == {"affinity kubernetes.io/hostname"}
	_warnings(follower, _nodes) == set()
	_warnings(follower, {"inventory": array.concat(_nodes.inventory, [cache]), "complete": true}) == set()
}

test_karpenter_bounds_include_their_value if {
	pool := {
		"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "big"},
		"spec": {"template": {"spec": {"requirements": [a.is("cpus", "Gte", ["8"]), a.is("cpus", "Lte", ["16"])]}}},
	}
	[count(_warnings(a.deployment({"nodeSelector": {"cpus": cpus}}), {"inventory": [pool]})) | some cpus in ["7", "8", "16", "17"]] == [1, 0, 0, 1]
}

test_a_device_class_serves_a_resource_that_no_node_lists if {
	class := {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "gpu"}, "spec": {"extendedResourceName": "example.com/gpu"}}
	asking := a.deployment(a.asking({"limits": {"example.com/gpu": 1}}))
	count(_warnings(asking, _nodes)) == 1
	_warnings(asking, {"inventory": array.concat(_nodes.inventory, [class])}) == set()
}
