# Rego v0 in conftest's style. A result without a key is fingerprinted by its message.
package main

deny[msg] {
	input.kind == "Service"
	input.spec.type == "NodePort"
	msg := sprintf("%s opens a node port", [input.metadata.name])
}

warn_owner[{"msg": "has no owner", "details": {"label": "owner"}}] {
	input.kind == "Service"
	not input.metadata.labels.owner
}

exception[["owner"]] {
	input.metadata.name == "public"
}
