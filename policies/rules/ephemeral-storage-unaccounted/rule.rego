# METADATA
# title: Pods under an ephemeral-storage quota declare what they use
# description: Unlike with cpu and memory, a pod that declares no ephemeral storage is admitted and charged nothing.
# custom:
#   id: ephemeral-storage-unaccounted
#   severity: warning
#   kinds: [Workload]
#   inventory: [ResourceQuota, LimitRange]
#   inventory_fields: placement
package moorline.rules.ephemeral_storage_unaccounted

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.quotas
import data.moorline.shared.say

warn contains finding.in_pod({
	"path": ["containers", 0, "resources"],
	"key": say.name(quota),
	"msg": say.sentence("escapes %s: it sets no ephemeral-storage %s, so it is charged nothing however much it writes", [say.name(quota), concat(" or ", sides)]),
	"help": "Set ephemeral-storage on its containers, or give the namespace a LimitRange with a default.",
}) if {
	some quota in quotas.applying
	sides := {quotas.counted(key)[0] | some key, _ in field.map(quota, ["spec", "hard"]); endswith(key, "ephemeral-storage")}
	count(sides) > 0
	every side in sides {
		not lib.resources[side]["ephemeral-storage"]
	}
	not field.templated([container.resources | some container in lib.containers])
}
