# METADATA
# title: Stateful workloads keep off spot nodes
# description: >-
#   Asks where the pods can run, so it holds however they get there: by a selector, an affinity, a namespace or a
#   RuntimeClass.
# custom:
#   id: no-state-on-spot
#   kinds: [StatefulSet]
#   requires: nodes
#   params:
#     label: karpenter.sh/capacity-type
package examples.spot_pool

import data.moorline.lib

deny contains result if {
	label := lib.param("label")
	"spot" in lib.node_label_values(label)

	result := {
		"msg": sprintf("%s can land on spot nodes, which may vanish with two minutes' notice", [lib.kind_and_name]),
		"help": sprintf("Select other nodes by the label %s, or drop the toleration that lets it on.", [label]),
		"path": lib.pod_path,
		"key": "can land on spot nodes, which may vanish with two minutes' notice",
	}
}
