# METADATA
# title: Some node or pool can take the pod
# description: Selectors, taints and requests together leave no node, so the pods stay Pending.
# custom:
#   id: unschedulable
#   severity: warning
#   kinds: [Workload]
#   requires: nodes
#   inventory: [Workload]
#   inventory_fields: placement
package moorline.rules.unschedulable

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.peers
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": _paths[nearest.cause],
	"key": "no node",
	"msg": say.sentence("can run on no node: %s", [say.few([sprintf("%s (%s)", [refusal.reason, refusal.where]) | some refusal in refusals], "; ")]),
	"help": sprintf("The least change: %s. If a pool scales up from zero for it, declare that pool in the configuration.", [nearest.remedy]),
}) if {
	_stranded
	not selection.unfinished

	# The last filter refuses the nodes that came nearest.
	refusals := array.reverse(cluster.scheduling.refused)
	nearest := refusals[0]
}

warn contains finding.at_root({
	"path": _claims_path,
	"key": "volumes",
	"msg": say.sentence("has a pod whose volumes no node reaches: %s", [conflict.reason]),
	"help": sprintf("The least change: %s.", [conflict.remedy]),
}) if {
	_has_claims
	conflict := lib.volume_conflict
	not _needs_no_node
	not selection.unfinished
}

warn contains finding.in_pod({
	"path": array.concat(path, ["labelSelector"]),
	"key": sprintf("affinity %v", [term.topologyKey]),
	"msg": say.sentence("%s: its pod affinity needs pods that no workload in the cluster makes", [say.pending]),
	"help": "Correct the selector or its namespaces, or create that workload first.",
}) if {
	some path, term in selection.pod_terms
	array.slice(path, 1, 3) == ["podAffinity", selection.required]
	cluster.facts.complete
	not _needs_no_node
	not selection.names_its_node
	peers.can_tell(term)
	not peers.selects_itself(term)
	not peers.finds_a_workload(term)
}

skip contains "the inventory has no claims, volumes or classes, so volumes were not followed" if {
	_has_claims
	cluster.facts.lacks_volumes
}

skip contains reason if {
	reason := selection.patch_reason
	_stranded
}

_stranded if {
	cluster.scheduling.eligible == 0
	not _needs_no_node
}

_has_claims if input.spec.volumeClaimTemplates

_has_claims if {
	some volume in field.list(lib.pod, "volumes")
	some source in ["persistentVolumeClaim", "ephemeral"]
	volume[source]
}

_claims_path := ["spec", "volumeClaimTemplates"] if {
	input.spec.volumeClaimTemplates
} else := array.concat(lib.pod_path, ["volumes"])

_paths := {
	"nodeName": ["nodeName"],
	"selector": ["nodeSelector"],
	"affinity": ["affinity", "nodeAffinity"],
	"cordon": ["tolerations"],
	"taint": ["tolerations"],
	"resource": ["containers", 0, "resources"],
}

_needs_no_node if input.spec.replicas == 0

_needs_no_node if {
	input.kind == "Pod"
	input.status.phase in {"Succeeded", "Failed"}
}

# Add-ons ship a DaemonSet for each system or kind of hardware, and most select nothing in a given cluster.
_needs_no_node if {
	input.kind == "DaemonSet"
	cluster.scheduling.selected == 0
	every refusal in cluster.scheduling.refused {
		strings.any_suffix_match(split(refusal.reason, "=")[0], selection.platform_labels)
	}
}
