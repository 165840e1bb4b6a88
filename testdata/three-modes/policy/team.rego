# METADATA
# custom:
#   kinds: [Workload]
#   inventory: [ConfigMap]
#   params: {most: 3}
package team

import data.moorline.lib

deny_registry contains msg if {
	allowed := lib.find("ConfigMap", lib.namespace, "registry").data.prefix
	some container in lib.all_containers
	not startswith(container.image, allowed)
	msg := sprintf("container %s is not from %s", [container.name, allowed])
}

deny_placement contains "it has no node" if lib.placement.eligible == 0

warn_replicas contains msg if {
	input.spec.replicas > lib.param("most")
	msg := sprintf("it has more than %d replicas", [lib.param("most")])
}
