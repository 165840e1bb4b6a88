package moorline.rules.replicas_do_not_fit_test

import data.moorline.lib
import data.moorline.rules.replicas_do_not_fit as rule
import data.moorline.shared.samples_test as a

_messages(replicas, pod, inventory) := a.each(results, "msg") if {
	subject := a.with_spec(a.deployment(pod), {"replicas": replicas})
	results := rule.warn with input as subject with lib.fixture as {"inventory": inventory}
}

_workers := [a.node("n1", {}, []), a.node("n2", {}, [])]

_own := {"labelSelector": {"matchLabels": {"app": "app"}}}

_spread(extra) := {"topologySpreadConstraints": [object.union_n([
	{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule"},
	_own,
	extra,
])]}

test_anti_affinity_needs_a_node_for_each if {
	_messages(3, a.avoiding(_own), _workers) == {"Deployment app asks for 3 replicas, and even empty nodes hold only 2: its anti-affinity allows one pod per node, and 2 can take one"}
	_messages(2, a.avoiding(_own), _workers) == set()
}

test_a_host_port_needs_a_node_for_each if {
	_messages(3, a.listening({"containerPort": 80, "hostPort": 80}), _workers) == {"Deployment app asks for 3 replicas, and even empty nodes hold only 2: host port 80/TCP allows one pod per node, and it can use 2 nodes"}
	_messages(3, a.listening({"containerPort": 80}), _workers) == set()
}

test_size_counts_whole_pods if {
	count(_messages(3, a.asking({"requests": {"cpu": 5}}), _workers)) == 1
	_messages(4, a.asking({"requests": {"cpu": 4}}), _workers) == set()
}

test_a_spread_counts_the_tainted_node_as_an_empty_domain if {
	nodes := array.concat(_workers, [a.node("master", {}, [a.taint(a.control_plane)])])
	count(_messages(3, _spread({}), nodes)) == 1
	_messages(2, _spread({}), nodes) == set()
	_messages(5, _spread({"nodeTaintsPolicy": "Honor"}), nodes) == set()
}

test_silent_where_a_pool_can_grow if {
	pool := {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "any"}, "spec": {}}
	_messages(3, a.avoiding(_own), array.concat(_workers, [pool])) == set()
}

test_no_node_at_all_is_for_another_rule if _messages(3, {"nodeSelector": {"pool": "none"}}, _workers) == set()
