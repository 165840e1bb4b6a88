//! Sets, and membership in any collection.

use super::answer::{Answer, OrUndefined};
use super::bounds::{lookup, measured, room_for_items, size};
use super::order::{are_equal, is_among};
use crate::model::value::Set;
use crate::model::{Fields, Value};

/// Says whether the member is new.
pub fn insert(set: &mut Set, member: &Value) -> Answer<bool> {
    room_for_items(set.len())?;
    Ok(set.insert(measured(member)?.clone()))
}

pub fn set_of<'a>(members: impl IntoIterator<Item = &'a Value>) -> Answer {
    let mut set = Set::new();
    for member in members {
        insert(&mut set, member)?;
    }
    Ok(set.into_value())
}

/// Whether a set has this member, or an object this key.
pub fn has(collection: &Value, key: &Value) -> Answer<bool> {
    Ok(!matches!(lookup(collection, key)?, Value::Undefined))
}

/// The members of `set` that `other` has, or those that it lacks.
fn filtered(set: &Value, other: &Value, is_wanted: bool) -> Answer {
    let mut kept = Set::new();
    for member in set.members() {
        if has(other, member)? == is_wanted {
            insert(&mut kept, member)?;
        }
    }
    Ok(kept.into_value())
}

pub fn difference(args: &[Value]) -> Answer {
    filtered(&args[0], &args[1], false)
}

pub fn and(args: &[Value]) -> Answer {
    if size(&args[0]) <= size(&args[1]) {
        filtered(&args[0], &args[1], true)
    } else {
        filtered(&args[1], &args[0], true)
    }
}

pub fn or(args: &[Value]) -> Answer {
    set_of(args.iter().flat_map(Fields::members))
}

/// The members of a set, which all have to be sets.
fn inner_sets(sets: &Value) -> Answer<impl Iterator<Item = &Value>> {
    for member in sets.members() {
        member.as_set().defined()?;
    }
    Ok(sets.members())
}

pub fn intersection(args: &[Value]) -> Answer {
    let mut sets = inner_sets(&args[0])?;
    let first = sets.next().cloned().unwrap_or_else(Value::new_set);
    sets.try_fold(first, |common, next| filtered(&common, next, true))
}

pub fn union(args: &[Value]) -> Answer {
    set_of(inner_sets(&args[0])?.flat_map(Fields::members))
}

pub fn cast(args: &[Value]) -> Answer {
    set_of(args[0].members())
}

/// `value in collection`.
pub fn is_member(args: &[Value]) -> Answer {
    let is_member = match &args[1] {
        Value::Set(_) => has(&args[1], &args[0])?,
        Value::Object(fields) => is_among(&args[0], fields.values())?,
        other => is_among(&args[0], other.items())?,
    };
    Ok(is_member.into())
}

/// `key, value in collection`. A set has no keys here, though it has in a loop.
pub fn is_entry(args: &[Value]) -> Answer {
    if matches!(args[2], Value::Set(_)) {
        return Ok(false.into());
    }
    Ok(are_equal(lookup(&args[2], &args[0])?, &args[1])?.into())
}
