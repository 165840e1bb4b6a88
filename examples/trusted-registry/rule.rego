# METADATA
# title: Images come from our registry
# description: >-
#   Walks all containers, so it also holds for init containers and for those that `kubectl debug` adds to a running Pod.
# custom:
#   id: trusted-registry
#   kinds: [Workload]
#   params:
#     registry: registry.example.com
package examples.trusted_registry

import data.moorline.lib

deny contains result if {
	registry := lib.param("registry")
	some path, container in lib.all_containers
	not startswith(container.image, concat("", [registry, "/"]))

	result := {
		"msg": sprintf("%s runs %s, which is not from %s", [lib.kind_and_name, container.image, registry]),
		"path": array.concat(path, ["image"]),
		"key": container.image,
	}
}
