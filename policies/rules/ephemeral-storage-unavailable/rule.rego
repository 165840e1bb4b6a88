# METADATA
# title: Nodes have the ephemeral storage that a pod requests
# description: A node that reports too little allocatable ephemeral storage, or none, refuses every pod that asks for more.
# custom:
#   id: ephemeral-storage-unavailable
#   severity: error or warning
#   kinds: [Workload]
#   requires: nodes
package moorline.rules.ephemeral_storage_unavailable

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.finding
import data.moorline.shared.say

deny contains _finding("none", say.pending, "the nodes that it could use (%s) have %s") if {
	_short
	cluster.scheduling.eligible == 0
}

warn contains _finding("some", "cannot use some of its nodes", "%s can allocate %s") if {
	_short
	cluster.scheduling.eligible > 0
}

_short := refusal if {
	lib.resources.requests["ephemeral-storage"] > 0
	some refusal in cluster.scheduling.refused
	refusal.resource == "ephemeral-storage"
	refusal.sole > 0
}

_finding(key, outcome, shortage) := finding.at_root({
	"path": _path,
	"key": key,
	"msg": say.sentence("%s: it requests %s of ephemeral storage, and %s", [
		outcome,
		lib.format_quantity("ephemeral-storage", _short.requested),
		sprintf(shortage, [_short.where, _most]),
	]),
	"help": "Request less, or give the nodes more. A limit without a request counts as the request, and a node that reports no figure has none.",
})

_most := "none" if {
	_short.most == 0
} else := concat(" ", ["at most", lib.format_quantity("ephemeral-storage", _short.most)])

# A LimitRange may be where the request comes from.
_path := array.concat(_requests, [lib.pod_path])[0]

_requests := [array.concat(path, ["resources", side, "ephemeral-storage"]) |
	some side in ["requests", "limits"]
	some path, container in lib.containers
	container.resources[side]["ephemeral-storage"]
]
