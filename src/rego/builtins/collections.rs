//! Arrays, sets, objects and graphs.

use std::cmp::Ordering;

use super::strings::limited;
use super::{
    Answer, OrUndefined, Stop, borrowed, integer, items_in, measured, room_for_items, size,
    time_for_pairs,
};
use crate::model::value::{Object, Set, array, object, set};
use crate::model::{Fields, Value};

/// OPA puts objects before sets, and regorus after them.
pub fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Object(_), Value::Set(_)) => Ordering::Less,
        (Value::Set(_), Value::Object(_)) => Ordering::Greater,
        _ => left.cmp(right),
    }
}

pub fn sorted(collection: &Value) -> Vec<&Value> {
    let mut members: Vec<_> = collection.members().collect();
    members.sort_by(|left, right| compare(left, right));
    members
}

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
        _ => collection
            .items()
            .iter()
            .enumerate()
            .map(|(index, item)| (index.into(), item))
            .collect(),
    }
}

pub fn count(args: &[Value]) -> Answer {
    Ok(args[0]
        .text()
        .map_or_else(|| size(&args[0]), |text| text.chars().count())
        .into())
}

pub fn is_member(args: &[Value]) -> Answer {
    Ok(match &args[1] {
        Value::Set(members) => members.contains(&args[0]),
        Value::Object(fields) => fields.values().any(|value| *value == args[0]),
        other => other.items().contains(&args[0]),
    }
    .into())
}

/// `key, value in collection`. A set has no keys here, though it has in a loop.
pub fn is_entry(args: &[Value]) -> Answer {
    Ok((args[2].as_set().is_err() && args[2][&args[0]] == args[1]).into())
}

pub fn both(args: &[Value]) -> Answer {
    Ok(args[0]
        .as_set()
        .defined()?
        .intersection(args[1].as_set().defined()?)
        .into_value())
}

pub fn flatten(args: &[Value]) -> Answer {
    let parts = args[0].items().iter().flat_map(|item| match item {
        Value::Array(inner) => inner.as_slice(),
        other => std::slice::from_ref(other),
    });
    limited(parts.cloned())
}

pub fn slice(args: &[Value]) -> Answer {
    let items = args[0].items();
    let end = integer(&args[2])?.clamp(0, items.len() as i64);
    Ok(
        items[integer(&args[1])?.clamp(0, end) as usize..end as usize]
            .to_vec()
            .into(),
    )
}

pub fn get(args: &[Value]) -> Answer {
    let found = match &args[1] {
        Value::Array(path) => path.iter().fold(&args[0], |value, key| &value[key]),
        key => &args[0][key],
    };
    Ok(if matches!(found, Value::Undefined) {
        &args[2]
    } else {
        found
    }
    .clone())
}

/// A part of a data file. Its keys are all strings, and a number finds the one that spells it.
pub fn stored(args: &[Value]) -> Answer {
    let step = |value: &Value, key: &Value| match (&value[key], key) {
        (Value::Undefined, Value::Number(_)) if value.is_object() => {
            value.field(&key.spelling()).clone()
        }
        (found, _) => found.clone(),
    };
    Ok(args[1]
        .items()
        .iter()
        .fold(args[0].clone(), |value, key| step(&value, key)))
}

pub fn select(args: &[Value], keep: bool) -> Answer {
    let keys = if let Value::Array(keys) = &args[1] {
        set(keys.iter().cloned())
    } else {
        args[1].clone()
    };
    let is_listed = |key: &Value| !matches!(keys[key], Value::Undefined);
    let kept = args[0]
        .as_object()
        .defined()?
        .iter()
        .filter(|(key, _)| is_listed(key) == keep);
    Ok(object(
        kept.map(|(key, value)| (key.clone(), value.clone())),
    ))
}

pub fn subset(args: &[Value]) -> Answer {
    fn holds(whole: &Value, part: &Value) -> Option<bool> {
        Some(match (whole, part) {
            (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, value)| {
                let is_alike = std::mem::discriminant(&whole[key]) == std::mem::discriminant(value);
                whole[key] == *value || (is_alike && holds(&whole[key], value) == Some(true))
            }),
            (Value::Set(all), Value::Set(some)) => some.is_subset(all),
            (Value::Array(all), Value::Set(some)) => {
                // As in OPA, a repeated item counts each time.
                !all.is_empty()
                    && all.iter().filter(|item| some.contains(item)).count() >= some.len()
            }
            (Value::Array(all), Value::Array(run)) => {
                run.is_empty()
                    || all
                        .as_slice()
                        .windows(run.len())
                        .any(|window| window == run.as_slice())
            }
            _ => return None,
        })
    }
    if let Value::Array(all) = &args[0] {
        time_for_pairs(all.len(), size(&args[1]))?;
    }
    holds(&args[0], measured(&args[1])?)
        .map(Value::from)
        .defined()
}

