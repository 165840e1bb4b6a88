package moorline.rules.quota_exceeded_test

import data.moorline.lib
import data.moorline.rules.quota_exceeded as rule
import data.moorline.shared.samples_test as a

_errors(subject, fixture) := results if results := rule.deny with input as subject with lib.fixture as fixture

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_quota(spec) := {"inventory": [a.namespaced("v1", "ResourceQuota", spec)]}

_big := a.asking({"limits": {"memory": "8000Mi"}})

test_one_pod_over_the_quota if {
	_errors(a.deployment(_big), _quota({"hard": {"limits.memory": "4Gi"}})) == {{
		"path": a.in_pod(["containers", 0, "resources", "limits", "memory"]),
		"key": "ResourceQuota/it limits.memory",
		"msg": "Deployment app will get no pods: one pod needs 8000Mi of limits.memory, and ResourceQuota/it allows 4Gi",
		"help": "Ask for less, or raise the quota. LimitRange defaults and pod overhead count too.",
	}}
}

test_a_limit_alone_is_the_request if count(_errors(a.deployment(_big), _quota({"hard": {"memory": "4Gi"}}))) == 1

test_cpu_and_memory_must_be_set if {
	quota := _quota({"hard": {"requests.cpu": "4", "requests.ephemeral-storage": "1Gi"}})
	a.each(_errors(a.deployment({}), quota), "key") == {"ResourceQuota/it requests.cpu unset"}
	_errors(a.deployment(a.asking({"requests": {"cpu": 0}})), quota) == set()
	_errors(a.deployment(a.asking({"limits": {"cpu": "${CPU}"}})), quota) == set()
	_errors(a.deployment({"resources": {"limits": {"memory": "1Gi"}}}), quota) == set()
}

test_at_admission_a_limit_range_may_be_next if {
	subject := a.deployment({})
	admitting := object.union(_quota({"hard": {"requests.cpu": "4"}}), {"request": {"object": subject}})
	_errors(subject, admitting) == set()
	a.each(_warnings(subject, admitting), "key") == {"ResourceQuota/it requests.cpu unset"}
}

test_a_limit_range_fills_and_can_overfill if {
	defaults := a.namespaced("v1", "LimitRange", {"limits": [{"type": "Container", "default": {"cpu": "2"}}]})
	_errors(a.deployment({}), {"inventory": [defaults, _quota({"hard": {"cpu": "4"}}).inventory[0]]}) == set()
	a.each(_errors(a.deployment({}), {"inventory": [defaults, _quota({"hard": {"cpu": "1"}}).inventory[0]]}), "key") == {"ResourceQuota/it cpu"}
}

test_all_replicas_together_are_a_warning if {
	three := a.with_spec(a.deployment(a.asking({"requests": {"cpu": "100m"}})), {"replicas": 3})
	_warnings(three, _quota({"hard": {"cpu": "300m"}})) == set()
	a.each(_warnings(three, _quota({"hard": {"cpu": "250m"}})), "msg") == {"Deployment app will get at most 2 of its 3 pods: each needs 100m of cpu, and ResourceQuota/it allows 250m"}
	count(_warnings(three, _quota({"hard": {"pods": 2}}))) == 1
}

test_scopes_are_honoured if {
	high := {"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]}}
	every case in [
		[{"scopes": ["Terminating"]}, {}, 0],
		[{"scopes": ["Terminating"]}, {"activeDeadlineSeconds": 60}, 1],
		[{"scopes": ["NotTerminating", "NotBestEffort"]}, {}, 1],
		[{"scopes": ["BestEffort"]}, {}, 0],
		[{"scopes": ["CrossNamespacePodAffinity"]}, a.avoiding({}), 0],
		[{"scopes": ["CrossNamespacePodAffinity"]}, a.avoiding({"namespaces": ["other"]}), 1],
		[high, {}, 0],
		[high, {"priorityClassName": "high"}, 1],
	] {
		count(_errors(a.deployment(object.union(_big, case[1])), _quota(object.union({"hard": {"memory": "1Gi"}}, case[0])))) == case[2]
	}
}

test_a_job_runs_no_more_pods_than_completions if {
	job := a.with_spec(a.workload("Job", {}), {"parallelism": 10})
	count(_warnings(job, _quota({"hard": {"pods": 2}}))) == 1
	_warnings(a.with_spec(job, {"completions": 2}), _quota({"hard": {"pods": 2}})) == set()
}
