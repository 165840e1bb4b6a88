# METADATA
# title: A change to a Node leaves its critical DaemonSets, and every workload a node
# description: A new taint or a lost label takes pods away, often only at the next rollout, long after the change.
# custom:
#   id: node-change-impact
#   severity: warning
#   kinds: [Node]
#   inventory: [Workload, Node]
#   inventory_fields: placement
package moorline.rules.node_change_impact

import data.moorline.shared.cluster
import data.moorline.shared.critical
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say

warn contains finding.at_root({
	"path": _path(loss),
	"key": concat(" ", [_name(impact.workload), loss.when]),
	"msg": sprintf(_outcomes[loss.when], [_nodes(loss), _name(impact.workload), loss.reason]),
	"help": "Make the DaemonSet tolerate the taint, or select the new labels, before you change the node.",
}) if {
	some impact in cluster.node_change
	impact.daemon
	critical.needed_everywhere(impact.workload)
	some loss in impact.losses
}

warn contains finding.at_root({
	"path": _path(loss),
	"key": concat(" ", [_name(impact.workload), "stranded"]),
	"msg": sprintf("%s will no longer take %s, which will have no node left to run on: %s", [_nodes(loss), _name(impact.workload), loss.reason]),
	"help": "Give the workload another node, or change its placement, first.",
}) if {
	some impact in cluster.node_change
	impact.stranded
	not impact.daemon
	field.whole(impact.workload, ["spec", "replicas"], 1) != 0
	loss := impact.losses[0]
}

# A node that is removed needs no DaemonSet.
_outcomes := {
	"now": "%s will lose the pod of critical %s at once: %s",
	"later": "%s will have the pod of critical %s evicted again and again: %s",
	"next-rollout": "%s will keep the pod of critical %s only until the next rollout, and the DaemonSet will still look healthy: %s",
}

# `whatif` can change several nodes at once, and `input` is only one of them.
_nodes(loss) := concat(" ", ["Node", loss.where]) if {
	loss.count == 1
} else := concat(" ", ["Nodes", loss.where])

_name(workload) := concat(" ", [workload.kind, say.namespace_and_name(workload)])

_path(loss) := ["spec", "taints"] if {
	startswith(loss.reason, "taint ")
} else := ["spec", "unschedulable"] if {
	loss.reason == "cordoned"
} else := ["metadata", "name"] if {
	loss.when == "removed"
} else := ["metadata", "labels"]
