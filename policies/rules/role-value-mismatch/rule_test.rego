package moorline.rules.role_value_mismatch_test

import data.moorline.lib
import data.moorline.rules.role_value_mismatch as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_tolerating(key, value) := a.deployment({"tolerations": [{"key": key, "value": value, "effect": "NoSchedule"}]})

test_a_demanded_value if {
	a.each(_warnings(_tolerating(a.master, "true"), {}), "msg") == {`Deployment app tolerates node-role.kubernetes.io/master only with the value "true", so it does not match the usual taint, which has none`}
	a.each(_warnings(a.deployment({"nodeSelector": {a.master: "true"}}), {}), "path") == {a.in_pod(["nodeSelector", a.master])}
}

test_the_usual_values_pass if {
	every subject in [
		_tolerating(a.master, ""),
		_tolerating(a.infra, "reserved"),
		_tolerating("node-role.kubernetes.io/controlplane", "true"),
		a.deployment({"nodeSelector": {a.master: ""}}),
		a.deployment(a.requiring([[a.is(a.master, "In", ["true"])], [a.is(a.master, "In", [""])]])),
	] {
		_warnings(subject, {}) == set()
	}
}

test_nodes_settle_it if {
	nodes := {"inventory": [a.node("cp", {a.master: "true"}, [{"key": a.master, "value": "true", "effect": "NoSchedule"}])]}
	_warnings(_tolerating(a.master, "true"), nodes) == set()
	_warnings(a.deployment({"nodeSelector": {a.master: "true"}}), nodes) == set()
	count(_warnings(_tolerating(a.master, ""), nodes)) == 1
	count(_warnings(a.deployment({"nodeSelector": {a.master: ""}}), nodes)) == 1
}

test_a_malformed_key if {
	a.each(_warnings(_tolerating("node-role.kubernetes.io", "infra"), {}), "help") == {"The role is part of the key, and takes no value: node-role.kubernetes.io/infra."}
	every key in ["node-role.kubernetes.io/control_plane", "node.role.kubernetes.io/master", "node-roles.kubernetes.io/master"] {
		count(_warnings(_tolerating(key, ""), {})) == 1
	}
}

test_a_strange_key_that_nodes_carry if {
	nodes := {"inventory": [a.node("n1", {}, [{"key": "node-role.kubernetes.io", "value": "infra", "effect": "NoSchedule"}])]}
	_warnings(_tolerating("node-role.kubernetes.io", "infra"), nodes) == set()
}
