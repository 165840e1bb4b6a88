# Node roles. Each key is both a label and a taint.
package moorline.shared.roles

import data.moorline.lib
import data.moorline.shared.field

control_plane := "node-role.kubernetes.io/control-plane"

master := "node-role.kubernetes.io/master"

keys := {"control-plane": {control_plane, master}, "infra": {"node-role.kubernetes.io/infra"}}

# Whatever the value, which is the concern of `role-value-mismatch`.
tolerated(key) if {
	lib.tolerates({"key": key, "effect": "NoSchedule"})
} else if {
	some toleration in lib.tolerations
	toleration.key == key
	field.text(toleration, "effect") in {"", "NoSchedule"}
}

toleration_of(key) := {"key": key, "operator": "Exists", "effect": "NoSchedule"}
