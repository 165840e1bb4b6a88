# Builds every finding. Rules give paths, those of their edits too, from a base such as the pod spec.
package moorline.shared.finding

import data.moorline.lib

in_pod(result) := under(lib.pod_path, result)

at_root(result) := under([], result)

# Leaves out a fix or choices if there are none.
under(base, result) := {key: value |
	some key, value in object.union(result, {
		"path": array.concat(base, result.path),
		"fix": _edits(base, object.get(result, "fix", [])),
		"choices": [{"title": choice.title, "fix": _edits(base, choice.fix)} | some choice in result.choices],
	})
	value != []
}

_edits(base, edits) := [object.union(edit, {"path": array.concat(base, edit.path)}) | some edit in edits]

put(path, value) := {"op": "set", "path": path, "value": value}

append(path, value) := {"op": "append", "path": path, "value": value}

remove(path) := {"op": "remove", "path": path}

rename(path, name) := {"op": "rename", "path": path, "value": name}

only_if(true, items) := items

only_if(false, _) := []
