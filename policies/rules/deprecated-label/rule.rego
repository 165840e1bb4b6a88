# METADATA
# title: Selectors and tolerations use today's keys
# description: Nodes may not carry a retired label, and never get a retired taint.
# custom:
#   id: deprecated-label
#   severity: warning
#   kinds: [Workload]
package moorline.rules.deprecated_label

import data.moorline.lib
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": expression.path,
	"key": expression.key,
	"msg": say.sentence("selects nodes by the retired label %s, which they need not carry", [expression.key]),
	"help": sprintf("Use %s.", [successor]),
	"fix": _relabel(expression, successor),
}) if {
	some expression in selection.expressions
	successor := _labels[expression.key]
	not _fallback(expression, successor)
}

warn contains finding.in_pod({
	"path": at,
	"key": concat(" ", ["topologyKey", term.topologyKey]),
	"msg": say.sentence("groups nodes by the retired label %s, which they need not carry", [term.topologyKey]),
	"help": sprintf("Use %s.", [successor]),
	"fix": [finding.put(at, successor)],
}) if {
	some path, term in selection.pod_terms
	successor := _labels[term.topologyKey]
	not successor in {other.topologyKey | some other in selection.pod_terms}
	at := array.concat(path, ["topologyKey"])
}

# Not a plain fix: the new key would bring a toleration to life that has done nothing for years.
warn contains finding.in_pod({
	"path": ["tolerations", index, "key"],
	"key": toleration.key,
	"msg": say.sentence("tolerates the retired taint %s, which no node gets any more, so the toleration does nothing", [toleration.key]),
	"help": sprintf("Use %s, or remove it.", [successor]),
	"choices": [
		{"title": "Tolerate today's taint", "fix": [finding.put(["tolerations", index, "key"], successor)]},
		{"title": "Remove the toleration", "fix": [finding.remove(["tolerations", index])]},
	],
}) if {
	some index, toleration in lib.tolerations
	successor := _taints[toleration.key]
	not successor in {other.key | some other in lib.tolerations}
}

_labels := {
	"beta.kubernetes.io/os": "kubernetes.io/os",
	"beta.kubernetes.io/arch": "kubernetes.io/arch",
	"beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
	"failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
	"failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}

_taints := {
	"node.alpha.kubernetes.io/notReady": "node.kubernetes.io/not-ready",
	"node.alpha.kubernetes.io/unreachable": "node.kubernetes.io/unreachable",
	"node.alpha.kubernetes.io/ismaster": "node-role.kubernetes.io/control-plane",
}

# An alternative for old clusters, beside a term with the new key.
_fallback(expression, successor) if {
	expression.path[0] == "affinity"
	some other in selection.expressions
	other.key == successor
	other.path[0] == "affinity"
	array.slice(other.path, 0, 5) != array.slice(expression.path, 0, 5)
}

_relabel(expression, successor) := [finding.put(array.concat(expression.path, ["key"]), successor)] if {
	expression.path[0] == "affinity"
} else := [finding.rename(expression.path, successor)] if {
	not successor in object.keys(selection.node_selector)
} else := finding.only_if([selection.node_selector[successor]] == expression.values, [finding.remove(expression.path)])
