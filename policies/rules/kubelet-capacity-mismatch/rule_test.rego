package moorline.rules.kubelet_capacity_mismatch_test

import data.moorline.lib
import data.moorline.rules.kubelet_capacity_mismatch as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_failed(resource, capacity) := object.union(a.namespaced("v1", "Pod", {"nodeName": "n1"}), {"status": {
	"reason": concat("", ["OutOf", resource]),
	"message": sprintf("Node didn't have enough resource: %s, requested: 1, used: 0, capacity: %v", [resource, capacity]),
}})

_nodes := {"inventory": [a.node("n1", {}, [])]}

test_zero_against_plenty if {
	a.each(_warnings(_failed("ephemeral-storage", 0), _nodes), "msg") == {"Pod it failed because the kubelet saw no ephemeral-storage capacity, although Node n1 reports 100Gi: the fault is on the node, not in this pod or its quota"}
}

test_a_full_node_is_another_matter if _warnings(_failed("ephemeral-storage", 1000), _nodes) == set()

test_a_node_that_really_has_none if _warnings(_failed("example.com/gpu", 0), _nodes) == set()
