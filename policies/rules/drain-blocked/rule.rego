# METADATA
# title: A drain comes to its end
# description: A budget that allows no eviction makes `kubectl drain` wait for ever, and some pods make it refuse the node.
# custom:
#   id: drain-blocked
package moorline.rules.drain_blocked

import data.moorline.shared.cluster
import data.moorline.shared.finding
import data.moorline.shared.say

deny contains _held(verb) if verb := _verbs[cluster.forecast.budget.blocks]

deny contains finding.at_root({
	"path": [],
	"key": "bare",
	"msg": say.sentence("makes kubectl refuse to drain %s: it has no controller, so nothing would replace it", [refused.node]),
	"help": "Move what it does elsewhere, and drain with --force.",
}) if {
	refused := cluster.forecast.refused
	refused.bare
}

deny contains finding.at_root({
	"path": ["spec", "volumes"],
	"key": "local data",
	"msg": say.sentence("makes kubectl refuse to drain %s: the data in its emptyDir would be lost", [refused.node]),
	"help": "If that data may go, drain with --delete-emptydir-data.",
}) if {
	refused := cluster.forecast.refused
	refused.local_data
}

warn contains _held("may hold up") if cluster.forecast.budget.blocks == "maybe"

_verbs := {"at-once": "will block", "later": "will block", "overlap": "will fail"}

_help := {
	"at-once": "Add a healthy replica, or lower what the budget asks for.",
	"overlap": "Narrow the selectors, so that each pod has one budget.",
}

_held(verb) := finding.at_root({
	"path": ["spec"],
	"key": "budget",
	"msg": say.sentence("%s the eviction of %s: %s", [verb, cluster.forecast.budget.pods, cluster.forecast.budget.reason]),
	"help": object.get(_help, cluster.forecast.budget.blocks, "Add a node that can take the replacement, first."),
})
