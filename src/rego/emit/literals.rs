//! The constants that are written out. Any other is fetched from a table.

use crate::model::Value;
use crate::rego::builtins::is_float;

const LONGEST_STRING: usize = 200;
pub const MOST_ITEMS: usize = 3;

/// The literal for a scalar, if it has one that is short and that regorus reads back unchanged.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some("null".to_owned()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(_) if is_float(value) => None,
        Value::Number(number) => number.as_i64().map(|whole| whole.to_string()),
        Value::String(text) if is_plain(text) => serde_json::to_string(&**text).ok(),
        _ => None,
    }
}

/// The literal for a scalar or for a short array of them.
pub fn literal(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) if items.len() <= MOST_ITEMS => {
            let items: Vec<_> = items.iter().map(scalar).collect::<Option<_>>()?;
            Some(format!("[{}]", items.join(", ")))
        }
        _ => scalar(value),
    }
}

fn is_plain(text: &str) -> bool {
    text.len() <= LONGEST_STRING && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
