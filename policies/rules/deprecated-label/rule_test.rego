package moorline.rules.deprecated_label_test

import data.moorline.lib
import data.moorline.rules.deprecated_label as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_old := "beta.kubernetes.io/os"

_fixes(pod) := a.each(_warnings(a.deployment(pod), {}), "fix")

test_a_selector_key_is_renamed if {
	_fixes({"nodeSelector": {_old: "linux"}}) == {[{"op": "rename", "path": a.in_pod(["nodeSelector", _old]), "value": "kubernetes.io/os"}]}
}

test_beside_its_successor_it_is_removed if {
	_fixes({"nodeSelector": {_old: "linux", "kubernetes.io/os": "linux"}}) == {[{"op": "remove", "path": a.in_pod(["nodeSelector", _old])}]}
}

test_affinity_and_topology_keys_are_replaced if {
	{fix[0].value | some fix in _fixes(a.requiring([[a.is(_old, "In", ["linux"])]]))} == {"kubernetes.io/os"}
	{fix[0].value | some fix in _fixes(a.avoiding({"topologyKey": "failure-domain.beta.kubernetes.io/zone"}))} == {"topology.kubernetes.io/zone"}
}

test_a_toleration_is_a_choice if {
	results := _warnings(a.deployment(a.tolerating(["node.alpha.kubernetes.io/notReady"])), {})
	a.each(results, "help") == {"Use node.kubernetes.io/not-ready, or remove it."}
	a.each(results, "fix") == set()
}

test_a_fallback_for_old_clusters_passes if {
	_warnings(a.deployment(a.requiring([[a.is("kubernetes.io/os", "In", ["linux"])], [a.is(_old, "In", ["linux"])]])), {}) == set()
	_warnings(a.deployment(a.tolerating(["node.alpha.kubernetes.io/notReady", "node.kubernetes.io/not-ready"])), {}) == set()
}
