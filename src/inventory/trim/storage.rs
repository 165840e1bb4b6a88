//! What the volume filters read of claims, volumes and classes. The rest may hold credentials.

use super::fields::pick;
use crate::model::value::{object, with_field};
use crate::model::{Fields, Value};

const CLAIM_FIELDS: [&str; 6] = [
    "accessModes",
    "resources",
    "selector",
    "storageClassName",
    "volumeMode",
    "volumeName",
];
const VOLUME_FIELDS: [&str; 5] = [
    "accessModes",
    "capacity",
    "nodeAffinity",
    "storageClassName",
    "volumeMode",
];

pub fn claim(whole: &Value) -> Value {
    object([
        ("spec", pick(whole.field("spec"), &CLAIM_FIELDS)),
        ("status", pick(whole.field("status"), &["phase"])),
    ])
}

pub fn claim_template(whole: &Value) -> Value {
    object([
        ("metadata", pick(whole.field("metadata"), &["name"])),
        ("spec", pick(whole.field("spec"), &CLAIM_FIELDS)),
    ])
}

pub fn volume(whole: &Value) -> Value {
    let spec = whole.field("spec");
    let claim = pick(spec.field("claimRef"), &["namespace", "name"]);
    let csi = pick(spec.field("csi"), &["driver", "volumeHandle"]);
    let kept = with_field(&pick(spec, &VOLUME_FIELDS), &["claimRef"], claim);
    object([
        ("spec", with_field(&kept, &["csi"], csi)),
        ("status", pick(whole.field("status"), &["phase"])),
    ])
}

pub fn class(whole: &Value) -> Value {
    pick(
        whole,
        &["provisioner", "volumeBindingMode", "allowedTopologies"],
    )
}
