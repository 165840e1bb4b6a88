//! Where a Secret keeps its values.

use super::{Fields, Value};

/// The fields that map keys to values.
pub const VALUE_FIELDS: [&str; 2] = ["data", "stringData"];

/// Where `kubectl apply` keeps a copy of the object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn is_secret(object: &Value) -> bool {
    object.field("kind").str() == "Secret"
}

/// The annotations in which kubectl, kapp and their like keep a copy of a Secret, values included.
pub fn stored_copies(secret: &Value) -> impl Iterator<Item = (&str, &str)> {
    let annotations = secret.at(&["metadata", "annotations"]).entries();
    annotations
        .map(|(key, text)| (key, text.str()))
        .filter(|(key, text)| *key == LAST_APPLIED || holds_values(text))
}

fn holds_values(text: &str) -> bool {
    VALUE_FIELDS
        .iter()
        .any(|field| text.contains(&format!("\"{field}\"")))
}
