# METADATA
# title: A Service selects the pods of some workload
# custom:
#   id: service-has-pods
#   kinds: [Service]
#   inventory: [Workload]
package examples.service_has_pods

import data.moorline.lib

warn contains result if {
	count(input.spec.selector) > 0
	query := {"namespace": lib.namespace, "pod_selector": {"matchLabels": input.spec.selector}, "limit": 1}
	lib.objects("Workload", query) == []

	result := {
		"msg": sprintf("%s selects no workload's pods, so it has no endpoints", [lib.kind_and_name]),
		"path": ["spec", "selector"],
		"key": "selects no workload's pods, so it has no endpoints",
	}
}
