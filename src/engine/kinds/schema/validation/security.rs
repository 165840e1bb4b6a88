//! The security contexts of pods and of containers.

use crate::engine::kinds::schema::field::{Field, unique};
use crate::model::Value;

const LARGEST_ID: i64 = i32::MAX as i64;

pub fn of_pod(context: Field) {
    shared(context);
    context.get("fsGroup").within(0, LARGEST_ID);
    for group in context.get("supplementalGroups").items() {
        group.within(0, LARGEST_ID);
    }
    let sysctls = context.get("sysctls");
    for sysctl in sysctls.items() {
        let name = sysctl.get("name").required();
        if name.str().contains(|c: char| c.is_uppercase() || c == ' ') {
            let text = format!("is {}, which is not a sysctl", name.quoted());
            name.invalid(text, "Write it in lower case, as net.core.somaxconn.");
        }
    }
    unique(sysctls.items().map(|sysctl| sysctl.get("name")));
}

pub fn of_container(context: Field) {
    shared(context);
    let escalation = context.get("allowPrivilegeEscalation");
    if *escalation.value != Value::Bool(false) {
        return;
    }
    let mut added = context.get("capabilities").get("add").items();
    if context.get("privileged").is_true() {
        escalation.invalid("is false in a privileged container", "Remove one of them.");
    } else if added.any(|capability| capability.str() == "CAP_SYS_ADMIN") {
        escalation.invalid("is false beside CAP_SYS_ADMIN", "Remove one of them.");
    }
}

fn shared(context: Field) {
    context.get("runAsUser").within(0, LARGEST_ID);
    context.get("runAsGroup").within(0, LARGEST_ID);
    for key in ["appArmorProfile", "seccompProfile"] {
        let Some(profile) = context.find(key) else {
            continue;
        };
        let file = profile.get("localhostProfile");
        match profile.get("type").required().str() {
            "Localhost" if !matches!(file.value, Value::String(_)) => drop(file.required()),
            "RuntimeDefault" | "Unconfined" => file.forbidden("unless the type is Localhost"),
            _ => {}
        }
    }
}
