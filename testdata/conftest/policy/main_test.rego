package main

test_text if {
	deployment := parse_config("yaml", "kind: Deployment\nmetadata: {name: a}")
	deny_root == {"a may run as root"} with input as deployment
}

test_file if {
	count(warn) == 1 with input as parse_config_file("../manifests/service.json")
}

test_files if {
	files := parse_combined_config_files(["../manifests/service.json", "../manifests/deployments.yaml"])
	count(data.together.deny) == 1 with input as files
}
