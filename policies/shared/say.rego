# Wording that rules share.
package moorline.shared.say

import data.moorline.lib
import data.moorline.shared.field

# A message: the object's kind and name, and then what `format` says of the object.
sentence(format, values) := concat(" ", [lib.kind_and_name, sprintf(format, values)])

# What the workload is for, with the evidence.
role := sprintf("is %s %s (%s)", [_article, lib.role.name, lib.role.evidence])

_article := "an" if {
	startswith(lib.role.name, "a")
} else := "a"

# What becomes of an object whose pods admission refuses.
refused := "will be refused" if {
	input.kind == "Pod"
} else := "will get no pods"

# What becomes of an object whose pods no node takes.
pending := "will stay Pending" if {
	input.kind == "Pod"
} else := "will leave its pods Pending"

# In the syntax of `kubectl taint`.
taint(given) := concat("", [
	concat("=", [part | some part in [field.text(given, "key"), field.text(given, "value")]; part != ""]),
	concat("", [concat("", [":", effect]) | effect := field.text(given, "effect"); effect != ""]),
])

toleration(given) := "every taint" if {
	taint(given) == ""
} else := sprintf("every %s taint", [given.effect]) if {
	field.text(given, "key") == ""
} else := taint(given)

labels(given) := concat(", ", [sprintf("%v=%v", [key, value]) | some key, value in given])

several(1, noun) := concat(" ", ["1", noun])

several(amount, noun) := sprintf("%v %ss", [amount, noun]) if amount != 1

# A few of many, so that a message stays readable on a large cluster.
few(items, glue) := concat(glue, items) if {
	count(items) <= 3
} else := sprintf("%s%sand %v more", [concat(glue, array.slice(items, 0, 3)), glue, count(items) - 3])

name(thing) := sprintf("%v/%v", [thing.kind, field.whole(thing, ["metadata", "name"], "(unnamed)")])

namespace_and_name(thing) := sprintf("%v/%v", [
	field.whole(thing, ["metadata", "namespace"], "default"),
	field.whole(thing, ["metadata", "name"], "(unnamed)"),
])

path(steps) := concat(".", [step | some step in steps; is_string(step)])

# The titles of these platforms.
titles(platforms) := concat(" and ", [each.title | some each in platforms]) if platforms != []
