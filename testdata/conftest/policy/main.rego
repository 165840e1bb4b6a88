package main

containers := input.spec.template.spec.containers

deny contains msg if {
	some container in containers
	endswith(container.image, ":latest")
	msg := sprintf("%s: container %q floats on %v", [data.conftest.file.name, container.name, container.image])
}

deny_root contains msg if {
	input.kind == "Deployment"
	not input.spec.template.spec.securityContext.runAsNonRoot
	msg := sprintf("%s may run as root", [input.metadata.name])
}

exception contains ["root"] if input.metadata.name == "legacy"

violation_replicas contains result if {
	input.spec.replicas > data.limits.replicas
	result := {
		"msg": sprintf("%d replicas are more than %v", [input.spec.replicas, data.limits]),
		"details": {"most": data.limits.replicas},
		"path": "spec.replicas",
		"ticket": 7,
	}
}

warn contains {"msg": msg, "_loc": {"file": "ports.md", "line": 3}} if {
	some port in input.spec.ports
	port.port in data.closed_ports
	msg := sprintf("%v is closed; labels %v", [port, {key | some key, _ in input.metadata.labels}])
}
