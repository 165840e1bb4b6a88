//! What placement and the built-in rules read of any object's metadata.

use super::fields::{each, each_field, keep_if, pick};
use crate::model::Value;

/// The prefixes of the annotations that placement and the built-in rules read.
const ANNOTATIONS: [&str; 11] = [
    "moorline/",
    "helm.sh/hook",
    "meta.helm.sh/",
    "scheduler.alpha.kubernetes.io/",
    "openshift.io/node-selector",
    "openshift.io/sa.scc.uid-range",
    "kubernetes.io/config.source",
    "pv.kubernetes.io/bind-completed",
    "storageclass.kubernetes.io/is-default-class",
    "volume.beta.kubernetes.io/storage-class",
    "volume.kubernetes.io/selected-node",
];
const METADATA_FIELDS: [&str; 5] = [
    "name",
    "generateName",
    "namespace",
    "labels",
    "deletionTimestamp",
];

pub fn metadata(whole: &Value) -> Value {
    each_field(whole, |key, field| match key {
        "annotations" => each_field(field, annotation),
        "ownerReferences" => each(field, owner),
        _ => keep_if(METADATA_FIELDS.contains(&key), field),
    })
}

fn annotation(key: &str, value: &Value) -> Value {
    keep_if(ANNOTATIONS.iter().any(|kept| key.starts_with(kept)), value)
}

fn owner(whole: &Value) -> Value {
    pick(whole, &["apiVersion", "kind", "name", "controller"])
}
