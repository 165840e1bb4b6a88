# METADATA
# title: Pods fit their namespace's ResourceQuota
# description: The API server accepts the workload and then refuses its pods, which shows only in events.
# custom:
#   id: quota-exceeded
#   severity: error or warning
#   kinds: [Workload]
#   inventory: [ResourceQuota, LimitRange]
#   inventory_fields: placement
package moorline.rules.quota_exceeded

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.quotas
import data.moorline.shared.say

deny contains finding.at_root({
	"path": _path_of(charge),
	"key": concat(" ", [charge.quota, charge.key]),
	"msg": say.sentence(
		"%s: one pod needs %s of %s, and %s allows %s",
		[say.refused, lib.format_quantity(charge.key, charge.each), charge.key, charge.quota, lib.format_quantity(charge.key, charge.hard)],
	),
	"help": "Ask for less, or raise the quota. LimitRange defaults and pod overhead count too.",
}) if {
	some charge in _charges
	charge.each > charge.hard
}

deny contains result if {
	not cluster.at_admission
	some result in _unset
}

# A LimitRange with a default may be next in the same apply.
warn contains result if {
	cluster.at_admission
	some result in _unset
}

warn contains finding.at_root({
	"path": _replicas_path,
	"key": concat(" ", [charge.quota, charge.key, "replicas"]),
	"msg": say.sentence("will get at most %v of its %v pods: each needs %s of %s, and %s allows %s", [
		floor(_thousandths(charge.hard) / _thousandths(charge.each)), _pods_at_once, lib.format_quantity(charge.key, charge.each),
		charge.key, charge.quota, lib.format_quantity(charge.key, charge.hard),
	]),
	"help": "Run fewer replicas, ask for less, or raise the quota.",
}) if {
	some charge in _charges
	charge.each <= charge.hard
	_thousandths(charge.each) * _pods_at_once > _thousandths(charge.hard)
}

_unset contains finding.at_root({
	"path": array.concat(paths[0], ["resources", side]),
	"key": concat(" ", [say.name(quota), key, "unset"]),
	"msg": say.sentence("%s: %s counts %s, and there is no %s.%s on %s", [
		say.refused, say.name(quota), key, side, resource,
		say.few([sprintf("container %v", [lib.containers[path].name]) | some path in paths], ", "),
	]),
	"help": "Set it on every container, init containers included, or give the namespace a LimitRange with a default.",
}) if {
	some quota in quotas.applying
	not lib.resources.pod_level
	some key, _ in field.map(quota, ["spec", "hard"])
	[side, resource] := quotas.counted(key)
	resource in {"cpu", "memory"}
	paths := [path |
		some effective in lib.resources.containers
		not effective[side][resource]
		some path, container in lib.containers
		container.name == effective.name
		not container.resources[side][resource]
		not field.templated(field.whole(container, "resources", ""))
	]
	paths != []
}

# In floating point, three times 100m is more than 300m.
_thousandths(amount) := round(amount * 1000)

_charges contains {"quota": say.name(quota), "key": key, "each": _charge(key), "hard": lib.quantity(hard)} if {
	some quota in quotas.applying
	some key, hard in field.map(quota, ["spec", "hard"])
}

_charge(key) := 1 if {
	key in {"pods", "count/pods"}
} else := amount if {
	[side, resource] := quotas.counted(key)
	amount := lib.resources[side][resource]
}

# The container that asks for most.
_path_of(charge) := path if {
	[side, resource] := quotas.counted(charge.key)
	[_, path] := max([[lib.quantity(container.resources[side][resource]), array.concat(at, ["resources", side, resource])] |
		some at, container in lib.containers
	])
} else := lib.pod_path

_replicas_path := object.get(
	{"Job": ["spec", "parallelism"], "CronJob": ["spec", "jobTemplate", "spec", "parallelism"]},
	input.kind,
	["spec", "replicas"],
)

# A Job runs no more pods than it needs completions.
_pods_at_once := min([number | some number in [wanted, completions]; is_number(number)]) if {
	wanted := object.get(input, _replicas_path, 1)
	is_number(wanted)
	spec_path := array.slice(_replicas_path, 0, count(_replicas_path) - 1)
	completions := object.get(input, array.concat(spec_path, ["completions"]), null)
}
