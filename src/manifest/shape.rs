//! Tells manifests from other YAML, and refuses a manifest that no rule would be chosen for
//! because its type is missing or misspelt.

use std::sync::LazyLock;

use crate::model::kinds::{self, Kind};
use crate::model::text::shorten;
use crate::model::{Fields, Value};

const LONGEST_KIND: usize = 80;

static KNOWN_KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| kinds::known().collect());

/// Whether a document was meant as a manifest, even a broken one. One of the two type fields is
/// not enough: Chart.yaml has an `apiVersion`, and the files of some CI systems have a `kind`.
pub(super) fn is_meant_as_manifest(document: &Value) -> bool {
    match (
        document.field("apiVersion").text(),
        document.field("kind").text(),
    ) {
        (Some(_), Some(_)) => true,
        (None, None) => document.items().iter().any(is_meant_as_manifest),
        // Cloud APIs answer with kinds such as `compute#diskList`.
        (None, Some(kind)) if kind.contains(['#', '/', '.', ':']) => false,
        _ => document.field("metadata").is_object() || !document.field("items").items().is_empty(),
    }
}

/// The error is the key at fault, which is empty for the whole value, and what is wrong with it.
pub(super) fn check(value: &Value) -> Result<(), (&'static str, String)> {
    if matches!(value, Value::Array(_)) {
        let message =
            "a bare list is not a manifest; use `kind: List` with `items`, or one document each";
        return Err(("", message.into()));
    }
    if value.field("kind").is_absent() && value.field("apiVersion").is_absent() {
        let message = "not a Kubernetes manifest: it has no `apiVersion` and no `kind`";
        return Err(("", message.into()));
    }
    for key in ["kind", "apiVersion"] {
        match value.field(key) {
            Value::String(text) if !text.is_empty() => {}
            Value::Undefined => return Err((key, format!("the manifest has no `{key}`"))),
            _ => return Err((key, format!("`{key}` must be a string that is not empty"))),
        }
    }
    if let Some(message) = misspelt_kind(value) {
        return Err(("kind", message));
    }
    let metadata = value.field("metadata");
    if !metadata.is_absent() && !metadata.is_object() {
        return Err(("metadata", "`metadata` must be a mapping".into()));
    }
    Ok(())
}

/// No rule would run for `kind: deployment`, so it would pass here and be refused by the cluster.
fn misspelt_kind(object: &Value) -> Option<String> {
    let kind = object.field("kind").str();
    if !kind.is_ascii() {
        let kind = shorten(kind, LONGEST_KIND);
        return Some(format!(
            "the kind `{kind}` has a character that is not ASCII"
        ));
    }
    let group = kinds::group_of(object);
    let trimmed = kind.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let meant = KNOWN_KINDS
        .iter()
        .find(|known| known.name.eq_ignore_ascii_case(trimmed) && known.is(&known.name, group))?;
    if meant.name == kind {
        return None;
    }
    let kind = shorten(kind, LONGEST_KIND);
    Some(format!("there is no kind `{kind}`; write `{}`", meant.name))
}
