package moorline.rules.ephemeral_storage_unaccounted_test

import data.moorline.lib
import data.moorline.rules.ephemeral_storage_unaccounted as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_quota(key) := a.namespaced("v1", "ResourceQuota", {"hard": {key: "10Gi"}})

test_a_pod_that_declares_none_escapes if {
	a.each(_warnings(a.deployment({}), {"inventory": [_quota("ephemeral-storage")]}), "msg") == {"Deployment app escapes ResourceQuota/it: it sets no ephemeral-storage requests, so it is charged nothing however much it writes"}
}

test_a_request_does_not_count_against_a_quota_on_limits if {
	subject := a.deployment(a.asking({"requests": {"ephemeral-storage": "1Gi"}}))
	_warnings(subject, {"inventory": [_quota("requests.ephemeral-storage")]}) == set()
	count(_warnings(subject, {"inventory": [_quota("limits.ephemeral-storage")]})) == 1
}

test_a_limit_range_closes_the_gap if {
	defaults := a.namespaced("v1", "LimitRange", {"limits": [{"type": "Container", "default": {"ephemeral-storage": "1Gi"}}]})
	_warnings(a.deployment({}), {"inventory": [_quota("limits.ephemeral-storage"), defaults]}) == set()
}

test_other_quotas_do_not_matter if _warnings(a.deployment({}), {"inventory": [_quota("requests.storage")]}) == set()
