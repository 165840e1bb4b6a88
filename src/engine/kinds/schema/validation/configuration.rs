//! ConfigMaps, Secrets, quotas, limit ranges and priority classes.

use super::container::standard_resource;
use crate::engine::kinds::schema::fault::Cause;
use crate::engine::kinds::schema::field::{Field, alternatives};
use crate::engine::kinds::schema::formats::{DATA_KEY, QUALIFIED_NAME};
use crate::engine::kinds::schema::placeholder::is_placeholder;
use crate::model::limits::MIB;
use crate::model::text::did_you_mean;
use crate::model::{Fields, Quantity, Value};

const HIGHEST_PRIORITY: i64 = 1_000_000_000;

/// The names that a quota takes without a domain, apart from huge pages.
const QUOTA_RESOURCES: [&str; 20] = [
    "configmaps",
    "cpu",
    "ephemeral-storage",
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "memory",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
    "requests.storage",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
    "storage",
];

pub fn config_map(object: Field) {
    let data = object.get("data").has_keys(&DATA_KEY);
    for (key, value) in object.get("binaryData").has_keys(&DATA_KEY).entries() {
        if data.has(key) {
            value.invalid("is in data too", "Keep one of the two.");
        }
    }
    let entries = data.value.entries();
    if entries.map(|(_, value)| value.str().len()).sum::<usize>() > MIB {
        data.invalid("is larger than 1 MiB", "Split it, or use a volume.");
    }
}

pub fn secret(object: Field) {
    object.get("data").has_keys(&DATA_KEY);
    object.get("stringData").has_keys(&DATA_KEY);
    match object.get("type").str() {
        "kubernetes.io/basic-auth" => needs_key(object, &["username", "password"]),
        "kubernetes.io/dockercfg" => needs_key(object, &[".dockercfg"]),
        "kubernetes.io/dockerconfigjson" => needs_key(object, &[".dockerconfigjson"]),
        "kubernetes.io/ssh-auth" => needs_key(object, &["ssh-privatekey"]),
        "kubernetes.io/tls" => {
            needs_key(object, &["tls.crt"]);
            needs_key(object, &["tls.key"]);
        }
        "kubernetes.io/service-account-token" => {
            let annotations = object.get("metadata").get("annotations");
            annotations
                .get("kubernetes.io/service-account.name")
                .required();
        }
        _ => {}
    }
}

/// Any one of the keys will do, even with an empty value.
fn needs_key(secret: Field, keys: &[&str]) {
    let maps = ["data", "stringData"].map(|key| secret.get(key));
    let mut values = maps
        .iter()
        .flat_map(|map| keys.iter().map(|key| map.value.field(key)));
    if values.all(|value| *value == Value::Undefined)
        && !maps.iter().any(|map| map.is_placeholder())
    {
        let text = format!("needs the key {}", alternatives(keys));
        secret
            .get("type")
            .missing(text, "Add it to data or stringData.");
    }
}

pub fn quota(object: Field) {
    let spec = object.get("spec");
    for (name, amount) in spec.get("hard").has_keys(&QUALIFIED_NAME).entries() {
        amount.not_negative();
        let is_known = QUOTA_RESOURCES.contains(&name) || name.contains("hugepages-");
        if !is_known && !name.contains('/') && !is_placeholder(name) {
            let text = format!("is not a resource{}", did_you_mean(name, QUOTA_RESOURCES));
            let help = "Use a standard name, count/RESOURCE, or a name with a domain.";
            amount.report(Cause::Invalid, text, help);
        }
    }
    for expression in spec.get("scopeSelector").get("matchExpressions").items() {
        expression.get("scopeName").required();
        let values = expression.get("values");
        match expression.get("operator").required().str() {
            "In" | "NotIn" => drop(values.required()),
            "Exists" | "DoesNotExist" => values.forbidden("with Exists or DoesNotExist"),
            _ => {}
        }
    }
}

pub fn limit_range(object: Field) {
    for limit in object.get("spec").get("limits").items() {
        let kind = limit.get("type").required();
        if !kind.str().contains('/') {
            kind.one_of(&["Container", "PersistentVolumeClaim", "Pod"]);
        }
        if kind.str() == "Pod" {
            limit.get("default").forbidden("for the type Pod");
            limit.get("defaultRequest").forbidden("for the type Pod");
        }
        let ascending = ["min", "defaultRequest", "default", "max"];
        if matches!(kind.str(), "Container" | "Pod") {
            for (name, amount) in ascending.iter().flat_map(|key| limit.get(key).entries()) {
                if !name.contains('/') && !name.starts_with("hugepages-") {
                    standard_resource(name, amount);
                }
            }
        }
        for (position, lower) in ascending.iter().enumerate() {
            for upper in &ascending[position + 1..] {
                not_above(limit.get(lower), limit.get(upper), upper);
            }
        }
    }
}

fn not_above(lower: Field, upper: Field, upper_name: &str) {
    for (name, amount) in lower.entries() {
        let most = Quantity::from_value(upper.value.field(name));
        if most.is_some() && Quantity::from_value(amount.value) > most {
            amount.invalid(format!("is above {upper_name}"), "Lower it, or raise that.");
        }
    }
}

pub fn priority_class(object: Field) {
    let name = object.get("metadata").get("name");
    if matches!(
        name.str(),
        "system-cluster-critical" | "system-node-critical"
    ) {
        return;
    }
    if name.str().starts_with("system-") {
        name.invalid("starts with `system-`, which is reserved", "Rename it.");
    }
    object
        .get("value")
        .within(i32::MIN.into(), HIGHEST_PRIORITY);
}
