//! Picks fields out of a value. What is picked is shared with the original, and not copied.

use crate::model::value::{array, object};
use crate::model::{Fields, Value};

/// The named fields, or nothing if none is there.
pub fn pick(value: &Value, keys: &[&str]) -> Value {
    pick_where(value, |key| keys.contains(&key))
}

pub fn pick_where(value: &Value, wanted: impl Fn(&str) -> bool) -> Value {
    let Value::Object(fields) = value else {
        return Value::Undefined;
    };
    let mut picked = fields
        .iter()
        .filter(|(key, value)| wanted(key.str()) && !is_blank(value))
        .peekable();
    if picked.peek().is_none() {
        Value::Undefined
    } else {
        object(picked.map(|(key, value)| (key.clone(), value.clone())))
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_absent() || matches!(value, Value::Object(fields) if fields.is_empty())
}

/// The trimmed items, or nothing if none is left.
pub fn each(list: &Value, trim: impl Fn(&Value) -> Value) -> Value {
    let kept: Vec<Value> = list
        .items()
        .iter()
        .map(trim)
        .filter(|item| !item.is_absent())
        .collect();
    if kept.is_empty() {
        Value::Undefined
    } else {
        array(kept)
    }
}
