# METADATA
# title: The kubelet saw the capacity that its Node reports
# description: A kubelet that has just restarted can see no capacity and fail the pods that it was running.
# custom:
#   id: kubelet-capacity-mismatch
#   severity: warning
#   kinds: [Pod]
#   inventory: [Node]
#   inventory_fields: placement
#   requires: nodes
#   owned: true
package moorline.rules.kubelet_capacity_mismatch

import data.moorline.lib
import data.moorline.shared.finding
import data.moorline.shared.say

warn contains finding.at_root({
	"path": ["status", "reason"],
	"key": resource,
	"msg": say.sentence(
		"failed because the kubelet saw no %s capacity, although Node %s reports %s: the fault is on the node, not in this pod or its quota",
		[resource, input.spec.nodeName, lib.format_quantity(resource, amount)],
	),
	"help": "Look for a kubelet or device plugin restart at that time, and update it. This pod will not start again: delete it.",
}) if {
	startswith(input.status.reason, "OutOf")
	regex.match(`capacity: 0\b`, input.status.message)
	resource := trim_prefix(input.status.reason, "OutOf")
	amount := lib.quantity(lib.find("Node", "", input.spec.nodeName).status.allocatable[resource])
	amount > 0
}
