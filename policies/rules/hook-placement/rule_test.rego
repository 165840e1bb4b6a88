package moorline.rules.hook_placement_test

import data.moorline.lib
import data.moorline.rules.hook_placement as rule
import data.moorline.shared.samples_test as a

_warnings(subject, fixture) := results if results := rule.warn with input as subject with lib.fixture as fixture

_placed := object.union(a.tolerating(["tools"]), {"nodeSelector": {"pool": "tools"}})

_member(kind, name, pod) := a.with_metadata(a.workload(kind, pod), {"name": name, "labels": {"app.kubernetes.io/instance": "shop"}})

_hook(pod) := a.with_metadata(_member("Job", "migrate", pod), {"annotations": {"helm.sh/hook": "pre-upgrade"}})

_release := [_member("Deployment", "web", _placed), _member("DaemonSet", "agent", {}), _hook({})]

test_what_the_release_shares if a.each(_warnings(_hook({}), {"inventory": _release}), "key") == {"tolerations", "nodeSelector"}

test_a_hook_that_follows if _warnings(_hook(_placed), {"inventory": _release}) == set()

test_only_what_all_share_counts if _warnings(_hook({}), {"inventory": array.concat(_release, [_member("StatefulSet", "db", {})])}) == set()

test_other_jobs_and_other_releases if {
	_warnings(_member("Job", "once", {}), {"inventory": _release}) == set()
	_warnings(a.with_metadata(_hook({}), {"labels": {"app.kubernetes.io/instance": "other"}}), {"inventory": _release}) == set()
}

_skips(subject, fixture) := reasons if reasons := rule.skip with input as subject with lib.fixture as fixture

test_a_patch_is_skipped_where_it_would_be_reported if {
	subject := _hook({})
	fixture := {"inventory": _release}
	_skips(a.as_patch(subject), fixture) == {"Job team/migrate is taken for a patch: it has no selector, labels or image"}
	rule.warn == set() with input as a.as_patch(subject) with lib.fixture as fixture
	_skips(subject, fixture) == set()
	_skips(a.as_patch(_hook(_placed)), fixture) == set()
}
