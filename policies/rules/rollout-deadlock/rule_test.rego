package moorline.rules.rollout_deadlock_test

import data.moorline.lib
import data.moorline.rules.rollout_deadlock as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_port := {"containers": [a.container({"ports": [{"containerPort": 80, "hostPort": 80}]})]}

_apart(spec) := a.with_spec(a.deployment(a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}})), spec)

_nodes(amount) := {"inventory": [a.node(sprintf("n%v", [number]), {"zone": "a"}, []) | some number in numbers.range(1, amount)]}

test_a_daemonset_surges_onto_its_own_port if {
	surge := {"updateStrategy": {"rollingUpdate": {"maxSurge": "10%", "maxUnavailable": 0}}}
	a.each(_warnings(a.with_spec(a.daemonset(_port), surge), {}), "msg") == {"DaemonSet app will hang at its next rollout: maxSurge starts the new pod beside the old one, which host port 80 forbids"}
	_warnings(a.with_spec(a.daemonset({}), surge), {}) == set()
	_warnings(a.with_spec(a.daemonset(_port), {"updateStrategy": {"rollingUpdate": {"maxSurge": 0}}}), {}) == set()
}

test_no_spare_node if {
	a.each(_warnings(_apart({"replicas": 3}), _nodes(3)), "msg") == {"Deployment app will hang at its next rollout: its anti-affinity allows one pod per node, it has room for 3 and runs 3, and no old pod may stop first"}
	count(_warnings(a.deployment({"hostNetwork": true, "containers": [a.container({"ports": [{"containerPort": 80}]})]}), _nodes(1))) == 1
}

test_no_spare_zone if {
	count(_warnings(a.deployment(a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}, "topologyKey": "zone"})), _nodes(3))) == 1
}

test_a_way_forward if {
	_warnings(_apart({"replicas": 3}), _nodes(4)) == set()
	_warnings(_apart({"replicas": 4}), _nodes(4)) == set()
	every strategy in [{"type": "Recreate"}, {"rollingUpdate": {"maxUnavailable": 1}}, {"rollingUpdate": {"maxSurge": 0}}] {
		_warnings(_apart({"replicas": 3, "strategy": strategy}), _nodes(3)) == set()
	}
}

test_without_nodes_only_a_pinned_pod_is_known if {
	_warnings(a.deployment(_port), {}) == set()
	count(_warnings(a.deployment(object.union(_port, {"nodeSelector": {"kubernetes.io/hostname": "n1"}})), {})) == 1
}

test_without_nodes_a_second_sign_makes_it_likely if {
	apart := a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}})
	every sign in [apart, {"nodeSelector": {a.control_plane: ""}}, {"priorityClassName": "system-cluster-critical"}] {
		a.each(_warnings(a.deployment(object.union(_port, sign)), {}), "key") == {"surge"}
	}
}

_claim(mode) := {"inventory": [a.namespaced("v1", "PersistentVolumeClaim", {"accessModes": [mode]})]}

test_a_surge_beside_a_claim_for_one_node if {
	volume := {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "it"}}]}
	pinned := a.deployment(object.union(volume, {"nodeSelector": {"kubernetes.io/hostname": "n1"}}))
	a.each(_warnings(a.deployment(volume), _claim("ReadWriteOnce")), "key") == {"claim it"}
	a.each(_warnings(pinned, _claim("ReadWriteOncePod")), "key") == {"claim it"}
	_warnings(pinned, _claim("ReadWriteOnce")) == set()
	_warnings(a.deployment(volume), _claim("ReadWriteMany")) == set()
	_warnings(a.with_spec(a.deployment(volume), {"strategy": {"type": "Recreate"}}), _claim("ReadWriteOnce")) == set()
}

test_a_term_about_other_tenants_does_not_keep_replicas_apart if {
	others := {"labelSelector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}}
	count(_warnings(a.deployment(a.avoiding(others)), _nodes(1))) == 1
	_warnings(a.deployment(a.avoiding(object.union(others, {"mismatchLabelKeys": ["app"]}))), _nodes(1)) == set()
}

test_a_sidecar_holds_its_host_port_and_an_init_container_does_not if {
	init := _port.containers[0]
	sidecar := object.union(init, {"restartPolicy": "Always"})
	count(_warnings(a.deployment({"initContainers": [sidecar]}), _nodes(1))) == 1
	_warnings(a.deployment({"initContainers": [init]}), _nodes(1)) == set()
}
