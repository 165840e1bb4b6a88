# METADATA
# title: Replicas are few
# custom:
#   id: replica-ceiling
#   kinds: [Deployment]
#   params: {most: 100}
package team.replicas

import data.moorline.lib

deny contains {
	"msg": sprintf("has %d replicas", [input.spec.replicas]),
	"key": "too many",
	"path": ["spec", "replicas"],
	"help": "Run fewer.",
	"fix": [{"op": "set", "path": ["spec", "replicas"], "value": lib.param("most")}],
} if {
	input.spec.replicas > lib.param("most")
}
