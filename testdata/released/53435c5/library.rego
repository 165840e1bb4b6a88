# METADATA
# title: Every name of data.moorline.lib, asked about one object
# custom:
#   id: library
#   kinds: [Pod]
#   inventory: [Namespace]
#   params: {most: 3}
package released

import data.moorline.lib

spot := {"key": "spot", "value": "true", "effect": "NoSchedule"}

request := found if found := lib.request with lib.fixture as {"request": {"operation": "CREATE"}}

warn contains {"msg": "These are the answers", "answers": answers}

answers := {
	"containers": [[path, container.name] | some path, container in lib.containers],
	"covers": lib.covers({"operator": "Exists"}, lib.tolerations[0]),
	"find": lib.find("Namespace", "", "operators").metadata.annotations,
	"fixture": lib.fixture,
	"format_quantity": lib.format_quantity("memory", 1610612736),
	"namespace": lib.namespace,
	"node_label_values": lib.node_label_values("pool"),
	"nodes": lib.nodes,
	"objects": [found.metadata.name | some found in lib.objects("Namespace", {})],
	"param": lib.param("most"),
	"placement": lib.placement,
	"pod": lib.pod,
	"pod_path": lib.pod_path,
	"quantity": lib.quantity("1.5Gi"),
	"request": request,
	"resources": lib.resources,
	"selector_matches": lib.selector_matches({"matchLabels": {"app": "a"}}, {"app": "a"}),
	"stay": lib.stay(lib.tolerations, spot),
	"template": lib.template.metadata,
	"template_of": lib.template_of(input).metadata,
	"template_path": lib.template_path,
	"tolerates": lib.tolerates(spot),
	"tolerations": lib.tolerations,
}
