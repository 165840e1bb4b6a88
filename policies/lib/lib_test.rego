package moorline.lib_test

import data.moorline.lib
import data.moorline.shared.samples_test as a

test_the_pod_of_each_kind if {
	cron := a.namespaced("batch/v1", "CronJob", {"jobTemplate": a.workload("Job", {"nodeName": "n1"})})
	lib.pod_path == ["spec", "jobTemplate", "spec", "template", "spec"] with input as cron
	lib.pod.nodeName == "n1" with input as cron
	lib.pod_path == ["spec"] with input as a.namespaced("v1", "Pod", {})
	not lib.pod with input as a.namespaced("v1", "Service", {})
}

test_containers_are_keyed_by_path if {
	subject := a.deployment({"initContainers": [a.container({"name": "init"}), null]})
	containers := lib.containers with input as subject
	{path: container.name | some path, container in containers} == {a.in_pod(["initContainers", 0]): "init", a.in_pod(["containers", 0]): "main"}
}

test_tolerations_are_always_a_list if {
	every value in [null, "${TOLERATIONS}", {"key": "k"}] {
		lib.tolerations == [] with input as a.deployment({"tolerations": value})
	}
}

test_a_daemonset_is_placed_by_its_controller if {
	greedy := a.asking({"requests": {"cpu": 99}})
	nodes := {"inventory": [a.node("n1", {}, [])]}
	lib.nodes == ["n1"] with input as a.daemonset(greedy) with lib.fixture as nodes
	lib.nodes == [] with input as a.deployment(greedy) with lib.fixture as nodes
}

test_the_namespace_defaults if lib.namespace == "default" with input as {"metadata": {"name": "app"}}

test_all_containers_has_the_ephemeral_ones_too if {
	subject := a.namespaced("v1", "Pod", {
		"initContainers": [a.container({"name": "init"})],
		"containers": [a.container({})],
		"ephemeralContainers": [a.container({"name": "debugger"}), null],
	})
	all_containers := lib.all_containers with input as subject
	{path: container.name | some path, container in all_containers} == {
		["spec", "initContainers", 0]: "init",
		["spec", "containers", 0]: "main",
		["spec", "ephemeralContainers", 0]: "debugger",
	}
	count(lib.containers) == 2 with input as subject
	lib.all_containers == {} with input as a.namespaced("v1", "Service", {})
}

test_every_object_has_a_kind_and_name if {
	lib.kind_and_name == "Job once" with input as {"kind": "Job", "metadata": {"name": "once", "generateName": "x-"}}
	lib.kind_and_name == "Job 7" with input as {"kind": "Job", "metadata": {"name": 7}}
	lib.kind_and_name == "Job once-*" with input as {"kind": "Job", "metadata": {"name": "", "generateName": "once-"}}
	lib.kind_and_name == "An unnamed Job" with input as {"kind": "Job", "metadata": {"name": null}}
	lib.kind_and_name == "An unnamed Job" with input as {"kind": "Job"}
	lib.kind_and_name == "An unnamed object" with input as []
}
