# METADATA
# title: Manifests leave every workload its nodes and its room
# description: A changed pool or template can strand a workload that is not among the manifests, or need room that is not there.
# custom:
#   id: apply-impact
#   severity: warning
package moorline.rules.apply_impact

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.critical
import data.moorline.shared.finding
import data.moorline.shared.say

warn contains finding.at_root({
	"path": lib.pod_path,
	"key": "stranded",
	"msg": say.sentence("will have no node left to run on: %s", [_losses]),
	"help": "Give the workload another node or pool, or change its placement, in the same change.",
}) if {
	_apply.stranded
	not _critical
}

warn contains finding.at_root({
	"path": lib.pod_path,
	"key": "gap",
	"msg": say.sentence("is critical, and will lose nodes while it still looks healthy: %s", [_losses]),
	"help": "Make the DaemonSet tolerate the taint, or select the new labels, in the same change.",
}) if {
	_apply.losses != []
	_critical
}

warn contains finding.at_root({
	"path": ["spec", "replicas"],
	"key": "room",
	"msg": say.sentence("will have %v of %s Pending: %s", [replicas.pending, say.several(replicas.new, "new pod"), replicas.cause]),
	"help": "Add nodes first, or ask for less.",
}) if {
	replicas := _apply.replicas
	replicas.pending > 0
	not _apply.stranded
}

warn contains finding.at_root({
	"path": ["spec", "strategy"],
	"key": "stall",
	"msg": say.sentence("will stall at its next rollout, since no old pod may stop before a new one runs: %s", [_apply.stalls]),
	"help": "Set rollingUpdate.maxUnavailable: 1, or make room for one more pod.",
}) if {
	_apply.stalls
	not _apply.stranded
}

_apply := cluster.forecast.apply

_losses := say.few([sprintf("%s (%s)", [loss.reason, loss.where]) | some loss in _apply.losses], "; ")

_critical if {
	input.kind == "DaemonSet"
	critical.needed_everywhere(input)
}
