# What the Pod Security Standards hold against a pod, at any level and version.
#
# A fault has the `level` that starts to forbid it, a `path` from the object's root, a `key` that holds no index, and
# `what` is wrong. It may have the minor versions `since` and `until` which it counts. One that is `unset` is a setting
# that the pod leaves out. Its `edits` supply the setting, and are `certain` if nothing else could be meant.
package moorline.shared.standards

import data.moorline.lib
import data.moorline.shared.field
import data.moorline.shared.finding

newest := 37

# Takes a level and a minor version. Restricted includes baseline.
forbids(level, minor, fault) if {
	fault.level in {"baseline", level}
	object.get(fault, "since", 0) <= minor
	minor <= object.get(fault, "until", newest)
}

faults := union({_on_host, _privileges, _capabilities, _profiles, _selinux, _sysctls, _volumes, _users})

# ---- The node's namespaces, ports and network

_on_host contains _fault("baseline", _pod, [name], sprintf("sets %s", [name])) if {
	some name in ["hostNetwork", "hostPID", "hostIPC"]
	lib.pod[name] == true
}

_on_host contains object.union(fault, {"key": sprintf("%s hostPort %v", [holder.name, number])}) if {
	some holder in _containers
	some index, port in field.list(holder.value, "ports")
	number := _host_port(port)
	fault := _fault("baseline", holder, ["ports", index, "hostPort"], sprintf("takes the host port %v", [number]))
}

_on_host contains object.union(fault, {"since": 34}) if {
	some holder in _containers
	some handler in [["livenessProbe"], ["readinessProbe"], ["startupProbe"], ["lifecycle", "postStart"], ["lifecycle", "preStop"]]
	some action, settings in field.map(holder.value, handler)
	action in {"httpGet", "tcpSocket"}
	_is_set(settings.host)
	steps := array.concat(handler, [action, "host"])
	fault := _fault("baseline", holder, steps, sprintf("sets %s", [concat(".", steps)]))
}

# On the node's network, the API server makes a host port of each port of a Pod.
_host_port(port) := port.hostPort if {
	is_number(port.hostPort)
	port.hostPort != 0
} else := port.containerPort if {
	input.kind == "Pod"
	lib.pod.hostNetwork == true
}

# ---- Privileges

_privileges contains _setting("baseline", holder, ["privileged"], "is privileged") if {
	some holder in _containers
	holder.context.privileged == true
}

_privileges contains _setting("baseline", holder, ["windowsOptions", "hostProcess"], "is a Windows host process") if {
	some holder in _holders
	holder.context.windowsOptions.hostProcess == true
}

_privileges contains object.union(fault, versions) if {
	some holder in _containers
	_is_set(holder.context.procMount)
	holder.context.procMount != "Default"
	some level, versions in {"baseline": _unless_own_users, "restricted": {}}
	fault := _setting(level, holder, ["procMount"], sprintf("sets procMount to %s", [holder.context.procMount]))
}

_privileges contains object.union(fault, _on_linux(8)) if {
	some holder in _containers
	holder.context.allowPrivilegeEscalation == true
	fault := _setting("restricted", holder, ["allowPrivilegeEscalation"], "allows privilege escalation")
}

_privileges contains object.union(_unset(fault, finding.put(fault.path, false), certain), _on_linux(8)) if {
	some holder in _containers
	_omits(holder, ["allowPrivilegeEscalation"])
	fault := _setting("restricted", holder, ["allowPrivilegeEscalation"], "does not set allowPrivilegeEscalation to false")

	# The API server refuses that beside either of these.
	certain := [
		object.get(holder.context, "privileged", false) == true,
		"CAP_SYS_ADMIN" in field.list(holder.context, ["capabilities", "add"]),
	] == [false, false]
}

# ---- Capabilities

