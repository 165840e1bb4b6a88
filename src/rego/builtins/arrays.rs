//! Arrays, and what counts or tests the members of any collection.

use super::answer::{Answer, integer};
use super::bounds::{bounded_array, room_for_items, size};
use crate::model::{Fields, Value};

pub fn count(args: &[Value]) -> Answer {
    Ok(match &args[0] {
        Value::String(text) => text.chars().count().into(),
        collection => size(collection).into(),
    })
}

/// What a pattern such as `[a, b]` or `{"a": a}` asks first.
pub fn has_size(args: &[Value]) -> Answer {
    Ok((Value::from(size(&args[0])) == args[1]).into())
}

pub fn all(args: &[Value]) -> Answer {
    Ok(args[0].members().all(Fields::is_true).into())
}

pub fn any(args: &[Value]) -> Answer {
    Ok(args[0].members().any(Fields::is_true).into())
}

pub fn cast(args: &[Value]) -> Answer {
    bounded_array(args[0].members().cloned())
}

pub fn concat(args: &[Value]) -> Answer {
    room_for_items(size(&args[0]) + size(&args[1]))?;
    Ok([args[0].items(), args[1].items()].concat().into())
}

pub fn reverse(args: &[Value]) -> Answer {
    bounded_array(args[0].items().iter().rev().cloned())
}

pub fn flatten(args: &[Value]) -> Answer {
    let parts = args[0].items().iter().flat_map(|item| match item {
        Value::Array(inner) => inner.as_slice(),
        other => std::slice::from_ref(other),
    });
    bounded_array(parts.cloned())
}

pub fn slice(args: &[Value]) -> Answer {
    let items = args[0].items();
    let end = integer(&args[2])?.clamp(0, items.len() as i64);
    let start = integer(&args[1])?.clamp(0, end);
    bounded_array(items[start as usize..end as usize].iter().cloned())
}
