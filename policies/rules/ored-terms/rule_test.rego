package moorline.rules.ored_terms_test

import data.moorline.lib
import data.moorline.rules.ored_terms as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_found(terms) := a.each(_warnings(a.deployment(a.requiring(terms)), {}), "key")

_linux := a.is("kubernetes.io/os", "In", ["linux"])

test_exclusions_that_cancel_each_other if {
	_found([[a.is("pool", "NotIn", ["a"])], [a.is("pool", "NotIn", ["b"])]]) == {"separate terms"}
	_found([[_linux, a.is(a.master, "DoesNotExist", [])], [_linux, a.is(a.infra, "DoesNotExist", [])]]) == {"separate terms"}
}

test_a_platform_term_that_lets_nearly_all_in if {
	_found([[_linux], [a.is("kubernetes.io/arch", "In", ["amd64"])]]) == {"separate terms"}
	_found([[_linux], [a.is("type", "NotIn", ["virtual-kubelet"])]]) == {"separate terms"}
}

test_an_empty_term if {
	a.each(_warnings(a.deployment(a.requiring([[]])), {}), "msg") == {"Deployment app has an empty node selector term, which matches no node rather than all of them, so it has nowhere to run"}
	_found([[_linux], []]) == {"empty term"}
}

test_real_alternatives_pass if {
	every terms in [
		[[a.is("pool", "NotIn", ["a"]), a.is("type", "NotIn", ["b"])]],
		[[a.is(a.master, "Exists", [])], [a.is(a.control_plane, "Exists", [])]],
		[[a.is("pool", "In", ["a"])], [a.is("pool", "DoesNotExist", [])]],
		[[a.is("pool", "NotIn", ["a"])], [a.is("pool", "DoesNotExist", [])]],
		[[_linux], [a.is("beta.kubernetes.io/os", "In", ["linux"])]],
	] {
		_found(terms) == set()
	}
}
