# METADATA
# title: Critical DaemonSets tolerate every NoSchedule taint
# description: A node with a taint that a DaemonSet does not tolerate gets no pod, and the DaemonSet still looks healthy.
# custom:
#   id: daemonset-tolerations
#   severity: error or warning
#   kinds: [DaemonSet]
package moorline.rules.daemonset_tolerations

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.critical
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.platform
import data.moorline.shared.roles
import data.moorline.shared.say
import data.moorline.shared.selection

deny contains finding.in_pod({
	"path": ["tolerations"],
	"key": "NoSchedule",
	"msg": say.sentence("will not start on %s, although it is critical (%s)%s", [_which, reason, critical.today(_missed)]),
	"help": "Tolerate every taint. To keep it off some nodes, use a selector.",
	"fix": _tolerate_all,
}) if {
	_exposed
	reason := critical.declared(input)
	not _tolerates_own_hardware
	not _tolerates_windows
	not _is_skeleton
}

warn contains finding.in_pod({
	"path": ["tolerations"],
	"key": "NoSchedule",
	"msg": say.sentence("will not start on Windows nodes that have a second taint, although it is critical (%s)%s", [reason, critical.today(_missed)]),
	"help": "If every Windows node needs it, tolerate every taint.",
	"choices": [{"title": "Run it on tainted nodes too", "fix": _tolerate_all}],
}) if {
	_tolerates_windows
	_exposed
	reason := critical.declared(input)
	not _is_skeleton
}

warn contains finding.in_pod({
	"path": ["tolerations"],
	"key": "NoSchedule",
	"msg": say.sentence("is critical (%s) and will not start on %s, unless the program that names it adds tolerations too", [reason, _which]),
	"help": "Tolerate every taint. To keep it off some nodes, use a selector.",
}) if {
	_is_skeleton
	_exposed
	reason := critical.declared(input)
}

warn contains finding.in_pod({
	"path": ["tolerations"],
	"key": "NoSchedule",
	"msg": say.sentence("will not start on %s, although it looks like a node agent (%s)%s", [_which, reason, critical.today(_missed)]),
	"help": "If every node needs it, tolerate every taint. If not, annotate it with moorline/critical: \"false\".",
	"choices": [{"title": "Run it on tainted nodes too", "fix": _tolerate_all}],
}) if {
	_exposed
	reason := critical.inferred(input)
	not critical.declared(input)
	not _tolerates_own_hardware
}

# A device plugin belongs only where its hardware is, so it takes a node that it really misses to raise a doubt.
warn contains finding.in_pod({
	"path": ["tolerations"],
	"key": "NoSchedule",
	"msg": say.sentence("is a device plugin that tolerates only some taints, so other tainted nodes will offer no devices%s", [critical.today(missed)]),
	"help": "If those nodes have the hardware, tolerate every taint and select the nodes by label.",
	"choices": [{"title": "Run it on tainted nodes too", "fix": _tolerate_all}],
}) if {
	_exposed
	critical.inferred(input)
	_tolerates_own_hardware
	missed := [refusal | some refusal in _missed; not contains(refusal.taint.key, "kubernetes.io/")]
	missed != []
}

warn contains finding.in_pod({
	"path": ["tolerations"],
	"key": nodes.taint.key,
	"msg": say.sentence("selects nodes by %s and does not tolerate %s, which those have on %s, so it will get no pods", [nodes.label.key, say.taint(nodes.taint), each.title]),
	"help": "Tolerate the taint.",
	"fix": [finding.append(["tolerations"], {"key": nodes.taint.key, "operator": "Exists", "effect": nodes.taint.effect})],
}) if {
	some each in platform.stated
	some nodes in each.taintedNodes
	selection.confined_to({nodes.label.key})
	not lib.tolerates(nodes.taint)
	not selection.unfinished
}

warn contains finding.at_root({
	"path": ["metadata", "namespace"],
	"key": "namespace selector",
	"msg": say.sentence("will run only on nodes with %s, which its namespace selects, although it is critical (%s)", [selector, reason]),
	"help": sprintf("Set the Namespace's annotation %s to the empty string, or use another namespace.", [key]),
}) if {
	some key in ["openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"]
	selector := lib.find("Namespace", "", lib.namespace).metadata.annotations[key]
	selector != ""
	reason := critical.declared(input)
}

skip contains reason if {
	reason := selection.patch_reason
	_misses_tainted_nodes
	critical.needed_everywhere(input)
}

_exposed if {
	_misses_tainted_nodes
	not selection.patch
}

_misses_tainted_nodes if {
	is_object(lib.pod)
	not lib.tolerates(critical.any_taint("NoSchedule"))
	not critical.on_control_plane
	not field.templated(field.text(lib.pod, "tolerations"))
	not selection.names_its_node
}

_which := "tainted nodes" if {
	lib.tolerations == []
} else := sprintf("nodes with a NoSchedule taint that it does not list, such as %s", [concat(" or ", _likely)]) if {
	not cluster.has_nodes
	not platform.is_for_windows
	count(_likely) > 0
} else := "nodes with a NoSchedule taint that it does not list"

_likely contains "the control plane's" if {
	platform.self_hosted == []
	platform.managed == []
	not platform.is_for_openshift
	not roles.tolerated(roles.control_plane)
}

_likely contains sprintf("%s on %s", [taint.key, each.title]) if {
	some each in platform.stated
	some taint in array.concat(each.controlPlane.taints, [each.systemPoolTaint | each.systemPoolTaint.effect == "NoSchedule"])
	not lib.tolerates(taint)
}

_missed := critical.missed("NoSchedule")

# What the taints kept it off, and it cannot run on, has to be excluded in another way.
_tolerate_all := array.flatten([
	[finding.append(["tolerations"], {"operator": "Exists"})],
	_keeping_off_windows,
	platform.keeping_off([nodes | some nodes in platform.virtual_nodes; platform.selects(nodes)]),
])

_keeping_off_windows := [finding.put(["nodeSelector", "kubernetes.io/os"], "linux") |
	platform.has("windows")
	cluster.has_nodes
	not "windows" in lib.node_label_values("kubernetes.io/os")
	count(selection.required_on(selection.os_labels)) == 0
	not platform.is_for_windows
]

# Without a name it cannot be applied as it is.
_is_skeleton if count(object.keys(field.map(input, "metadata")) & {"name", "generateName"}) == 0

# It is for Windows, and has allowed for the one taint that those nodes are usually given.
_tolerates_windows if {
	some toleration in lib.tolerations
	regex.match(`(^|/)os$`, toleration.key)
	platform.is_for_windows
}

# Such a taint is named like the extended resource: vendor.example/device.
_tolerates_own_hardware if {
	lib.role.name == "device plugin"
	some toleration in lib.tolerations
	contains(toleration.key, "/")
	not contains(toleration.key, "kubernetes.io/")
}
