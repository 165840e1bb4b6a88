# Which placement an operand has to follow, and how two placements compare.
package moorline.shared.operator

import data.moorline.lib
import data.moorline.shared.cluster
import data.moorline.shared.field
import data.moorline.shared.say
import data.moorline.shared.selection

hosted_label := "hypershift.openshift.io/hosted-control-plane"

model := {"name": concat(" ", ["its operator", say.name(_declared)]), "pod": lib.template_of(_declared).spec} if {
	_declared
} else := {"name": "its hosted control plane", "pod": _hosted_pod} if {
	hosted
}

_declared := found if {
	_named
	found := lib.find("Workload", _named[0], _named[1])

	# A pattern in the configuration can take in the operator itself.
	[found.kind, _named] != [input.kind, [lib.namespace, field.text(input, ["metadata", "name"])]]
}

_written := name if {
	name := cluster.configured(input).operator_name
} else := input.metadata.annotations["moorline/operator"]

_named := _namespace_and_name(parts) if parts := split(_written, "/")

# A second slash stays in the name, which is then reported as not found.
_namespace_and_name(parts) := [lib.namespace, parts[0]] if {
	count(parts) == 1
} else := [parts[0], concat("/", array.slice(parts, 1, count(parts)))]

missing := concat("/", _named) if {
	_named
	not lib.find("Workload", _named[0], _named[1])
	not field.templated(_named)
}

# HyperShift's operands carry nothing that names their operator: the namespace is the only link.
hosted if {
	count(_planes) + count(_owned) > 0
	not "HostedControlPlane" in {owner.kind | some owner in field.list(input, ["metadata", "ownerReferences"])}

	# KubeVirt runs the hosted cluster's nodes, and imports their disks, in this namespace.
	labels := field.map(lib.template, ["metadata", "labels"])
	object.get(labels, "kubevirt.io", "") != "virt-launcher"
	object.get(labels, "app", "") != "containerized-data-importer"
}

_planes := lib.objects("HostedControlPlane.hypershift.openshift.io", {"namespace": lib.namespace, "limit": 1})

_owned := lib.objects("Workload", {"namespace": lib.namespace, "owner_kind": "HostedControlPlane"})

# A set, since dozens of components have only a few placements between them.
_owned_pods contains object.filter(lib.template_of(workload).spec, ["tolerations", "affinity", "priorityClassName"]) if some workload in _owned

_hosted_pod := {
	"nodeSelector": field.map({"planes": _planes}, ["planes", 0, "spec", "nodeSelector"]),
	"tolerations": array.concat(shared, uncovered(own, {"tolerations": shared})),
	"affinity": {
		"nodeAffinity": {selection.preferred: _shared_terms(["affinity", "nodeAffinity", selection.preferred])},
		"podAffinity": {selection.preferred: _shared_terms(["affinity", "podAffinity", selection.preferred])},
	},
	"priorityClassName": _lowest_class,
} if {
	own := field.list({"planes": _planes}, ["planes", 0, "spec", "tolerations"])
	shared := [toleration |
		some toleration in shared_tolerations(_owned_pods)
		startswith(toleration.key, "hypershift.openshift.io/")
	]
}

_shared_terms(path) := [entry |
	some entry in field.list(min(_owned_pods), path)
	contains(json.marshal(entry), "hypershift.openshift.io/")
	every pod in _owned_pods {
		has_term(pod, path, entry)
	}
]

_lowest_class := class if {
	[_, class] := min({[_priority(pod.priorityClassName), pod.priorityClassName] | some pod in _owned_pods})
} else := ""

# Those of the tolerations that the pod has no equal of, and nothing wider.
uncovered(tolerations, pod) := moorline.uncovered(tolerations, field.list(pod, "tolerations"))

# Those of the first pod's tolerations that every pod covers.
shared_tolerations(pods) := [toleration | some toleration in first; not toleration in lacking] if {
	first := field.list(min(pods), "tolerations")
	lacking := {toleration | some pod in pods; some toleration in uncovered(first, pod)}
}

# A preference is also met by the same term as a requirement.
has_term(pod, path, entry) if {
	entry in field.list(pod, path)
} else if {
	some own in array.concat(field.list(pod, path), field.list(pod, ["affinity", path[1], selection.required]))
	_meaning(own) == _meaning(entry)
}

# A term without its weight, and whatever the order or spelling of its parts.
_meaning(entry) := {
	"scope": object.filter(term, ["topologyKey", "namespaceSelector"]),
	"namespaces": {name | some name in field.list(term, "namespaces")},
	"expressions": {[key, "In", {value}] | some key, value in field.map(selector, "matchLabels")} | {[expression.key, expression.operator, values] |
		some expression in selection.conditions(selector)
		values := {value | some value in field.list(expression, "values")}
	},
} if {
	term := object.get(entry, "preference", object.get(entry, "podAffinityTerm", entry))
	selector := object.get(term, "labelSelector", term)
}

ranks_below(class, other) if {
	not other in {"", class}
	_known_below(class, other)
}

_known_below(class, other) if {
	class == ""
	not _at_most_default(other)
} else if {
	_priority(class) < _priority(other)
} else if {
	# No class that a user can make reaches the system's.
	startswith(other, "system-")
	not startswith(class, "system-")
}

_at_most_default(class) if _priority(class) <= 0

_priority(class) := value if {
	value := lib.find("PriorityClass", "", class).value
} else := {
	"hypershift-control-plane": 100000000,
	"hypershift-api-critical": 100001000,
	"hypershift-etcd": 100002000,
	"system-cluster-critical": 2000000000,
	"system-node-critical": 2000001000,
}[class]
