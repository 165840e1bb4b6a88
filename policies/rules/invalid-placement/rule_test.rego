package moorline.rules.invalid_placement_test

import data.moorline.lib
import data.moorline.rules.invalid_placement as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_refused(pods) if {
	every pod in pods {
		count(_errors(a.deployment(pod), {})) == 1
	}
}

_accepted(pods) if {
	every pod in pods {
		_errors(a.deployment(pod), {}) == set()
	}
}

test_the_finding if {
	_errors(a.deployment({"nodeSelector": {"spot": true}}), {}) == {{
		"path": a.in_pod(["nodeSelector", "spot"]),
		"key": "nodeSelector.spot the value true is read as boolean, not as a string",
		"msg": "Deployment app will be refused by the API server: the value true is read as boolean, not as a string",
		"help": "Put it in quotes. YAML reads bare yes, on, true and digits as booleans and numbers.",
	}}
}

test_tolerations if {
	_refused([{"tolerations": [toleration]} | some toleration in [
		"spot",
		{},
		{"effect": "NoSchedule"},
		{"key": "k", "operator": "exists"},
		{"key": "k", "operator": "Gt", "value": "1"},
		{"key": "k", "operator": "Exists", "value": "v"},
		{"key": "k*", "operator": "Exists"},
		{"key": "k", "value": true},
		{"key": "k", "value": "a b"},
		{"key": "k", "effect": "noschedule"},
		{"key": "k", "tolerationSeconds": 5},
		{"key": "k", "effect": "NoExecute", "tolerationSeconds": "5"},
	]])
	_accepted([{"tolerations": [toleration]} | some toleration in [
		{"operator": "Exists"},
		{"key": "example.com/k", "value": null, "effect": ""},
		{"key": "k", "effect": "NoExecute", "tolerationSeconds": 0},
	]])
}

test_comparisons_where_the_cluster_has_them if {
	subject := a.deployment({"tolerations": [{"key": "k", "operator": "Gt", "value": "1"}]})
	_errors(subject, {"config": {"version": 1, "cluster": {"comparisonTolerations": true}}}) == set()
}

test_shapes if {
	_refused([
		{"tolerations": {"key": "k"}},
		{"nodeSelector": [{"pool": "a"}]},
		{"nodeSelector": "pool=a"},
		{"affinity": {"nodeAffinity": {a.required: [{"nodeSelectorTerms": []}]}}},
		{"affinity": {"podAntiAffinity": {a.required: {"topologyKey": "zone"}}}},
	])
	_accepted([{"tolerations": null, "nodeSelector": {"pool": null}, "affinity": {"nodeAffinity": {a.required: null}}}])
}

test_node_affinity if {
	_refused([a.requiring(terms) | some terms in [
		[],
		[[a.is("k", "In", [])]],
		[[a.is("k", "Exists", ["v"])]],
		[[a.is("k", "Equals", ["v"])]],
		[[a.is("k", "Gt", ["1", "2"])]],
		[[a.is("k", "Gt", ["-1"])]],
		[[a.is("k", "In", [1])]],
		[[{"key": "k"}]],
	]])
	_refused([{"affinity": {"nodeAffinity": {a.required: {"nodeSelectorTerms": [{"matchFields": [a.is("metadata.name", "In", ["a", "b"])]}]}}}}])
	_accepted([a.requiring([[]]), a.requiring([[a.is("k", "In", [""]), a.is("n", "Gt", ["abc"])]]), a.preferring([a.is("k", "Exists", [])])])
}

test_pod_affinity_and_spread if {
	spread := {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
	_refused([
		a.avoiding({"topologyKey": ""}),
		a.avoiding({"labelSelector": {"matchExpressions": [a.is("k", "Gt", ["1"])]}}),
		{"affinity": {"podAffinity": {a.preferred: [{"weight": 101, "podAffinityTerm": {"topologyKey": "zone"}}]}}},
		{"topologySpreadConstraints": [object.remove(spread, ["maxSkew"])]},
		{"topologySpreadConstraints": [object.remove(spread, ["whenUnsatisfiable"])]},
	])
	_accepted([{"topologySpreadConstraints": [spread]}, a.avoiding({"labelSelector": {"matchLabels": {"app": "app"}}})])
}

test_quantities if {
	_refused([
		a.asking({"limits": {"memory": "1GB"}}),
		a.asking({"requests": {"cpu": -1}}),
		a.asking({"requests": {"cpu": 2}, "limits": {"cpu": "1500m"}}),
		{"resources": {"limits": {"ephemeral-storage": "1Gi"}}},
	])
	_accepted([a.asking({"requests": {"cpu": 0.5, "memory": "1024Mi"}, "limits": {"cpu": "500m", "memory": "1Gi"}}), a.asking(null)])
}

test_placeholders_are_not_findings if {
	_accepted([
		a.asking({"limits": {"memory": "${MEMORY}", "cpu": "{{ cpu }}"}}),
		{"tolerations": "${{TOLERATIONS}}", "nodeSelector": {"$(KEY)": "<your-pool>"}},
		a.requiring([[{"key": "k", "operator": "In", "values": "${ZONES}"}]]),
	])
}
