package moorline.rules.critical_priority_test

import data.moorline.lib
import data.moorline.rules.critical_priority as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_annotated(pod) := a.with_spec(a.deployment(pod), {"template": {"metadata": {"annotations": {"scheduler.alpha.kubernetes.io/critical-pod": ""}}}})

test_the_dead_annotation if a.each(_warnings(_annotated({}), {}), "help") == {"Set priorityClassName: system-cluster-critical."}

test_network_and_storage_plugins if {
	every path in ["/opt/cni/bin", "/var/lib/kubelet/plugins/csi.example.com/"] {
		a.each(_warnings(a.daemonset(a.mounting(path)), {}), "help") == {"Set priorityClassName: system-node-critical."}
	}
}

test_any_class_will_do if _warnings(_annotated({"priorityClassName": "high"}), {}) == set()

test_other_agents_are_left_alone if {
	every path in ["/var/log", "/var/lib/kubelet/plugins_registry"] {
		_warnings(a.daemonset(a.mounting(path)), {}) == set()
	}
}
