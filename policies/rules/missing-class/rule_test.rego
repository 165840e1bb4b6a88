package moorline.rules.missing_class_test

import data.moorline.lib
import data.moorline.rules.missing_class as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_cluster := {"complete": true, "inventory": [
	{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9},
	{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "sandbox"}, "handler": "runsc"},
]}

test_each_missing_class if {
	a.each(_errors(a.deployment({"priorityClassName": "sandbox", "runtimeClassName": "high"}), _cluster), "msg") == {
		"Deployment app will get no pods: the cluster has no PriorityClass named sandbox",
		"Deployment app will get no pods: the cluster has no RuntimeClass named high",
	}
}

test_present_built_in_and_unset_classes_pass if {
	every class in ["high", "system-node-critical", "", "${CLASS}"] {
		_errors(a.deployment({"priorityClassName": class, "runtimeClassName": "sandbox"}), _cluster) == set()
	}
}

test_a_bare_pod_is_refused if {
	pod := a.namespaced("v1", "Pod", {"priorityClassName": "gone", "containers": [a.container({})]})
	a.each(_errors(pod, _cluster), "msg") == {"Pod it will be refused: the cluster has no PriorityClass named gone"}
}

test_at_admission_the_class_may_be_next if {
	subject := a.deployment({"runtimeClassName": "next"})
	admitting := object.union(_cluster, {"request": {"object": subject}})
	_errors(subject, admitting) == set()
	expected := _errors(subject, _cluster)
	count(expected) == 1
	rule.warn == expected with input as subject with lib.fixture as admitting
}
