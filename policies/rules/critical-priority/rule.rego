# METADATA
# title: Critical pods have a priority class
# description: Without one, a network or storage plugin waits behind ordinary pods and is evicted with them.
# custom:
#   id: critical-priority
#   severity: warning
#   kinds: [Workload]
package moorline.rules.critical_priority

import data.moorline.lib
import data.moorline.shared.critical
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": ["priorityClassName"],
	"key": "no priority class",
	"msg": say.sentence("%s, and has no priority class: it can stay Pending on a full node, and be evicted under pressure", [_reason]),
	"help": sprintf("Set priorityClassName: %s.", [_class]),
	"choices": [{"title": "Give it the system's priority", "fix": [finding.put(["priorityClassName"], _class)]}],
}) if {
	_lacks_class
	not selection.patch
}

skip contains reason if {
	reason := selection.patch_reason
	_lacks_class
}

_lacks_class if {
	_reason
	field.text(lib.pod, "priorityClassName") == ""
}

_reason := "relies on the critical-pod annotation, which Kubernetes has ignored since 1.16" if {
	critical.pod_annotation in object.keys(lib.template.metadata.annotations)
} else := "is a network plugin, which every pod on its node needs" if {
	input.kind == "DaemonSet"
	critical.mounted(lib.pod, `/cni/(net\.d|bin)$`)
} else := "is a storage plugin, without which its node cannot mount or unmount volumes" if {
	input.kind == "DaemonSet"
	critical.mounted(lib.pod, `/plugins_registry$|/kubelet/plugins/`)

	# Device and resource drivers register there too.
	contains(lower(json.marshal([lib.pod.volumes, lib.pod.containers])), "csi")
}

_class := "system-node-critical" if {
	input.kind in {"DaemonSet", "Pod"}
} else := "system-cluster-critical"
