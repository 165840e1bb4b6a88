//! The limits on what one call takes, builds and does.

use super::answer::{Answer, Stop, fatal};
use crate::model::limits::{BUILTIN_BYTES, BUILTIN_ITEMS, BUILTIN_STEPS, MIB, NESTING};
use crate::model::{Fields, Value};
use crate::rego::budget;

/// A policy may wrap the deepest manifest in something of its own.
const DEEPEST: usize = 2 * NESTING;

/// The number of a collection's own members.
pub fn size(collection: &Value) -> usize {
    match collection {
        Value::Array(items) => items.len(),
        Value::Set(members) => members.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    }
}

fn too_long() -> String {
    format!("longer than the limit of {} MiB", BUILTIN_BYTES / MIB)
}

fn too_many() -> String {
    format!("larger than the limit of {BUILTIN_ITEMS} items")
}

fn too_deep() -> String {
    format!("nested deeper than the limit of {DEEPEST} levels")
}

fn excessive_argument(excess: String) -> Stop {
    fatal(format!("its argument is {excess}"))
}

/// Call this before a string is built, or as it grows.
pub fn room_for_bytes(bytes: usize) -> Answer<()> {
    if bytes > BUILTIN_BYTES {
        return Err(fatal(format!("the result would be {}", too_long())));
    }
    budget::spend(1)?;
    Ok(budget::reserve(bytes)?)
}

/// Call this before a collection is built, or as it grows.
pub fn room_for_items(items: usize) -> Answer<()> {
    if items > BUILTIN_ITEMS {
        return Err(fatal(format!("the result would be {}", too_many())));
    }
    budget::spend(1)?;
    Ok(budget::reserve(items * size_of::<Value>())?)
}

/// Call this at each level of a recursion.
pub fn room_for_depth(depth: usize) -> Answer<()> {
    if depth > DEEPEST {
        return Err(excessive_argument(too_deep()));
    }
    Ok(budget::spend(1)?)
}

/// Call this before work that cannot be interrupted.
pub fn time_for_steps(steps: usize) -> Answer<()> {
    if steps > BUILTIN_STEPS {
        return Err(fatal(format!(
            "it would take more than the limit of {BUILTIN_STEPS} steps"
        )));
    }
    Ok(budget::spend(steps)?)
}

/// An array that is given up on once it is too long.
pub fn bounded_array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Answer {
    let mut all = Vec::new();
    for item in items {
        room_for_items(all.len() + 1)?;
        all.push(item.into());
    }
    Ok(all.into())
}

/// What a value holds at all its levels. Shared parts can make a small value stand for a vast one.
#[derive(Default)]
pub struct Extent {
    items: usize,
    bytes: usize,
}

impl Extent {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        self.items += size(value);
        self.bytes += value.str().len();
        match value {
            _ if self.items > BUILTIN_ITEMS => Err(too_many()),
            _ if self.bytes > BUILTIN_BYTES => Err(too_long()),
            _ if depth > DEEPEST => Err(too_deep()),
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(key, value)| [key, value])
                .try_for_each(|part| self.add(part, depth + 1)),
            Value::Array(_) | Value::Set(_) => value
                .members()
                .try_for_each(|member| self.add(member, depth + 1)),
            _ => Ok(()),
        }
    }
}

/// The error says how the value is too large to be written out.
pub fn measure(value: &Value) -> Result<Extent, String> {
    let mut extent = Extent::default();
    extent.add(value, 0)?;
    Ok(extent)
}

/// The value, if it is small enough to be walked without a look at the clock. regorus does that
/// when it compares, so every key that is looked up or inserted goes through here.
pub fn measured(value: &Value) -> Answer<&Value> {
    let extent = measure(value).map_err(excessive_argument)?;
    budget::spend(1 + extent.items + extent.bytes)?;
    Ok(value)
}

/// The member at this key, or undefined.
pub fn lookup<'a>(collection: &'a Value, key: &Value) -> Answer<&'a Value> {
    Ok(&collection[measured(key)?])
}
