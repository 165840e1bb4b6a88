# METADATA
# title: Node selector terms are alternatives
# description: A node needs to match only one term, so conditions that must all hold belong in the same term.
# custom:
#   id: ored-terms
#   severity: warning
#   kinds: [Workload]
package moorline.rules.ored_terms

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.say
import data.moorline.shared.selection

warn contains finding.in_pod({
	"path": array.concat(selection.terms_path, [index]),
	"key": "empty term",
	"msg": say.sentence("has an empty node selector term, which matches no node rather than all of them%s", [_outcome]),
	"help": "Fill the term or remove it. To allow every node, leave the required affinity out.",
}) if {
	lib.pod.affinity.nodeAffinity
	some index, term in selection.terms
	selection.conditions(term) == []
	not field.templated(term)
}

warn contains finding.in_pod({
	"path": selection.terms_path,
	"key": "separate terms",
	"msg": say.sentence("accepts any node that matches just one of its nodeSelectorTerms, so %s", [min(_faults)]),
	"help": "Put the conditions in the matchExpressions of one term, where they must all hold.",
}) if {
	count(lib.pod.affinity.nodeAffinity[selection.required].nodeSelectorTerms) > 1
	not field.templated(selection.terms)
}

_outcome := ", so it has nowhere to run" if {
	every term in selection.terms {
		selection.conditions(term) == []
	}
} else := ""

_terms contains {"all": conditions, "exclusions": exclusions, "keys": {_current(condition.key) | some condition in conditions}} if {
	some term in selection.terms
	conditions := {condition | some condition in selection.conditions(term)}
	count(conditions) > 0
	exclusions := {condition | some condition in conditions; condition.operator in {"NotIn", "DoesNotExist"}}
}

_by_inclusions[term.all - term.exclusions] contains term if {
	some term in _terms
	count(term.exclusions) > 0
}

_current(key) := trim_prefix(key, "beta.")

_faults contains sprintf("a node that one term excludes by %s is let in by another", [min(one.exclusions - other.exclusions).key]) if {
	some alike in _by_inclusions

	# One pair is enough to report, and a list of terms can be as long as that of the nodes.
	some other in array.slice(sort(alike), 0, 8)
	some one in alike
	count(one.exclusions - other.exclusions) > 0
	count(other.exclusions - one.exclusions) > 0
	not _same_in_effect(one, other)
}

_faults contains sprintf("the term on %s alone lets in nodes that fail the condition on %s", [min(one), min(other)]) if {
	some one in {term.keys | some term in _terms; count(term.exclusions) == 0}
	count(one - selection.platform_labels) == 0
	some other in {term.keys | some term in _terms}
	count(one & other) == 0
}

# The same condition under a label's old and new names, or "absent, or not that value".
_same_in_effect(one, other) if {
	differing := (one.exclusions | other.exclusions) - (one.exclusions & other.exclusions)
	count({_current(condition.key) | some condition in differing}) == 1
	count({condition.values | some condition in differing; condition.operator == "NotIn"}) < 2
}
