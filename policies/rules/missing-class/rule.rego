# METADATA
# title: The PriorityClass and RuntimeClass exist
# description: A workload that names a missing class is accepted and never gets pods.
# custom:
#   id: missing-class
#   severity: error
#   kinds: [Workload]
#   inventory: [PriorityClass, RuntimeClass]
#   inventory_fields: placement
#   requires: complete-inventory
package moorline.rules.missing_class

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say

deny contains result if {
	not cluster.at_admission
	some result in _missing
}

warn contains result if {
	cluster.at_admission
	some result in _missing
}

_missing contains finding.in_pod({
	"path": [key],
	"key": concat("/", [kind, name]),
	"msg": say.sentence("%s: the cluster has no %s named %s", [say.refused, kind, name]),
	"help": "Create the class first, or correct the name.",
}) if {
	some key, kind in {"priorityClassName": "PriorityClass", "runtimeClassName": "RuntimeClass"}
	name := lib.pod[key]
	is_string(name)
	name != ""
	not [kind, name] in {["PriorityClass", "system-node-critical"], ["PriorityClass", "system-cluster-critical"]}
	not lib.find(kind, "", name)
	not field.templated(name)
}
