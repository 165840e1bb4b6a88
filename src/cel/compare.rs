//! Equality and order. Numbers of different types compare by their values.

use std::cmp::Ordering;

use super::stop::{Answer, Stop, error, no_overload, unsupported};
use super::value::{List, Map, Val};
use crate::rego::budget;

pub fn equal(left: &Val, right: &Val) -> Answer<bool> {
    budget::spend(1 + left.length().min(right.length()))?;
    match (left, right) {
        (Val::Unknown(what), _) | (_, Val::Unknown(what)) => Err(Stop::Unknown(what)),
        (Val::Null, other) | (other, Val::Null) => Ok(matches!(other, Val::Null)),
        (Val::List(left), Val::List(right)) => equal_lists(left, right),
        (Val::Map(left), Val::Map(right)) => equal_maps(left, right),
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => equal(left, right),
        (Val::Optional(None), Val::Optional(None)) => Ok(true),
        (Val::Type(left), Val::Type(right)) => Ok(left == right),
        (Val::Opaque(left), _) if left.type_name() == right.type_name() => left.equals(right),
        // On the server this is an error in some places, and true or false in others.
        (Val::Opaque(left), _) => Err(unsupported(&format!(
            "whether a {} equals a {}",
            left.type_name(),
            right.type_name()
        ))),
        _ => Ok(partial_order(left, right) == Some(Ordering::Equal)),
    }
}

fn equal_lists(left: &List, right: &List) -> Answer<bool> {
    if left.items.len() != right.items.len() {
        return Ok(false);
    }
    for (item, other) in left.items.iter().zip(&right.items) {
        let is_matched = equal(item, other)? || left.is_unordered && contains(&left.items, other)?;
        if !is_matched {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps(left: &Map, right: &Map) -> Answer<bool> {
    if left.entries.len() != right.entries.len() {
        return Ok(false);
    }
    for (key, value) in &left.entries {
        match right.get(&key.into()) {
            Some(other) if equal(value, other)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

pub fn contains(items: &[Val], wanted: &Val) -> Answer<bool> {
    for item in items {
        if equal(wanted, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn order(left: &Val, right: &Val) -> Answer<Ordering> {
    partial_order(left, right).ok_or_else(|| match (as_double(left), as_double(right)) {
        (Some(_), Some(_)) => error("NaN values cannot be ordered"),
        _ => no_overload(),
    })
}

pub fn partial_order(left: &Val, right: &Val) -> Option<Ordering> {
    match (left, right) {
        (Val::Bool(left), Val::Bool(right)) => Some(left.cmp(right)),
        (Val::String(left), Val::String(right)) => Some(left.cmp(right)),
        (Val::Bytes(left), Val::Bytes(right)) => Some(left.cmp(right)),
        (Val::Duration(left), Val::Duration(right)) => Some(left.cmp(right)),
        (Val::Timestamp(left), Val::Timestamp(right)) => {
            Some(left.nanoseconds.cmp(&right.nanoseconds))
        }
        (Val::Int(_) | Val::Uint(_), Val::Int(_) | Val::Uint(_)) => {
            Some(left.whole().cmp(&right.whole()))
        }
        _ => as_double(left)?.partial_cmp(&as_double(right)?),
    }
}

pub fn as_double(number: &Val) -> Option<f64> {
    match *number {
        Val::Int(number) => Some(number as f64),
        Val::Uint(number) => Some(number as f64),
        Val::Double(number) => Some(number),
        _ => None,
    }
}
