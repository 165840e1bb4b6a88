//! `object.*`, and the builtins that pick parts of a document by their paths.

use std::sync::Arc;

use super::answer::{Answer, OrUndefined, Stop};
use super::borrowed::borrowed;
use super::bounds::{lookup, measured, room_for_depth, room_for_items, size};
use super::order::are_equal;
use super::sets::{has, set_of};
use crate::model::value::{Object, array};
use crate::model::{Fields, Value};

/// Each key with its value. A set's members are their own keys.
pub fn entries(collection: &Value) -> Vec<(Value, &Value)> {
    match collection {
        Value::Object(fields) => fields
            .iter_sorted()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        Value::Set(members) => members
            .iter_sorted()
            .map(|member| (member.clone(), member))
            .collect(),
        _ => (0usize..)
            .map(Value::from)
            .zip(collection.items())
            .collect(),
    }
}

fn insert(object: &mut Object, key: &Value, value: &Value) -> Answer<()> {
    room_for_items(object.len())?;
    object.insert(measured(key)?.clone(), value.clone());
    Ok(())
}

/// The value at a path of keys.
pub fn at(args: &[Value]) -> Answer {
    args[1].items().iter().try_fold(&args[0], lookup).cloned()
}

pub fn get(args: &[Value]) -> Answer {
    let found = match &args[1] {
        Value::Array(_) => at(args)?,
        key => lookup(&args[0], key)?.clone(),
    };
    Ok(match found {
        Value::Undefined => args[2].clone(),
        found => found,
    })
}

/// A part of a data file. Its keys are all strings, and a number finds the one that spells it.
pub fn stored(args: &[Value]) -> Answer {
    let mut value = &args[0];
    for key in args[1].items() {
        value = match (lookup(value, key)?, key) {
            (Value::Undefined, Value::Number(_)) => value.field(&key.spelling()),
            (found, _) => found,
        };
    }
    Ok(value.clone())
}

pub fn keys(args: &[Value]) -> Answer {
    set_of(args[0].as_object().defined()?.iter().map(|(key, _)| key))
}

pub fn filter(args: &[Value]) -> Answer {
    select_keys(&args[0], &args[1], true)
}

pub fn remove(args: &[Value]) -> Answer {
    select_keys(&args[0], &args[1], false)
}

fn select_keys(object: &Value, keys: &Value, keeps_listed: bool) -> Answer {
    let keys = match keys {
        Value::Array(_) => set_of(keys.items())?,
        _ => keys.clone(),
    };
    let mut kept = Object::new();
    for (key, value) in object.as_object().defined()?.iter() {
        if has(&keys, key)? == keeps_listed {
            insert(&mut kept, key, value)?;
        }
    }
    Ok(kept.into_value())
}

pub fn subset(args: &[Value]) -> Answer {
    Ok(includes(&args[0], measured(&args[1])?)?.into())
}

fn includes(whole: &Value, part: &Value) -> Answer<bool> {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => includes_fields(whole, fields),
        (Value::Set(_), Value::Set(_)) => Ok(count_among(part, whole)? == size(part)),
        // As in OPA, a repeated item counts each time.
        (Value::Array(all), Value::Set(_)) => {
            Ok(!all.is_empty() && count_among(whole, part)? >= size(part))
        }
        (Value::Array(_), Value::Array(_)) => includes_run(whole.items(), part.items()),
        _ => Err(Stop::Undefined),
    }
}

fn includes_fields(whole: &Value, fields: &Object) -> Answer<bool> {
    for (key, part) in fields.iter() {
        let own = lookup(whole, key)?;
        let is_included = match (own, part) {
            (Value::Object(_), Value::Object(_))
            | (Value::Set(_), Value::Set(_))
            | (Value::Array(_), Value::Array(_)) => includes(own, part)?,
            _ => are_equal(own, part)?,
        };
        if !is_included {
            return Ok(false);
        }
    }
    Ok(true)
}

fn count_among(candidates: &Value, set: &Value) -> Answer<usize> {
    let each = candidates.members().map(|next| has(set, next));
    each.map(|found| found.map(usize::from)).sum()
}

