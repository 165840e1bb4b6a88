package moorline.rules.role_selected_not_tolerated_test

import data.moorline.lib
import data.moorline.rules.role_selected_not_tolerated as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_selecting := {"nodeSelector": {a.control_plane: ""}}

test_a_selector_without_the_toleration if {
	results := _errors(a.deployment(_selecting), {})
	a.each(results, "path") == {a.in_pod(["nodeSelector", a.control_plane])}
	a.each(results, "msg") == {"Deployment app can run only on control-plane nodes but does not tolerate their taint, so it will leave its pods Pending wherever they are tainted"}
}

test_every_term_has_to_confine_it if {
	count(_errors(a.deployment(a.requiring([[a.is(a.master, "Exists", [])], [a.is(a.control_plane, "Exists", [])]])), {})) == 1
	_errors(a.deployment(a.requiring([[a.is(a.master, "Exists", [])], [a.is("pool", "In", ["system"])]])), {}) == set()
	_errors(a.deployment(a.requiring([[a.is(a.master, "DoesNotExist", [])]])), {}) == set()
}

test_any_of_the_roles_taints_will_do if {
	every pod in [a.tolerating([a.master]), a.tolerating(["${TAINT}"]), {"tolerations": [{"operator": "Exists"}]}, {"tolerations": [{"key": "dedicated", "value": "master"}]}] {
		_errors(a.deployment(object.union(_selecting, pod)), {}) == set()
	}
}

test_the_wrong_effect_will_not if {
	count(_errors(a.deployment(object.union(_selecting, {"tolerations": [{"key": a.control_plane, "effect": "NoExecute"}]})), {})) == 1
}

test_untainted_nodes_clear_it if {
	_errors(a.deployment(_selecting), {"inventory": [a.node("cp", {a.control_plane: ""}, [])]}) == set()
	count(_errors(a.deployment(_selecting), {"inventory": [a.node("cp", {a.control_plane: ""}, [a.taint(a.control_plane)])]})) == 1
}

_skips(subject, fixture) := reasons if reasons := rule.skip with input as subject with lib.fixture as fixture

test_a_patch_is_skipped_where_it_would_be_reported if {
	subject := a.deployment({"nodeSelector": {a.control_plane: ""}})
	fixture := {}
	_skips(a.as_patch(subject), fixture) == {"Deployment team/app is taken for a patch: it has no selector, labels or image"}
	rule.deny == set() with input as a.as_patch(subject) with lib.fixture as fixture
	_skips(subject, fixture) == set()
	_skips(a.as_patch(a.deployment({})), fixture) == set()
}
