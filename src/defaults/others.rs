//! The defaults of the commonest kinds that make no pods.

use data_encoding::BASE64;
use serde_json::{Value as Json, json};

use super::tree::{at, fill, fill_at, items, push, remove, set, text};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// For a kind that has no defaults, and is only decoded.
pub fn nothing(_: &mut Json) {}

pub fn namespace(namespace: &mut Json) {
    let labels = json!({"kubernetes.io/metadata.name": namespace["metadata"]["name"]});
    fill(
        namespace,
        json!({"metadata": {"labels": labels}, "spec": {}}),
    );
    set(namespace, "status", json!({"phase": "Active"}));
    for spec in at(namespace, "spec") {
        if !items(&spec["finalizers"]).contains(&json!("kubernetes")) {
            push(spec, "finalizers", json!("kubernetes"));
        }
    }
}

pub fn secret(secret: &mut Json) {
    fill(secret, json!({"type": "Opaque"}));
    let Json::Object(plain) = secret["stringData"].clone() else {
        return;
    };
    remove(secret, "stringData");
    fill(secret, json!({"data": {}}));
    for data in at(secret, "data") {
        for (key, value) in &plain {
            set(data, key, BASE64.encode(text(value).as_bytes()));
        }
    }
}

pub fn claim(claim: &mut Json) {
    fill(claim, json!({"spec": {"volumeMode": "Filesystem"}}));
    set(claim, "status", json!({"phase": "Pending"}));
    for metadata in at(claim, "metadata") {
        let protection = json!("kubernetes.io/pvc-protection");
        if !items(&metadata["finalizers"]).contains(&protection) {
            push(metadata, "finalizers", protection);
        }
    }
}

pub fn role_binding(binding: &mut Json) {
    for reference in at(binding, "roleRef") {
        fill_group(reference);
    }
    for subject in at(binding, "subjects") {
        if subject["kind"] == "ServiceAccount" {
            remove(subject, "apiGroup");
        } else {
            fill_group(subject);
        }
    }
}

fn fill_group(reference: &mut Json) {
    if text(&reference["apiGroup"]).is_empty() {
        set(reference, "apiGroup", RBAC_GROUP);
    }
}

pub fn network_policy(policy: &mut Json) {
    let types = match policy["spec"]["egress"] {
        Json::Null => json!(["Ingress"]),
        _ => json!(["Ingress", "Egress"]),
    };
    let spec = json!({"podSelector": {}, "policyTypes": types});
    fill(policy, json!({"spec": spec}));
    for ports in ["spec.ingress.ports", "spec.egress.ports"] {
        fill_at(policy, ports, json!({"protocol": "TCP"}));
    }
}

pub fn ingress(ingress: &mut Json) {
    set(ingress, "status", json!({"loadBalancer": {}}));
}
