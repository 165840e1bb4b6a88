package moorline.rules.host_port_conflict_test

import data.moorline.lib
import data.moorline.rules.host_port_conflict as rule
import data.moorline.shared.samples_test as a

_messages(subject, inventory) := a.each(results, "msg") if {
	results := rule.warn with input as subject with lib.fixture as {"inventory": inventory}
}

_agent(port, pod) := a.daemonset(object.union(a.listening(object.union({"containerPort": 9100, "hostPort": 9100}, port)), pod))

_other(port, pod) := a.with_metadata(_agent(port, pod), {"name": "other"})

test_two_daemonsets_on_one_port if {
	on_the_host := _other({"hostPort": 0}, {"hostNetwork": true})
	_messages(_agent({}, {}), [on_the_host]) == {"DaemonSet app takes host port 9100/TCP, as DaemonSet team/other does, so one of them stays Pending on every node that both select"}
	_messages(_agent({}, {}), [_agent({}, {})]) == set()
}

test_another_protocol_or_address_is_another_port if {
	_messages(_agent({}, {}), [_other({"protocol": "UDP"}, {})]) == set()
	_messages(_agent({"hostIP": "10.0.0.1"}, {}), [_other({"hostIP": "10.0.0.2"}, {})]) == set()
	count(_messages(_agent({"hostIP": "10.0.0.1"}, {}), [_other({}, {})])) == 1
}

test_without_nodes_one_selection_must_include_the_other if {
	count(_messages(_agent({}, {"nodeSelector": {"pool": "a"}}), [_other({}, {})])) == 1
	_messages(_agent({}, {"nodeSelector": {"pool": "a"}}), [_other({}, {"nodeSelector": {"pool": "b"}})]) == set()
	_messages(_agent({}, {"nodeSelector": {"kubernetes.io/os": "windows"}}), [_other({}, {})]) == set()
}

test_with_nodes_they_must_meet_on_one if {
	fast := _agent({}, {"nodeSelector": {"disk": "ssd"}})
	large := _other({}, {"nodeSelector": {"size": "large"}})
	_messages(fast, [large, a.node("n1", {"disk": "ssd"}, []), a.node("n2", {"size": "large"}, [])]) == set()
	count(_messages(fast, [large, a.node("n1", {"disk": "ssd", "size": "large"}, [])])) == 1
}

_replicas(count_of, pod) := a.with_spec(
	a.deployment(object.union({"hostNetwork": true, "containers": [a.container({"livenessProbe": {"httpGet": {"port": 8080}}})]}, pod)),
	{"replicas": count_of},
)

test_replicas_on_a_port_that_the_scheduler_does_not_know if {
	count(_messages(_replicas(2, {}), [])) == 1
	_messages(_replicas(1, {}), []) == set()
	_messages(_replicas(2, a.listening({"containerPort": 8080})), []) == set()
	_messages(_replicas(2, a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}})), []) == set()
}
