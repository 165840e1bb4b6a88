package examples.who_may_tolerate_all_test

import data.examples.who_may_tolerate_all as rule
import data.moorline.lib

pod := {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent"}, "spec": {"tolerations": [{"operator": "Exists"}]}}

sent_by(groups) := {"request": {"userInfo": {"username": "deployer", "groups": groups}}}

test_others_are_denied if {
	results := rule.deny with input as pod with lib.fixture as sent_by(["developers"])
	{result.msg | some result in results} == {"Pod agent tolerates every taint, which deployer may not allow; ask the group platform"}
}

test_the_platform_team_passes if {
	rule.deny == set() with input as pod with lib.fixture as sent_by(["platform"])
}

test_a_file_passes if {
	rule.deny == set() with input as pod
}
