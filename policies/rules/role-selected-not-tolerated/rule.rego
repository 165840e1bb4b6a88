# METADATA
# title: A workload confined to a node role tolerates its taint
# description: Selecting control-plane or infra nodes without tolerating their taint leaves the pods nowhere to run.
# custom:
#   id: role-selected-not-tolerated
#   severity: error
#   kinds: [Workload]
package moorline.rules.role_selected_not_tolerated

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.roles
import data.moorline.shared.say
import data.moorline.shared.selection

deny contains finding.in_pod({
	"path": min([expression.path | some expression in selection.expressions; expression.required; expression.key in keys]),
	"key": role,
	"msg": say.sentence("can run only on %s nodes but does not tolerate their taint, so it %s wherever they are tainted", [role, _outcome]),
	"help": "Tolerate the taint, or stop selecting those nodes.",
	"choices": [{
		"title": sprintf("Run it on %s nodes", [role]),
		"fix": [finding.append(["tolerations"], roles.toleration_of(key)) | some key in keys],
	}],
}) if {
	some role, keys in _untolerated_roles
	not selection.unfinished
}

skip contains reason if {
	reason := selection.patch_reason
	count(_untolerated_roles) > 0
}

_untolerated_roles[role] := keys if {
	count(selection.expressions) > 0
	some role, keys in roles.keys
	selection.confined_to(keys)
	not _tolerates(role)
	not _runs_anyway
}

_outcome := "will get no pods" if {
	input.kind == "DaemonSet"
} else := say.pending

_tolerates(role) if {
	some key in roles.keys[role]
	roles.tolerated(key)
}

# Some installers taint the control plane in their own way, such as dedicated=master.
_tolerates("control-plane") if {
	not cluster.has_nodes
	some toleration in lib.tolerations
	toleration.value in {"master", "control-plane"}
	not startswith(field.text(toleration, "key"), "node-role.kubernetes.io")
}

# Infra nodes have no standard taint: any toleration of its own may be the one that they need.
_tolerates("infra") if {
	some toleration in lib.tolerations
	contains(json.marshal(toleration), "infra")
}

_runs_anyway if {
	cluster.has_nodes
	lib.placement.tolerated > 0
}

# A pod that names its node never meets the scheduler.
_runs_anyway if {
	input.kind != "DaemonSet"
	selection.names_its_node
}
