package together

deny contains msg if {
	some file in input
	file.contents.kind == "Deployment"
	not file.contents.metadata.name in services
	msg := sprintf("%s in %s has no Service", [file.contents.metadata.name, file.path])
}

services contains file.contents.metadata.name if {
	some file in input
	file.contents.kind == "Service"
}
