package moorline.rules.operand_parity_test

import data.moorline.lib
import data.moorline.rules.operand_parity as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_operator(pod) := {"inventory": [a.with_metadata(a.deployment(pod), {"name": "boss"})]}

_operand(pod) := a.with_metadata(a.deployment(pod), {"annotations": {"moorline/operator": "boss"}})

_lacking(wanted, own) := a.each(_errors(_operand(own), _operator(wanted)), "key")

test_what_is_lacking_is_the_fix if {
	_errors(_operand(a.tolerating(["a"])), _operator(a.tolerating(["a", "b"]))) == {{
		"path": a.in_pod(["tolerations"]),
		"key": "tolerations",
		"msg": "Deployment app lacks the tolerations (b:NoSchedule) of its operator Deployment/boss, so it cannot run on nodes with those taints",
		"help": "Give the operand all of its operator's placement. It may have more.",
		"fix": [{"op": "append", "path": a.in_pod(["tolerations"]), "value": a.tolerating(["b"]).tolerations[0]}],
	}}
}

test_a_broader_toleration_covers if _lacking(a.tolerating(["a"]), {"tolerations": [{"operator": "Exists"}]}) == set()

test_a_selector_and_required_affinity_stand_for_each_other if {
	_lacking({"nodeSelector": {"pool": "a"}}, a.requiring([[a.is("pool", "In", ["a"])]])) == set()
	_lacking(a.requiring([[a.is("pool", "In", ["a", "b"])]]), {"nodeSelector": {"pool": "a"}}) == set()
	_lacking({"nodeSelector": {"pool": "a"}}, a.requiring([[a.is("pool", "In", ["a", "b"])]])) == {"nodeSelector"}
}

test_an_extra_term_loosens_the_affinity if {
	pool := a.is("pool", "Exists", [])
	_lacking(a.requiring([[pool]]), a.requiring([[a.is("disk", "Exists", []), pool]])) == set()
	count(_lacking(a.requiring([[pool]]), a.requiring([[pool], [a.is("disk", "Exists", [])]]))) == 1
}

test_a_conflicting_value_is_not_overwritten if {
	a.each(_errors(_operand({"nodeSelector": {"pool": "b"}}), _operator({"nodeSelector": {"pool": "a"}})), "fix") == set()
}

test_order_and_anti_affinity_do_not_matter if {
	_lacking(a.preferring([a.is("zone", "In", ["a", "b"])]), a.preferring([a.is("zone", "In", ["b", "a"])])) == set()
	_lacking(a.avoiding({"labelSelector": {"matchLabels": {"app": "boss"}}}), {}) == set()
	count(_lacking(a.preferring([a.is("zone", "In", ["a"])]), {})) == 1
}

test_priority_is_set_and_not_lower if {
	every case in [
		["high", "", 1],
		["high", "unknown", 0],
		["", "", 0],
		["system-cluster-critical", "high", 1],
		["system-cluster-critical", "system-node-critical", 0],
		["hypershift-etcd", "hypershift-api-critical", 1],
	] {
		count(_lacking({"priorityClassName": case[0]}, {"priorityClassName": case[1]})) == case[2]
	}
}

test_priority_classes_are_looked_up if {
	classes := [{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value} | some name, value in {"low": 1, "high": 9}]
	inventory := array.concat(classes, _operator({"priorityClassName": "high"}).inventory)
	count(_errors(_operand({"priorityClassName": "low"}), {"inventory": inventory})) == 1
}

test_a_missing_operator_is_a_warning if {
	a.each(_warnings(_operand({}), {}), "msg") == {"Deployment app is an operand of team/boss, which was not found, so their placement was not compared"}
	_warnings(a.with_metadata(_operand({}), {"namespace": "other", "annotations": {"moorline/operator": "team/boss"}}), _operator({})) == set()
}

_owned(name, pod) := a.with_metadata(a.deployment(pod), {"name": name, "ownerReferences": [{"kind": "HostedControlPlane", "name": "it"}]})

_hosted := {"inventory": [
	_owned("api", object.union(a.tolerating(["hypershift.openshift.io/cluster", "hypershift.openshift.io/serving"]), {"priorityClassName": "hypershift-api-critical"})),
	_owned("net", object.union(a.tolerating(["hypershift.openshift.io/cluster"]), {"priorityClassName": "hypershift-control-plane"})),
	a.namespaced("hypershift.openshift.io/v1beta1", "HostedControlPlane", {"nodeSelector": {"pool": "hosted"}}),
]}

test_a_hosted_operand_follows_what_the_components_share if {
	{edit.value | some result in _errors(a.deployment({}), _hosted); some edit in result.fix} == {
		a.tolerating(["hypershift.openshift.io/cluster"]).tolerations[0],
		"hosted",
		"hypershift-control-plane",
	}
	a.each(_warnings(a.deployment({}), _hosted), "key") == {"hypershift.openshift.io/hosted-control-plane"}
}

test_components_and_virtual_machines_are_not_operands if {
	_errors(_owned("other", {}), _hosted) == set()
	_errors(a.with_metadata(a.namespaced("v1", "Pod", {}), {"labels": {"kubevirt.io": "virt-launcher"}}), _hosted) == set()
}

test_an_operator_with_two_slashes_is_not_found if {
	count(_warnings(a.with_metadata(_operand({}), {"annotations": {"moorline/operator": "a/b/c"}}), _operator({}))) == 1
}
