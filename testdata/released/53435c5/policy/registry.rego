# METADATA
# title: Images come from a known registry
# custom:
#   id: known-registry
#   kinds: [Workload]
#   inventory: [Namespace]
package team.registry

import data.moorline.lib

# The key is not a string.
deny contains {"msg": sprintf("pulls %s; ask %s", [container.image, team]), "key": {"container": container.name}, "path": path} if {
	some path, container in lib.containers
	not strings.any_prefix_match(container.image, data.registries)
	team := lib.find("Namespace", "", lib.namespace).metadata.annotations.team
}
