# METADATA
# title: A disruption budget allows an eviction
# description: A budget that needs every replica makes node drains, and so cluster upgrades, wait for ever.
# custom:
#   id: pdb-blocks-drain
#   severity: warning
#   kinds: [PodDisruptionBudget]
#   inventory: [Workload, HorizontalPodAutoscaler]
#   inventory_fields: placement
package moorline.rules.pdb_blocks_drain

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say

warn contains finding.at_root({
	"path": ["spec", key],
	"key": "no eviction",
	"msg": say.sentence("allows no eviction, so a drain of its pods' node will never finish: %s is %v%s", [key, amount, _against]),
	"help": "Use maxUnavailable: 1, or run more replicas than the budget needs.",
}) if {
	is_object(input.spec.selector)
	some key in ["minAvailable", "maxUnavailable"]
	amount := input.spec[key]
	_blocks(key, amount)
}

_blocks(key, amount) if {
	[key, amount] in {["maxUnavailable", 0], ["maxUnavailable", "0%"], ["minAvailable", "100%"]}
	true in {_selected == [], _replicas > 0}
} else if {
	key == "minAvailable"
	_replicas > 0
	every workload in _selected {
		_scale(workload) >= 0
	}
	_needed(amount) >= _replicas
}

_needed(amount) := amount if {
	is_number(amount)
} else := ceil((to_number(trim_suffix(amount, "%")) * _replicas) / 100)

_selected := lib.objects("Workload", {"namespace": lib.namespace, "pod_selector": input.spec.selector})

_names contains say.name(workload) if some workload in _selected

# Files may hold variants of one workload, which do not run together.
_replicas := sum([max({_scale(workload) | some workload in _selected; say.name(workload) == name}) | some name in _names])

_against := "" if {
	_selected == []
} else := sprintf(", and it covers %s (%s)", [say.several(_replicas, "replica"), say.few(sort(_names), ", ")])

# An autoscaler can take the workload down to its minimum, whatever the count is now.
_scale(workload) := replicas if {
	replicas := [field.whole(scaler, ["spec", "minReplicas"], 1) |
		some scaler in lib.objects("HorizontalPodAutoscaler", {"namespace": lib.namespace})
		[scaler.spec.scaleTargetRef.kind, scaler.spec.scaleTargetRef.name] == [workload.kind, workload.metadata.name]
	][0]
	is_number(replicas)
} else := replicas if {
	workload.kind in {"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Rollout", "Pod"}
	replicas := field.whole(workload, ["spec", "replicas"], 1)
	is_number(replicas)
}
