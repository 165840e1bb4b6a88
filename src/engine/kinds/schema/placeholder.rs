//! Text that a later step replaces, such as `${IMAGE}`, of which nothing can be said yet.

use crate::model::{Fields, Value};

/// No name, key or quantity can hold any of these marks.
pub fn is_placeholder(text: &str) -> bool {
    text.contains(['$', '{'])
        || is_between(text, "<", ">")
        || is_between(text, "__", "__")
        || is_between(text, "%", "%")
        || is_between(text, "@", "@")
        || text.split(['-', '.', '/', ':']).any(is_variable_name)
}

pub fn has_placeholder(value: &Value) -> bool {
    let mut entries = value.entries();
    is_placeholder(value.str())
        || value.items().iter().any(has_placeholder)
        || entries.any(|(key, inner)| is_placeholder(key) || has_placeholder(inner))
}

fn is_between(text: &str, open: &str, close: &str) -> bool {
    let rest = text.split_once(open);
    rest.is_some_and(|(_, rest)| rest.contains(close))
}

/// Such as `CLUSTER_NAME`, which `sed` is to replace.
fn is_variable_name(word: &str) -> bool {
    word.contains('_')
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word
            .bytes()
            .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// Also takes a bare `{name}`, which YAML reads as a map with one empty key.
pub fn stands_for_scalar(value: &Value) -> bool {
    let mut entries = value.entries();
    match (entries.next(), entries.next()) {
        (Some((_, only)), None) => only.is_absent(),
        _ => is_placeholder(value.str()),
    }
}
