# METADATA
# title: Some node or pool can take the pod
# description: Selectors, taints and requests together leave no node, so the pods stay Pending.
# custom:
#   id: unschedulable
#   severity: warning
#   kinds: [Workload]
#   requires: nodes
package moorline.rules.unschedulable

import data.moorline.shared.cluster
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": _paths[nearest.cause],
	"key": "no node",
	"msg": say.sentence("can run on no node: %s", [say.few([sprintf("%s (%s)", [refusal.reason, refusal.where]) | some refusal in refusals], "; ")]),
	"help": sprintf("The least change: %s. If a pool scales up from zero for it, declare that pool in the configuration.", [nearest.remedy]),
}) if {
	_stranded
	not selection.unfinished

	# The last stage of the funnel refuses the nodes that came nearest.
	refusals := array.reverse(cluster.scheduling.refused)
	nearest := refusals[0]
}

skip contains reason if {
	reason := selection.patch_reason
	_stranded
}

_stranded if {
	cluster.scheduling.eligible == 0
	not _needs_no_node
}

_paths := {
	"nodeName": ["nodeName"],
	"selector": ["nodeSelector"],
	"affinity": ["affinity", "nodeAffinity"],
	"cordon": ["tolerations"],
	"taint": ["tolerations"],
	"resource": ["containers", 0, "resources"],
}

_needs_no_node if input.spec.replicas == 0

_needs_no_node if {
	input.kind == "Pod"
	input.status.phase in {"Succeeded", "Failed"}
}

# Add-ons ship a DaemonSet for each system or kind of hardware, and most select nothing in a given cluster.
_needs_no_node if {
	input.kind == "DaemonSet"
	cluster.scheduling.selected == 0
	every refusal in cluster.scheduling.refused {
		strings.any_suffix_match(split(refusal.reason, "=")[0], selection.platform_labels)
	}
}
