# METADATA
# title: What every policy can ask about pods, nodes and the cluster
package moorline.lib

# Tests replace this to supply an inventory, parameters, a request or a configuration.
fixture := null

template_path := moorline.template_path(fixture, input)

template := moorline.template(fixture, input)

pod_path := array.concat(template_path, ["spec"])

pod := template.spec

template_of(workload) := moorline.template(fixture, workload)

containers[array.concat(pod_path, [group, index])] := container if {
	some group in ["initContainers", "containers"]
	is_array(pod[group])
	some index, container in pod[group]
	is_object(container)
}

default tolerations := []

tolerations := pod.tolerations if is_array(pod.tolerations)

tolerates(taint) if moorline.stay(fixture, tolerations, taint)

stay(given, taint) := moorline.stay(fixture, given, taint)

covers(toleration, other) if moorline.covers(toleration, other)

selector_matches(selector, labels) if moorline.selector_matches(selector, labels)

resources := moorline.resources(fixture, input)

quantity(text) := moorline.quantity(text)

format_quantity(resource, amount) := moorline.format_quantity(resource, amount)
