# METADATA
# title: Pods that lose their node get another
# description: The replacements need room, and their affinity, spread, ports and volumes met, on the nodes that are left.
# custom:
#   id: replacements-pending
#   severity: warning
package moorline.rules.replacements_pending

import data.moorline.shared.cluster
import data.moorline.shared.finding
import data.moorline.shared.say

warn contains finding.at_root({
	"path": [],
	"key": cluster.forecast.change,
	"msg": say.sentence("will have %s Pending%s if %s: %s", [say.several(pending.count, "pod"), _when, cluster.forecast.change, pending.cause]),
	"help": "Add a node that can take it, or loosen that constraint, first.",
}) if {
	pending := cluster.forecast.pending
}

warn contains finding.at_root({
	"path": [],
	"key": cluster.forecast.change,
	"msg": sprintf("Some pods will stay Pending if %s: %s", [cluster.forecast.change, cluster.forecast.shortfall]),
	"help": "Add nodes first.",
}) if {
	cluster.forecast.shortfall
}

_when := " at its next rollout" if {
	cluster.forecast.pending.when == "next-rollout"
} else := ""