_default_capabilities := {
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
	"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}

_capabilities contains object.union_n([fault, _forbidden_from(name), {"key": concat(" ", [fault.key, name])}]) if {
	some holder in _containers
	some index, name in field.list(holder.context, ["capabilities", "add"])
	_is_set(name)
	name != "NET_BIND_SERVICE"
	fault := _setting("baseline", holder, ["capabilities", "add", index], sprintf("adds the capability %s", [name]))
}

_capabilities contains object.union(_unset(fault, finding.append(fault.path, "ALL"), true), _on_linux(22)) if {
	some holder in _containers
	dropped := field.whole(holder.context, ["capabilities", "drop"], [])
	not "ALL" in dropped
	not field.templated(dropped)
	fault := _setting("restricted", holder, ["capabilities", "drop"], "does not drop ALL capabilities")
}

_forbidden_from(capability) := object.union({"level": "restricted"}, _on_linux(22)) if {
	capability in _default_capabilities
} else := {}

# ---- AppArmor and seccomp

_app_armor := "container.apparmor.security.beta.kubernetes.io/"

_annotations := field.map(lib.template, ["metadata", "annotations"])

_profiles contains _annotation(key) if {
	some key, profile in _annotations
	startswith(key, _app_armor)
	_is_set(profile)
	not regex.match(`^(runtime/default$|localhost/)`, profile)
}

_profiles contains _setting("baseline", holder, ["appArmorProfile", "type"], "has no AppArmor profile") if {
	some holder in _holders
	_is_unconfined(holder.context.appArmorProfile.type)

	# The API server copies the annotation into the field, and once is enough.
	not _is_annotated_unconfined(holder)
}

_profiles contains object.union(_annotation(key), {"until": 18}) if {
	of_containers := {concat("", ["container.seccomp.security.alpha.kubernetes.io/", field.text(holder.value, "name")]) | some holder in _containers}
	some key in ({"seccomp.security.alpha.kubernetes.io/pod"} | of_containers)
	is_string(_annotations[key])
	not field.templated(_annotations[key])
	not regex.match(`^((runtime|docker)/default$|localhost/)`, _annotations[key])
}

_profiles contains object.union(fault, {"since": 19}) if {
	some holder in _holders
	_is_unconfined(holder.context.seccompProfile.type)
	fault := _setting("baseline", holder, ["seccompProfile", "type"], "has no seccomp profile")
}

_profiles contains object.union(_unset(fault, finding.put(fault.path, {"type": "RuntimeDefault"}), true), _on_linux(19)) if {
	_left_to_the_pod("seccompProfile")
	fault := _setting("restricted", _pod, ["seccompProfile"], "does not set a seccompProfile")
}

_is_unconfined(profile) if {
	_is_set(profile)
	not profile in {"RuntimeDefault", "Localhost"}
}

_is_annotated_unconfined(holder) if _annotations[concat("", [_app_armor, field.text(holder.value, "name")])] == "unconfined"

_annotation(key) := {
	"level": "baseline",
	"path": array.concat(lib.template_path, ["metadata", "annotations", key]),
	"key": key,
	"what": sprintf("the annotation %s is %q", [key, _annotations[key]]),
}

# ---- SELinux and sysctls

# Each with the version that first allows it.
_selinux_types := {"container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}

_safe_sysctls := {
	"kernel.shm_rmid_forced": 0,
	"net.ipv4.ip_local_port_range": 0,
	"net.ipv4.ip_unprivileged_port_start": 0,
	"net.ipv4.ping_group_range": 0,
	"net.ipv4.tcp_syncookies": 0,
	"net.ipv4.ip_local_reserved_ports": 27,
	"net.ipv4.tcp_fin_timeout": 29,
	"net.ipv4.tcp_keepalive_intvl": 29,
	"net.ipv4.tcp_keepalive_probes": 29,
	"net.ipv4.tcp_keepalive_time": 29,
	"net.ipv4.tcp_rmem": 32,
	"net.ipv4.tcp_wmem": 32,
	"net.ipv4.tcp_notsent_lowat": 37,
	"net.ipv4.tcp_slow_start_after_idle": 37,
}

_selinux contains object.union(fault, _until_allowed(allowed, value)) if {
	some holder in _holders
	some name, allowed in {"type": _selinux_types, "user": {}, "role": {}}
	value := holder.context.seLinuxOptions[name]
	_is_set(value)
	fault := _setting("baseline", holder, ["seLinuxOptions", name], sprintf("sets the SELinux %s %s", [name, value]))
}

_sysctls contains object.union_n([fault, _until_allowed(_safe_sysctls, name), {"key": concat(" ", ["sysctl", name])}]) if {
	some index, sysctl in field.list(_pod.context, "sysctls")
	name := sysctl.name
	_is_set(name)
	fault := _setting("baseline", _pod, ["sysctls", index, "name"], sprintf("sets the sysctl %s", [name]))
}

_until_allowed(allowed, name) := {"until": allowed[name] - 1} if {
	allowed[name]
} else := {}

# ---- Volumes

_safe_volumes := {"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret"}

_volumes contains object.union(fault, {"key": sprintf("volume %s %s", [name, source])}) if {
	some index, volume in field.list(lib.pod, "volumes")
	some source, settings in volume
	is_object(settings)
	not source in _safe_volumes
	level := object.get({"hostPath": "baseline"}, source, "restricted")
	name := field.text(volume, "name")
	fault := _fault(level, _pod, ["volumes", index, source], sprintf("has the %s volume %s", [source, name]))
}

# ---- Users

_users contains object.union(_setting("restricted", holder, ["runAsNonRoot"], "sets runAsNonRoot to false"), _unless_own_users) if {
	some holder in _holders
	holder.context.runAsNonRoot == false
}

_users contains object.union(_unset(fault, finding.put(fault.path, true), certain), _unless_own_users) if {
	_left_to_the_pod("runAsNonRoot")
	fault := _setting("restricted", _pod, ["runAsNonRoot"], "does not set runAsNonRoot to true")

	# Without a user id the image decides, and the kubelet would refuse one that runs as root.
	of_pod := field.whole(_pod.context, "runAsUser", 0)
	certain := [holder | some holder in _containers; field.whole(holder.context, "runAsUser", of_pod) == 0] == []
}

_users contains object.union_n([fault, {"since": 23}, _unless_own_users]) if {
	some holder in _holders
	holder.context.runAsUser == 0
	fault := _setting("restricted", holder, ["runAsUser"], "runs as user 0")
}

# ---- What the checks share

# The pod and each container can have a security context.
_pod := _holder("the pod", lib.pod_path, lib.pod)

_containers := [_holder(concat(" ", ["container", field.text(container, "name")]), path, container) | some path, container in lib.all_containers]

_holders := array.concat([_pod], _containers)

_holder(name, path, value) := {"name": name, "path": path, "value": value, "context": field.map(value, "securityContext")}

_fault(level, holder, steps, what) := {
	"level": level,
	"path": array.concat(holder.path, steps),
	"key": concat(" ", [holder.name, concat(".", [step | some step in steps; is_string(step)])]),
	"what": concat(" ", [holder.name, what]),
}

_setting(level, holder, steps, what) := _fault(level, holder, array.concat(["securityContext"], steps), what)

_unset(fault, edit, certain) := object.union(fault, {"unset": true, "edits": [edit], "certain": certain})

_omits(holder, path) if {
	field.whole(holder.context, path, null) == null
	not is_string(field.whole(holder.value, "securityContext", null))
}

# Neither the pod has the setting, nor all of its containers.
_left_to_the_pod(name) if {
	_omits(_pod, [name])
	some holder in _containers
	_omits(holder, [name])
}

_is_set(text) if {
	is_string(text)
	text != ""
	not field.templated(text)
}

# From 1.25, a Windows pod needs no setting that only Linux has.
_on_linux(since) := {"since": since, "until": 24} if {
	lib.pod.os.name == "windows"
} else := {"since": since}

# From 1.35, root is harmless in a pod with a user namespace of its own.
_unless_own_users := {"until": 34} if {
	lib.pod.hostUsers == false
} else := {}