fn includes_run(all: &[Value], run: &[Value]) -> Answer<bool> {
    if run.is_empty() {
        return Ok(true);
    }
    'windows: for window in all.windows(run.len()) {
        for (own, wanted) in window.iter().zip(run) {
            if !are_equal(own, wanted)? {
                continue 'windows;
            }
        }
        return Ok(true);
    }
    Ok(false)
}

pub fn union(objects: &[Value]) -> Answer {
    let mut all = Object::new();
    for next in objects {
        merge(&mut all, next.as_object().defined()?, 0)?;
    }
    Ok(all.into_value())
}

pub fn union_n(args: &[Value]) -> Answer {
    union(args[0].items())
}

fn merge(all: &mut Object, more: &Object, depth: usize) -> Answer<()> {
    room_for_depth(depth)?;
    for (key, value) in more.iter() {
        match (all.get_mut(measured(key)?), value) {
            (Some(Value::Object(old)), Value::Object(new)) => {
                room_for_items(old.len())?;
                merge(Arc::make_mut(old), new, depth + 1)?;
            }
            _ => insert(all, key, value)?,
        }
    }
    Ok(())
}

/// One operation at a time, since each copy can double the document.
pub fn patch(args: &[Value]) -> Answer {
    let mut document = args[0].clone();
    for operation in args[1].items() {
        document = borrowed("json.patch", &[document, array([operation.clone()])])?;
    }
    Ok(document)
}

pub fn filter_paths(args: &[Value]) -> Answer {
    select_paths(&args[0], &args[1], true)
}

pub fn remove_paths(args: &[Value]) -> Answer {
    select_paths(&args[0], &args[1], false)
}

fn select_paths(document: &Value, paths: &Value, keeps_listed: bool) -> Answer {
    let paths: Vec<_> = paths.members().map(path_keys).collect::<Answer<_>>()?;
    let paths: Vec<_> = paths
        .iter()
        .map(Value::items)
        .filter(|path| !path.is_empty())
        .collect();
    let selected = select(measured(document)?, &paths, keeps_listed)?;
    Ok(selected.unwrap_or_else(Value::new_object))
}

/// A path is an array of keys, or a JSON pointer.
fn path_keys(path: &Value) -> Answer {
    let pointer = match measured(path)? {
        Value::Array(_) => return Ok(path.clone()),
        Value::String(text) if text.is_empty() => return Ok(Value::new_array()),
        other => other.text().defined()?.trim_start_matches('/'),
    };
    room_for_items(pointer.matches('/').count())?;
    let keys = pointer.split('/');
    Ok(array(
        keys.map(|key| key.replace("~1", "/").replace("~0", "~")),
    ))
}

/// What is left of a value, given the rest of each path that leads to it.
fn select(value: &Value, paths: &[&[Value]], keeps_listed: bool) -> Answer<Option<Value>> {
    let is_listed = paths.iter().any(|path| path.is_empty());
    if is_listed || paths.is_empty() {
        return Ok((is_listed == keeps_listed).then(|| value.clone()));
    }
    let mut kept = Vec::new();
    for (key, child) in entries(value) {
        let below = match value {
            Value::Array(_) => paths_below(paths, &key.spelling().into())?,
            _ => paths_below(paths, &key)?,
        };
        kept.extend(select(child, &below, keeps_listed)?.map(|child| (key, child)));
    }
    Ok(Some(match value {
        Value::Object(_) => Object::from_iter(kept).into_value(),
        Value::Array(_) => array(kept.into_iter().map(|(_, item)| item)),
        Value::Set(_) => set_of(kept.iter().map(|(_, member)| member))?,
        scalar => scalar.clone(),
    }))
}

fn paths_below<'a>(paths: &[&'a [Value]], key: &Value) -> Answer<Vec<&'a [Value]>> {
    let mut below = Vec::new();
    for path in paths {
        if are_equal(&path[0], key)? {
            below.push(&path[1..]);
        }
    }
    Ok(below)
}
