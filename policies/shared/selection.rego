# The node labels that a pod requires or prefers.
package moorline.shared.selection

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding

required := "requiredDuringSchedulingIgnoredDuringExecution"

preferred := "preferredDuringSchedulingIgnoredDuringExecution"

terms_path := ["affinity", "nodeAffinity", required, "nodeSelectorTerms"]

# Nearly every node has the same value for these, so they single out no group of nodes.
platform_labels := {"kubernetes.io/os", "kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/arch"}

node_selector := field.map(lib.pod, "nodeSelector")

terms := field.list(lib.pod, terms_path)

conditions(term) := array.concat(field.list(term, "matchExpressions"), field.list(term, "matchFields"))

# Each is {path, key, operator, values, required}. A nodeSelector entry reads as In with one value.
expressions contains {"path": ["nodeSelector", key], "key": key, "operator": "In", "values": [value], "required": true} if {
	some key, value in node_selector
}

expressions contains expression if {
	some index, term in terms
	some expression in _expressions(term, array.concat(terms_path, [index]), true)
}

expressions contains expression if {
	some index, entry in field.list(lib.pod, ["affinity", "nodeAffinity", preferred])
	some expression in _expressions(entry.preference, ["affinity", "nodeAffinity", preferred, index, "preference"], false)
}

# Whether the key of one of the expressions may hold this text. Asking first spares most pods the list.
may_select_by(text) if {
	some key, _ in node_selector
	contains(key, text)
}

may_select_by(_) if lib.pod.affinity.nodeAffinity

_expressions(term, path, is_required) := [{
	"path": array.concat(path, ["matchExpressions", index]),
	"key": expression.key,
	"operator": expression.operator,
	"values": field.list(expression, "values"),
	"required": is_required,
} |
	some index, expression in field.list(term, "matchExpressions")
	is_string(expression.key)
]

# Whether every node that the pod can use has one of these labels.
confined_to(labels) if {
	some key, value in node_selector
	key in labels
	value != "false"
} else if {
	terms != []
	every term in terms {
		some expression in field.list(term, "matchExpressions")
		expression.key in labels
		expression.operator in {"In", "Exists"}
	}
}

names_its_node if field.text(lib.pod, "nodeName") != ""

on_one_node if {
	names_its_node
} else if {
	node_selector["kubernetes.io/hostname"]
}

# No workload is valid without any of these, so this is a patch for one that may have the rest. A patch names its
# target: without a name it is a skeleton that a program fills in, and its placement is all there.
patch if {
	input.kind != "Pod"
	input.metadata.name
	not input.spec.selector
	not lib.template.metadata.labels
	every container in lib.containers {
		not container.image
	}
}

# What a rule puts in `skip` when it would have reported the object, were that not a patch.
patch_reason := sprintf("%v %s is taken for a patch: it has no selector, labels or image", [input.kind, name]) if {
	patch
	parts := [field.text(input.metadata, "namespace"), sprintf("%v", [input.metadata.name])]
	name := concat("/", [part | some part in parts; part != ""])
}

# What the pod's placement lacks is not known yet.
unfinished if patch

unfinished if field.templated([
	object.filter(lib.pod, ["tolerations", "nodeSelector", "nodeName"]),
	field.whole(lib.pod, ["affinity", "nodeAffinity"], field.text(lib.pod, "affinity")),
])

# Inter-pod affinity terms and spread constraints, by path. Each has a labelSelector and a topologyKey.
pod_terms[["affinity", kind, required, index]] := term if {
	lib.pod.affinity
	some kind in ["podAffinity", "podAntiAffinity"]
	some index, term in field.list(lib.pod, ["affinity", kind, required])
}

pod_terms[["affinity", kind, preferred, index, "podAffinityTerm"]] := field.whole(entry, "podAffinityTerm", {}) if {
	lib.pod.affinity
	some kind in ["podAffinity", "podAntiAffinity"]
	some index, entry in field.list(lib.pod, ["affinity", kind, preferred])
}

pod_terms[["topologySpreadConstraints", index]] := term if some index, term in field.list(lib.pod, "topologySpreadConstraints")

# Whether a node with these labels, and no others, meets the pod's selector and required affinity.
may_select(labels) if {
	known := object.union(labels, {concat("", ["beta.", key]): value | some key, value in labels; key in platform_labels})
	object.subset(known, node_selector)
	_terms_allow(known)
}

_terms_allow(_) if terms == []

_terms_allow(labels) if {
	some term in terms
	field.list(term, "matchFields") == []
	lib.selector_matches({"matchExpressions": field.list(term, "matchExpressions")}, labels)
}

# The edits that make the pod require these too. Terms are alternatives, so each needs them.
requiring(wanted) := [] if {
	wanted == []
} else := [finding.put(terms_path, [{"matchExpressions": wanted}])] if {
	terms == []
} else := [finding.append(array.concat(terms_path, [index, "matchExpressions"]), expression) |
	some index, _ in terms
	some expression in wanted
]

# The required expressions on any of these labels.
required_on(labels) := {expression | some expression in expressions; expression.required; expression.key in labels}

os_labels := {"kubernetes.io/os", "beta.kubernetes.io/os"}

arch_labels := {"kubernetes.io/arch", "beta.kubernetes.io/arch"}
