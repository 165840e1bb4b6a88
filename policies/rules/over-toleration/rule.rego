# METADATA
# title: Replicas leave a node that is drained or dead
# description: Tolerating the cordon taint defeats drains, and tolerating a dead node for good defeats failover.
# custom:
#   id: over-toleration
#   severity: warning
#   kinds: [Deployment, StatefulSet, DeploymentConfig, Rollout.argoproj.io]
package moorline.rules.over_toleration

import data.moorline.lib
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": ["tolerations", index],
	"key": say.taint(toleration),
	"msg": say.sentence("tolerates %s, so %s", [say.toleration(toleration), concat(", and ", sort({_harms[effect] | some effect in effects}))]),
	"help": concat(" ", sort({_remedies[effect] | some effect in effects})),
}) if {
	lib.tolerations != []
	some index in {culprit[0] | some culprit in _culprits}
	not selection.on_one_node
	toleration := lib.tolerations[index]
	effects := {effect | some [at, effect] in _culprits; at == index}
}

# The first toleration that matches is the one that counts.
_culprits contains [index, taint.effect] if {
	some taint in [
		{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"},
		{"key": "node.kubernetes.io/not-ready", "effect": "NoExecute"},
		{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"},
	]
	lib.stay(lib.tolerations, taint) == "forever"
	index := [at | some at, given in lib.tolerations; lib.stay([given], taint)][0]
}

_harms := {
	"NoSchedule": "a drained pod can come straight back to the cordoned node",
	"NoExecute": "a pod on a failed node is never replaced",
}

_remedies := {
	"NoSchedule": "Tolerate only the taints that it needs, by key, and not node.kubernetes.io/unschedulable.",
	"NoExecute": "Bound NoExecute tolerations with tolerationSeconds.",
}
