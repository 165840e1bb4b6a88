# METADATA
# title: The monitoring stack's components have a node to run on
# description: >-
#   OpenShift keeps the nodeSelector and tolerations of thanos-querier and its kin as YAML inside a ConfigMap.
#   This rule builds a Pod from each, and asks where that Pod could run.
# custom:
#   id: monitoring-placement
#   kinds: [ConfigMap]
#   requires: nodes
package examples.embedded_placement

import data.moorline.lib

deny contains result if {
	some component, settings in components
	pod := {
		"apiVersion": "v1",
		"kind": "Pod",
		"metadata": {"namespace": lib.namespace},
		"spec": object.filter(settings, ["nodeSelector", "tolerations"]),
	}

	# regal ignore:with-outside-test-context
	placement := lib.placement with input as pod
	placement.eligible == 0

	reasons := [sprintf("%s (%s)", [refusal.reason, refusal.where]) | some refusal in placement.refused]
	result := {
		"msg": sprintf("%s leaves %s no node to run on: %s", [lib.kind_and_name, component, concat("; ", reasons)]),
		"path": ["data", "config.yaml"],
		"key": component,
	}
}

deny contains result if {
	yaml.is_valid(config_text) == false

	result := {
		"msg": sprintf("%s has a config.yaml that is not valid YAML", [lib.kind_and_name]),
		"path": ["data", "config.yaml"],
		"key": "config.yaml is not valid YAML",
	}
}

config_text := input.data["config.yaml"] if input.metadata.name == "cluster-monitoring-config"

components[name] := settings if {
	some name, settings in yaml.unmarshal(config_text)
	is_object(settings)
}