pub fn union(objects: &[Value]) -> Answer {
    fn add(all: &mut Object, more: &Object) {
        for (key, value) in more.iter() {
            match (all.get_mut(key), value) {
                (Some(Value::Object(old)), Value::Object(new)) => {
                    add(std::sync::Arc::make_mut(old), new)
                }
                _ => _ = all.insert(key.clone(), value.clone()),
            }
        }
    }
    let mut all = Object::new();
    for next in objects {
        let next = if all.is_empty() {
            next
        } else {
            measured(next)?
        };
        add(&mut all, next.as_object().defined()?);
    }
    Ok(all.into_value())
}

/// One operation at a time, since each copy can double the document.
pub fn patch(args: &[Value]) -> Answer {
    let operations = measured(&args[1])?.items();
    operations
        .iter()
        .try_fold(args[0].clone(), |document, operation| {
            time_for_pairs(items_in(&document)?, operations.len())?;
            borrowed("json.patch", &[document, array([operation.clone()])])
        })
}

/// `json.filter` and `json.remove`.
pub fn select_paths(args: &[Value], keep: bool) -> Answer {
    fn select(value: &Value, paths: &[&[Value]], keep: bool) -> Option<Value> {
        if paths.iter().any(|path| path.is_empty()) || paths.is_empty() {
            return (paths.is_empty() != keep).then(|| value.clone());
        }
        let kept = entries(value).into_iter().filter_map(|(key, child)| {
            let spelt = if value.as_array().is_ok() {
                key.spelling().into()
            } else {
                key.clone()
            };
            let below: Vec<_> = paths
                .iter()
                .filter(|path| path[0] == spelt)
                .map(|path| &path[1..])
                .collect();
            Some((key, select(child, &below, keep)?))
        });
        Some(match value {
            Value::Object(_) => object(kept),
            Value::Array(_) => array(kept.map(|(_, item)| item)),
            Value::Set(_) => kept.map(|(_, member)| member).collect::<Set>().into_value(),
            scalar => scalar.clone(),
        })
    }
    let paths = args[1].members().map(|path| match path {
        Value::String(text) if text.is_empty() => Ok(Vec::new()),
        Value::String(text) => {
            let keys = text.trim_start_matches('/').split('/');
            Ok(keys
                .map(|key| key.replace("~1", "/").replace("~0", "~").into())
                .collect())
        }
        Value::Array(keys) => Ok(keys.to_vec()),
        _ => Err(Stop::Undefined),
    });
    let paths = paths.collect::<Answer<Vec<Vec<Value>>>>()?;
    let paths: Vec<_> = paths
        .iter()
        .map(Vec::as_slice)
        .filter(|path| !path.is_empty())
        .collect();
    time_for_pairs(items_in(&args[0])?, paths.len())?;
    Ok(select(&args[0], &paths, keep).unwrap_or_else(Value::new_object))
}

pub fn walk(args: &[Value]) -> Answer {
    fn visit(
        value: &Value,
        path: &mut Vec<Value>,
        all: &mut Vec<Value>,
        keys: &mut usize,
    ) -> Answer<()> {
        // The paths of a deep document are most of what is built.
        *keys += path.len();
        room_for_items(*keys / 8)?;
        all.push(array([path.clone().into(), value.clone()]));
        entries(value).into_iter().try_for_each(|(key, child)| {
            path.push(key);
            visit(child, path, all, keys).map(|()| _ = path.pop())
        })
    }
    let mut all = Vec::new();
    visit(measured(&args[0])?, &mut Vec::new(), &mut all, &mut 0).map(|()| all.into())
}

pub fn reachable(args: &[Value]) -> Answer {
    let (mut seen, mut pending) = (Set::new(), args[1].members().collect::<Vec<_>>());
    while let Some(node) = pending.pop() {
        if !matches!(args[0][node], Value::Undefined) && seen.insert(node.clone()) {
            pending.extend(args[0][node].members());
        }
    }
    Ok(seen.into_value())
}

pub fn reachable_paths(args: &[Value]) -> Answer {
    let (graph, mut paths, mut built) = (&args[0], Set::new(), 0);
    let is_known = |node: &Value| !matches!(graph[node], Value::Undefined);
    let mut pending: Vec<_> = args[1]
        .members()
        .filter(|root| is_known(root))
        .map(|root| vec![root])
        .collect();
    while let Some(path) = pending.pop() {
        let edges = &graph[path[path.len() - 1]];
        built += path.len() * (size(edges) + 1);
        room_for_items(built)?;
        // As in OPA, the first step may lead back to the root.
        let onward = edges
            .members()
            .filter(|next| is_known(next) && (path.len() == 1 || !path.contains(next)));
        let before = pending.len();
        pending.extend(onward.map(|next| [&path[..], &[next]].concat()));
        if pending.len() == before || pending.len() - before < edges.members().count() {
            paths.insert(array(path.into_iter().cloned()));
        }
    }
    Ok(paths.into_value())
}
