# METADATA
# title: An operand is placed like its operator
# description: An operand that lacks its operator's tolerations, selectors, affinity or priority runs on other nodes, or not at all.
# custom:
#   id: operand-parity
#   severity: error or warning
#   kinds: [Workload]
#   inventory: [Workload, HostedControlPlane.hypershift.openshift.io, PriorityClass]
#   inventory_fields: placement
package moorline.rules.operand_parity

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding
import data.moorline.shared.operator
import data.moorline.shared.say
import data.moorline.shared.selection

deny contains finding.in_pod({
	"path": gap.path,
	"key": say.path(gap.path),
	"msg": say.sentence("lacks %s of %s, so %s", [gap.lacks, operator.model.name, gap.outcome]),
	"help": "Give the operand all of its operator's placement. It may have more.",
	"fix": gap.fix,
}) if {
	operator.model
	some gap in _gaps
	not field.templated([gap.fix, object.get(lib.pod, gap.path, "")])
}

warn contains finding.at_root({
	"path": ["metadata", "annotations", "moorline/operator"],
	"key": "operator not found",
	"msg": say.sentence("is an operand of %s, which was not found, so their placement was not compared", [operator.missing]),
	"help": "Correct the name, written as [namespace/]name, or include the operator among the files or the inventory.",
})

warn contains finding.under(lib.template_path, {
	"path": ["metadata", "labels"],
	"key": operator.hosted_label,
	"msg": say.sentence("lacks the pod label %s, so the other pods of its control plane will not be drawn to its node", [operator.hosted_label]),
	"help": "Add the label, which their pod affinity selects.",
	"fix": [finding.put(["metadata", "labels", operator.hosted_label], lib.namespace)],
}) if {
	operator.hosted
	not lib.template.metadata.labels[operator.hosted_label]
}

_wanted := operator.model.pod

_gaps contains {
	"path": ["tolerations"],
	"lacks": sprintf("the tolerations (%s)", [say.few([say.toleration(toleration) | some toleration in missing], ", ")]),
	"outcome": "it cannot run on nodes with those taints",
	"fix": [finding.append(["tolerations"], toleration) | some toleration in missing],
} if {
	missing := operator.uncovered(field.list(_wanted, "tolerations"), lib.pod)
	missing != []
}

_gaps contains {
	"path": ["nodeSelector"],
	"lacks": sprintf("the nodeSelector (%s)", [say.labels(missing)]),
	"outcome": "it can land on other nodes",
	"fix": finding.only_if(
		object.filter(selection.node_selector, missing) == {},
		[finding.put(["nodeSelector", key], value) | some key, value in missing],
	),
} if {
	missing := {key: value |
		some key, value in field.map(_wanted, "nodeSelector")
		not _always_meets([{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}])
	}
	missing != {}
}

_gaps contains {
	"path": ["affinity", "nodeAffinity", selection.required],
	"lacks": "the required node affinity",
	"outcome": "it can land on other nodes",
	# Terms are alternatives, so adding to those that are there would loosen them.
	"fix": finding.only_if(selection.terms == [], [finding.put(selection.terms_path, terms)]),
} if {
	terms := field.list(_wanted, selection.terms_path)
	terms != []
	not _always_meets(terms)
}

_gaps contains {
	"path": path,
	"lacks": lacks,
	"outcome": outcome,
	"fix": [finding.append(path, entry) | some entry in missing],
} if {
	some [kind, strength, lacks, outcome] in [
		["nodeAffinity", selection.preferred, "the preferred node affinity", "it is not drawn to the same nodes"],
		["podAffinity", selection.preferred, "the preferred pod affinity", "it is not drawn to the same pods"],
		["podAffinity", selection.required, "the required pod affinity", "it is not kept beside the same pods"],
	]
	path := ["affinity", kind, strength]
	missing := [entry | some entry in field.list(_wanted, path); not operator.has_term(lib.pod, path, entry)]
	missing != []
}

_gaps contains {
	"path": ["priorityClassName"],
	"lacks": sprintf("the priority (%s)", [class]),
	"outcome": "it is preempted and evicted first",
	"fix": [finding.put(["priorityClassName"], class)],
} if {
	class := field.text(_wanted, "priorityClassName")
	operator.ranks_below(field.text(lib.pod, "priorityClassName"), class)
}

# Whether every node that the operand can use matches one of these terms.
_always_meets(terms) if {
	selector := [{"key": key, "operator": "In", "values": [value]} | some key, value in selection.node_selector]
	every own in array.concat(selection.terms, finding.only_if(selection.terms == [], [{}])) {
		held := array.concat(selector, selection.conditions(own))
		some term in terms
		every wanted in selection.conditions(term) {
			some expression in held
			_implies(expression, wanted)
		}
	}
}

_implies(held, wanted) if {
	held.key == wanted.key
	ours := {value | some value in field.list(held, "values")}
	theirs := {value | some value in field.list(wanted, "values")}
	object.get(
		{
			["In", "In"]: count(ours - theirs) == 0,
			["In", "NotIn"]: count(ours & theirs) == 0,
			["In", "Exists"]: true,
			["NotIn", "NotIn"]: count(theirs - ours) == 0,
			["DoesNotExist", "NotIn"]: true,
		},
		[[held.operator, wanted.operator]],
		[held.operator, ours] == [wanted.operator, theirs],
	)
}
