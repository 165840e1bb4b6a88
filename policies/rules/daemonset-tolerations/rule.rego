# METADATA
# title: Critical DaemonSets tolerate every NoSchedule taint
# description: A node with a taint that a DaemonSet does not tolerate gets no pod, and the DaemonSet still looks healthy.
# custom:
#   id: daemonset-tolerations
#   severity: error or warning
#   kinds: [DaemonSet]
package moorline.rules.daemonset_tolerations

import data.moorline.lib
import data.moorline.shared.critical
import data.moorline.shared.field
import data.moorline.shared.finding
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

skip contains reason if {
	reason := selection.patch_reason
	_misses_tainted_nodes
	_needed_everywhere
}

_needed_everywhere if critical.declared(input)

_needed_everywhere if critical.inferred(input)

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
} else := "nodes with a NoSchedule taint that it does not list"

_missed := critical.missed("NoSchedule")

_tolerate_all := [finding.append(["tolerations"], {"operator": "Exists"})]

# Such a taint is named like the extended resource: vendor.example/device.
_tolerates_own_hardware if {
	critical.mounted(lib.pod, `/device-plugins$`)
	some toleration in lib.tolerations
	contains(toleration.key, "/")
	not contains(toleration.key, "kubernetes.io/")
}
