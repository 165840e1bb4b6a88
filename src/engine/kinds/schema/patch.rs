//! Tells a patch, which holds only what it changes, from a whole object that lacks a field.

use std::path::Path;

use crate::model::{Fields, Value};

const DIRECTIVES: [&str; 4] = [
    "$patch",
    "$retainKeys",
    "$setElementOrder/",
    "$deleteFromPrimitiveList/",
];

pub fn is_patch(object: &Value, file: Option<&Path>) -> bool {
    file.is_some_and(is_named_as_patch) || has_directive(object) || is_unlabelled(object)
}

/// As `cpu-patch.yaml` or `patches/cpu.yaml`.
fn is_named_as_patch(file: &Path) -> bool {
    file.iter().rev().take(2).any(|name| {
        let name = name.to_string_lossy();
        let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
        words.any(|word| matches!(word, "patch" | "patches"))
    })
}

fn has_directive(value: &Value) -> bool {
    let mut entries = value.entries();
    value.items().iter().any(has_directive)
        || entries.any(|(key, inner)| is_directive(key) || has_directive(inner))
}

fn is_directive(key: &str) -> bool {
    DIRECTIVES.iter().any(|known| key.starts_with(known))
}

/// A whole workload has a selector and the labels that it selects. One with neither is a patch, or
/// a base to which Kustomize adds both.
fn is_unlabelled(object: &Value) -> bool {
    let spec = object.field("spec");
    object.field("apiVersion").str() == "apps/v1"
        && spec.is_object()
        && spec.field("selector").is_absent()
        && spec.at(&["template", "metadata", "labels"]).is_absent()
}
