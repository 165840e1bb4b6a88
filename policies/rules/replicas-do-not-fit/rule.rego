# METADATA
# title: The nodes can hold every replica
# description: Anti-affinity, spread, host ports or size leave room for only some replicas, even on empty nodes.
# custom:
#   id: replicas-do-not-fit
#   severity: warning
#   kinds: [Workload]
#   requires: nodes
package moorline.rules.replicas_do_not_fit

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.at_root({
	"path": ["spec", "replicas"],
	"key": "replicas",
	"msg": say.sentence("asks for %v replicas, and even empty nodes hold only %v: %s", [replicas, room.most, room.reason]),
	"help": "Add nodes, ask for fewer replicas, or loosen that constraint. If a pool grows for it, declare that pool in the configuration.",
}) if {
	replicas := input.spec.replicas
	is_number(replicas)
	replicas > 1
	replicas == floor(replicas)
	replicas < 2147483648
	room := lib.room_for(replicas)
	room.most < replicas
	not room.can_grow

	# With no room at all, `unschedulable` and `selects-nothing` say why.
	room.most > 0
	not selection.unfinished
	not field.templated([object.filter(lib.pod, ["affinity", "topologySpreadConstraints"]), field.map(lib.template, "metadata")])
}
