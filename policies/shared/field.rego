# Reads fields that may be missing, null or of the wrong type. `invalid-placement` reports the last.
package moorline.shared.field

list(holder, path) := value if {
	value := object.get(holder, path, null)
	is_array(value)
} else := []

map(holder, path) := value if {
	value := object.get(holder, path, null)
	is_object(value)
} else := {}

text(holder, path) := value if {
	value := object.get(holder, path, null)
	is_string(value)
} else := ""

whole(holder, path, fallback) := value if {
	value := object.get(holder, path, null)
	value != null
} else := fallback

# A placeholder that a later step fills in. No label, taint or quantity can hold these characters. JSON escapes < and >.
templated(value) if regex.match(`\$|\{\{|\{%|\\u003c[\w .-]+\\u003e|__[A-Z][A-Z0-9_]*__`, json.marshal(value))
