# METADATA
# title: Pods that share a node do not share a port
# description: Of two pods that want one port of a node, the second stays Pending or crashes.
# custom:
#   id: host-port-conflict
#   severity: warning
#   kinds: [Workload]
#   inventory: [DaemonSet]
#   inventory_fields: placement
package moorline.rules.host_port_conflict

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.peers
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": ["containers"],
	"key": sprintf("%v/%s %s", [port.hostPort, port.protocol, say.namespace_and_name(other)]),
	"msg": say.sentence(
		"takes host port %v/%s, as DaemonSet %s does, so one of them stays Pending on %s",
		[port.hostPort, port.protocol, say.namespace_and_name(other), where],
	),
	"help": "Give one of them another port, or keep them on different nodes.",
}) if {
	input.kind == "DaemonSet"
	lib.host_ports != []
	not selection.unfinished
	some other in lib.objects("DaemonSet", {})
	say.namespace_and_name(other) != say.namespace_and_name(input)
	some port in lib.host_ports
	some taken in moorline.host_ports(lib.template_of(other).spec)
	_clash(port, taken)
	where := _meeting_place(other)
}

warn contains finding.in_pod({
	"path": ["hostNetwork"],
	"key": "replicas",
	"msg": say.sentence("listens on port %v of its node without declaring it, so two replicas can land together and one crashes", [min(_probed)]),
	"help": "List the port under the container's `ports`. The scheduler then keeps the replicas apart.",
}) if {
	lib.pod.hostNetwork == true
	is_number(input.spec.replicas)
	input.spec.replicas > 1
	lib.host_ports == []
	_probed != set()
	not _keeps_replicas_apart
}

_clash(one, other) if {
	one.hostPort == other.hostPort
	one.protocol == other.protocol
	count({one.hostIP, other.hostIP} - {"0.0.0.0"}) < 2
}

_meeting_place(other) := say.few(sort(shared), ", ") if {
	cluster.has_nodes
	theirs := {node | some node in moorline.nodes(lib.fixture, other, "controller", "eligible")}
	shared := {node | some node in lib.nodes} & theirs
	shared != set()
}

_meeting_place(other) := "every node that both select" if {
	not cluster.has_nodes
	_select_the_same(lib.pod, lib.template_of(other).spec)
}

# Without Nodes, two selections surely overlap only if one includes the other.
_select_the_same(one, other) if _includes(one, other)

_select_the_same(one, other) if _includes(other, one)

_includes(wide, narrow) if {
	object.subset(_selector(narrow), _selector(wide))
	field.list(wide, selection.terms_path) in {[], field.list(narrow, selection.terms_path)}

	# One for Windows does not meet one that leaves the system unsaid.
	field.text(_selector(narrow), "kubernetes.io/os") in {"", "linux", field.text(_selector(wide), "kubernetes.io/os")}
}

# A beta label stands for its successor.
_selector(pod) := object.union_n([{trim_prefix(key, "beta."): value} | some key, value in field.map(pod, "nodeSelector")])

_probed contains port if {
	some container in lib.containers
	some probe in ["livenessProbe", "readinessProbe", "startupProbe"]
	some action in ["httpGet", "tcpSocket", "grpc"]
	port := container[probe][action].port
	is_number(port)
}

_keeps_replicas_apart if {
	some path, term in selection.pod_terms
	array.slice(path, 1, 3) == ["podAntiAffinity", selection.required]
	peers.selects_itself(term)
}
