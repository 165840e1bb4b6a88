# The ResourceQuotas that a workload's pods are charged to.
package moorline.shared.quotas

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.selection

applying contains quota if {
	some quota in lib.objects("ResourceQuota", {"namespace": lib.namespace})
	every scope in field.list(quota, ["spec", "scopes"]) {
		_in_scope({"scopeName": scope, "operator": "Exists"})
	}
	every expression in field.list(quota, ["spec", "scopeSelector", "matchExpressions"]) {
		_in_scope(expression)
	}
}

_in_scope(scope) if {
	scope.scopeName == "PriorityClass"
	class := field.text(lib.pod, "priorityClassName")
	listed := class in field.list(scope, "values")
	{"Exists": class != "", "DoesNotExist": class == "", "In": listed, "NotIn": listed == false}[scope.operator]
}

_in_scope(scope) if {
	terminating := is_number(field.whole(lib.pod, "activeDeadlineSeconds", ""))
	{
		"Terminating": terminating,
		"NotTerminating": terminating == false,
		"BestEffort": lib.resources.best_effort,
		"NotBestEffort": lib.resources.best_effort == false,
	}[scope.scopeName]
}

_in_scope(scope) if {
	scope.scopeName == "CrossNamespacePodAffinity"
	some kind in ["podAffinity", "podAntiAffinity"]
	some strength in [selection.required, selection.preferred]
	some entry in field.list(lib.pod, ["affinity", kind, strength])
	term := object.get(entry, "podAffinityTerm", entry)
	[field.list(term, "namespaces"), field.whole(term, "namespaceSelector", null)] != [[], null]
}

# What a key of `spec.hard` counts: ["requests" or "limits", resource].
counted(key) := ["requests", trim_prefix(key, "requests.")] if {
	startswith(key, "requests.")
} else := ["limits", trim_prefix(key, "limits.")] if {
	key in {"limits.cpu", "limits.memory", "limits.ephemeral-storage"}
} else := ["requests", key] if {
	strings.any_prefix_match(key, ["cpu", "memory", "ephemeral-storage", "hugepages-"])
}
