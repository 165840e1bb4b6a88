# METADATA
# title: Only the platform team tolerates every taint
# description: There is a request only at admission, so this rule is silent in check and audit.
# custom:
#   id: who-may-tolerate-all
#   kinds: [Workload]
#   params:
#     group: platform
package examples.who_may_tolerate_all

import data.moorline.lib

deny contains result if {
	user := lib.request.userInfo
	not lib.param("group") in object.get(user, "groups", [])

	some index, toleration in lib.tolerations
	toleration.operator == "Exists"
	object.get(toleration, "key", "") == ""

	result := {
		"msg": sprintf("%s tolerates every taint, which %s may not allow; ask the group %s", [lib.kind_and_name, user.username, lib.param("group")]),
		"path": array.concat(lib.pod_path, ["tolerations", index]),
		# Without a key, the message would make each user's update a new finding.
		"key": "blanket toleration",
	}
}
