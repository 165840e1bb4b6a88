# METADATA
# title: Keys under Kubernetes' prefixes exist
# description: A misspelt taint is never tolerated, and a misspelt label matches no node.
# custom:
#   id: unknown-key
#   severity: warning
#   kinds: [Workload]
package moorline.rules.unknown_key

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": ["tolerations", index, "key"],
	"key": toleration.key,
	"msg": say.sentence("tolerates %s, which is no taint of Kubernetes', so the toleration does nothing", [toleration.key]),
	"help": _help(toleration.key, _taints),
}) if {
	some index, toleration in lib.tolerations
	not toleration.key in _taints
	_is_unknown(toleration.key, _taints, `^node\.(cloudprovider\.)?kubernetes\.io/`)
	not toleration.key in _labels
	not cluster.facts.taints_by_key[toleration.key]

	# A pool of one's own often has one key as its label and its taint.
	not toleration.key in {expression.key | some expression in selection.expressions}
}

warn contains finding.in_pod({
	"path": ["tolerations", index, "effect"],
	"key": say.taint(toleration),
	"msg": say.sentence("tolerates %s, and Kubernetes sets that taint only as NoSchedule, so the toleration does nothing", [say.taint(toleration)]),
	"help": "Write effect: NoSchedule, or remove the toleration.",
}) if {
	some index, toleration in lib.tolerations
	toleration.effect in {"NoExecute", "PreferNoSchedule"}
	regex.match(`^node\.(cloudprovider\.)?kubernetes\.io/(uninitialized|unschedulable|network-unavailable|[a-z]+-pressure)$`, toleration.key)
	not lib.tolerates({"key": toleration.key, "value": field.text(toleration, "value"), "effect": "NoSchedule"})
	not toleration.effect in {taint.effect | some taint in cluster.facts.taints_by_key[toleration.key]}
}

warn contains finding.under(lib.template_path, {
	"path": ["metadata", "annotations", key],
	"key": key,
	"msg": say.sentence("has the annotation %s, which Kubernetes no longer reads", [key]),
	"help": sprintf("Set the pod's `%s` field.", [name]),
}) if {
	lib.template.metadata.annotations
	some key, name in {"scheduler.alpha.kubernetes.io/affinity": "affinity", "scheduler.alpha.kubernetes.io/tolerations": "tolerations"}
	lib.template.metadata.annotations[key]
	not lib.pod[name]
}

warn contains finding.at_root({
	"path": ["metadata", "annotations", key],
	"key": key,
	"msg": say.sentence("has the annotation %s, which is read only on pods, so it does nothing there", [key]),
	"help": sprintf("Move it to %s.", [say.path(array.concat(lib.template_path, ["metadata", "annotations"]))]),
}) if {
	input.metadata.annotations
	some key in ["cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt"]
	input.metadata.annotations[key]
	not lib.template.metadata.annotations[key]
}

warn contains finding.in_pod({
	"path": path,
	"key": key,
	"msg": say.sentence("uses %s, which is no label of Kubernetes', so no node has it unless you add it", [key]),
	"help": _help(key, _labels),
}) if {
	some [path, key] in _label_uses
	not key in _labels
	_is_unknown(key, _labels, `^(beta\.|topology\.|failure-domain\.(beta\.)?)?kubernetes\.io/`)
	not _is_carried(key)
}

# Only a key with "io" in it can be reported, and most pods select by none.
_label_uses contains [expression.path, expression.key] if {
	selection.may_select_by("io")
	some expression in selection.expressions
}

_label_uses contains [array.concat(path, ["topologyKey"]), term.topologyKey] if some path, term in selection.pod_terms

# With those that Kubernetes once set, and those that installers commonly do.
_taints := {
	"node.cloudprovider.kubernetes.io/shutdown",
	"node.cloudprovider.kubernetes.io/uninitialized",
	"node.kubernetes.io/disk-pressure",
	"node.kubernetes.io/memory-pressure",
	"node.kubernetes.io/network-unavailable",
	"node.kubernetes.io/not-ready",
	"node.kubernetes.io/os",
	"node.kubernetes.io/out-of-disk",
	"node.kubernetes.io/out-of-service",
	"node.kubernetes.io/pid-pressure",
	"node.kubernetes.io/role",
	"node.kubernetes.io/unreachable",
	"node.kubernetes.io/unschedulable",
}

_labels := {
	"beta.kubernetes.io/arch",
	"beta.kubernetes.io/fluentd-ds-ready",
	"beta.kubernetes.io/instance-type",
	"beta.kubernetes.io/os",
	"failure-domain.beta.kubernetes.io/region",
	"failure-domain.beta.kubernetes.io/zone",
	"kubernetes.io/arch",
	"kubernetes.io/hostname",
	"kubernetes.io/os",
	"kubernetes.io/role",
	"node.kubernetes.io/instance-type",
	"node.kubernetes.io/windows-build",
	"topology.kubernetes.io/region",
	"topology.kubernetes.io/zone",
}

_is_unknown(key, _, reserved) if {
	regex.match(reserved, key)
	not field.templated(key)
}

_is_unknown(key, known, _) if {
	count(_lookalikes(key, known)) > 0
	not field.templated(key)
}

# The known keys with the same letters, as after a swap or with other punctuation.
_lookalikes(key, known) := {other |
	contains(key, "io")
	some other in known
	abs(count(other) - count(key)) < 2
	_letters(other) == _letters(key)
}

_letters(key) := sort(regex.find_n(`[a-z0-9]`, lower(key), -1))

_help(key, known) := sprintf("Write %s.", [min(_lookalikes(key, known))]) if {
	count(_lookalikes(key, known)) > 0
} else := "Correct it, or use a prefix of your own."

_is_carried(key) if {
	cluster.has_nodes
	some value in cluster.label_values("all", key)
	value != null
}
