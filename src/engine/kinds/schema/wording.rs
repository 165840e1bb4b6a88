//! How results name their object and their field.

use crate::engine::raw::RawResult;
use crate::model::{FieldPath, Fields, Severity, Step, Value};

/// A result whose message is the object's kind and name, and then `predicate`.
pub fn result(object: &Value, severity: Severity, predicate: &str, key: String) -> RawResult {
    RawResult::new(
        severity,
        format!("{} {predicate}", kind_and_name(object)),
        key,
    )
}

/// As `lib.kind_and_name` has it.
fn kind_and_name(object: &Value) -> String {
    let kind = object.field("kind").str();
    let name = object.at(&["metadata", "name"]).spelling();
    let prefix = object.at(&["metadata", "generateName"]).spelling();
    match (name.is_empty(), prefix.is_empty()) {
        (false, _) => format!("{kind} {name}"),
        (true, false) => format!("{kind} {prefix}*"),
        (true, true) => format!("An unnamed {kind}"),
    }
}

/// The path with each item's name in place of its index, so that a fingerprint survives a new item
/// before it.
pub fn stable_key(object: &Value, path: &FieldPath) -> String {
    let mut value = object;
    let mut key = String::new();
    for step in &path.0 {
        match step {
            Step::Key(name) => {
                value = value.field(name);
                key += &format!(".{name}");
            }
            Step::Index(index) => {
                value = value.items().get(*index).unwrap_or(&Value::Undefined);
                key += &format!("[{}]", value.field("name").str());
            }
        }
    }
    key
}
