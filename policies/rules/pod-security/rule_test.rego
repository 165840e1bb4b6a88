package moorline.rules.pod_security_test

import data.moorline.lib
import data.moorline.rules.pod_security as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_labelled(labels) := {"inventory": [{
	"apiVersion": "v1",
	"kind": "Namespace",
	"metadata": {"name": "team", "labels": {concat("/", ["pod-security.kubernetes.io", key]): value | some key, value in labels}},
}]}

_keys(pod, level, version) := a.each(_errors(a.deployment(pod), _labelled({"enforce": level, "enforce-version": version})), "key")

_with_context(context) := {"containers": [a.container({"securityContext": context})]}

_privileged := a.deployment(_with_context({"privileged": true}))

_restricted := object.union(
	{"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}},
	_with_context({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}),
)

test_an_enforced_level_is_an_error_at_the_field if {
	_errors(_privileged, _labelled({"enforce": "baseline"})) == {{
		"path": a.in_pod(["containers", 0, "securityContext", "privileged"]),
		"key": "container main securityContext.privileged",
		"msg": "Deployment app will get no pods, since namespace team enforces Pod Security baseline: container main is privileged",
		"help": "Remove the setting, or run the workload in a namespace whose level allows it.",
	}}
}

test_without_a_level_nothing_is_reported if {
	every fixture in [{}, _labelled({}), _labelled({"enforce": "privileged", "warn": "strict"}), _labelled({"enforce": "${LEVEL}"})] {
		_errors(_privileged, fixture) | _warnings(_privileged, fixture) == set()
	}
}

test_a_field_is_reported_for_one_mode if {
	subject := a.deployment(object.union(_restricted, {"hostPID": true, "securityContext": {"runAsUser": 0}}))
	fixture := _labelled({"enforce": "baseline", "warn": "restricted", "warn-version": "v1.30", "audit": "restricted"})
	a.each(_errors(subject, fixture), "key") == {"the pod hostPID"}
	a.each(_warnings(subject, fixture), "msg") == {"Deployment app does not meet Pod Security restricted:v1.30, the warn level of namespace team: the pod runs as user 0"}
}

test_the_parameter_is_a_floor_for_every_namespace if {
	a.each(_errors(_privileged, {"params": {"level": "baseline"}}), "msg") == {"Deployment app does not meet Pod Security baseline, which the configuration asks of every namespace: container main is privileged"}
	a.each(_errors(_privileged, {"params": {"level": "strict"}}), "msg") == {`Deployment app cannot be judged: the parameter level is "strict"`}
}

test_restricted_grows_with_its_version if {
	_keys(_restricted, "restricted", "latest") == set()
	[count(_keys({}, "restricted", version)) | some version in ["v1.7", "v1.8", "v1.19", "v1.22", "v1.99"]] == [1, 2, 3, 4, 4]
}

test_later_versions_allow_more if {
	sysctl := {"securityContext": {"sysctls": [{"name": "net.ipv4.tcp_notsent_lowat", "value": "1"}]}}
	_keys(sysctl, "baseline", "v1.36") == {"sysctl net.ipv4.tcp_notsent_lowat"}
	_keys(sysctl, "baseline", "v1.37") == set()
}

test_a_user_namespace_lifts_checks_from_1_35 if {
	root := object.union(_restricted, {"hostUsers": false, "securityContext": {"runAsUser": 0}})
	_keys(root, "restricted", "v1.34") == {"the pod securityContext.runAsUser"}
	_keys(root, "restricted", "v1.35") == set()

	unmasked := object.union(_with_context({"procMount": "Unmasked"}), {"hostUsers": false})
	_keys(unmasked, "baseline", "v1.34") == {"container main securityContext.procMount"}
	_keys(unmasked, "baseline", "v1.35") == set()
	"container main securityContext.procMount" in _keys(unmasked, "restricted", "v1.35")
}

test_ephemeral_containers_count if {
	debugged := {"ephemeralContainers": [{"name": "debug", "securityContext": {"capabilities": {"add": ["SYS_PTRACE"]}}}]}
	_keys(debugged, "baseline", "latest") == {"container debug securityContext.capabilities.add SYS_PTRACE"}
}

_fixed(subject, labels) := {result.key | some result in (_errors(subject, _labelled(labels)) | _warnings(subject, _labelled(labels))); result.fix}

test_a_fix_supplies_what_is_left_out_of_a_pod_that_cannot_run if {
	certain := {"container main securityContext.allowPrivilegeEscalation", "container main securityContext.capabilities.drop", "the pod securityContext.seccompProfile"}
	_fixed(a.deployment({}), {"enforce": "restricted"}) == certain
	_fixed(a.deployment({"securityContext": {"runAsUser": 1000}}), {"enforce": "restricted"}) == certain | {"the pod securityContext.runAsNonRoot"}
	not "container main securityContext.allowPrivilegeEscalation" in _fixed(_privileged, {"enforce": "restricted"})
	_fixed(a.deployment({}), {"warn": "restricted"}) == set()
}

test_what_is_left_out_may_come_from_elsewhere if {
	fixture := _labelled({"enforce": "restricted"})
	patch := json.remove(_privileged, ["spec/selector", "spec/template/metadata", "spec/template/spec/containers/0/image"])
	a.each(_errors(patch, fixture), "key") == {"container main securityContext.privileged"}
	count(rule.skip) == 1 with input as patch with lib.fixture as fixture

	openshift := object.union(fixture, {"config": {"cluster": {"openshift": true}}})
	a.each(_errors(_privileged, openshift), "key") == {"container main securityContext.privileged"}
}

test_placeholders_pass if {
	_keys(_with_context({"privileged": "${PRIVILEGED}", "capabilities": {"add": ["${CAPABILITY}"]}}), "baseline", "latest") == set()
}

test_a_pod_that_reaches_the_webhook_is_exempt if {
	pod := a.namespaced("v1", "Pod", _with_context({"privileged": true}))
	fixture := _labelled({"enforce": "baseline"})
	count(_errors(pod, fixture)) == 1
	_errors(pod, object.union(fixture, {"request": {"object": pod}})) == set()
}
