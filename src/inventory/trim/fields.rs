//! Picks fields out of a value. What loses nothing is shared with the original, and not copied, so
//! an object from a snapshot costs little to trim again.

use std::sync::Arc;

use crate::model::value::{array, object};
use crate::model::{Fields, Value};

/// The named fields, or nothing if none is there.
pub fn pick(value: &Value, keys: &[&str]) -> Value {
    each_field(value, |key, field| keep_if(keys.contains(&key), field))
}

/// A field that is null or `{}` is never worth keeping.
pub fn keep_if(is_wanted: bool, field: &Value) -> Value {
    let is_blank = field.is_absent() || matches!(field, Value::Object(inner) if inner.is_empty());
    if is_wanted && !is_blank {
        field.clone()
    } else {
        Value::Undefined
    }
}

/// The trimmed fields, or nothing if none is left.
pub fn each_field(value: &Value, trim: impl Fn(&str, &Value) -> Value) -> Value {
    let Value::Object(fields) = value else {
        return Value::Undefined;
    };
    let trimmed = fields.iter().map(|(key, field)| trim(key.str(), field));
    let trimmed: Vec<Value> = trimmed.collect();
    if trimmed.iter().all(Value::is_absent) {
        Value::Undefined
    } else if fields.values().zip(&trimmed).all(is_untouched) {
        value.clone()
    } else {
        object(fields.keys().cloned().zip(trimmed))
    }
}

/// The trimmed items, or nothing if none is left.
pub fn each(list: &Value, trim: impl Fn(&Value) -> Value) -> Value {
    let items = list.items();
    let mut kept: Vec<Value> = items.iter().map(trim).collect();
    kept.retain(|item| !item.is_absent());
    if kept.is_empty() {
        Value::Undefined
    } else if kept.len() == items.len() && items.iter().zip(&kept).all(is_untouched) {
        list.clone()
    } else {
        array(kept)
    }
}

fn is_untouched((whole, trimmed): (&Value, &Value)) -> bool {
    match (whole, trimmed) {
        (Value::Object(whole), Value::Object(trimmed)) => Arc::ptr_eq(whole, trimmed),
        (Value::Array(whole), Value::Array(trimmed)) => Arc::ptr_eq(whole, trimmed),
        (_, Value::Undefined) => false,
        _ => whole == trimmed,
    }
}
