//! Looking into lists and maps, and building the results of macros.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::cel::compare::{order, partial_order};
use crate::cel::stop::{Answer, Stop, error, no_overload, unsupported};
use crate::cel::value::Val;
use crate::rego::budget;

/// For each element of a macro's range: its first variable, and the value of the body.
type Results = Vec<(Val, Val)>;

/// The server's sort is stable up to this length, and no further.
const STABLE_SORT_ITEMS: usize = 12;

pub fn is_index(key: &Val) -> bool {
    matches!(
        key,
        Val::Bool(_) | Val::Double(_) | Val::Int(_) | Val::String(_) | Val::Uint(_)
    )
}

/// A scalar has no members, so `has(x.f)` is false for it. For a list it is an error.
pub fn index<'a>(operand: &'a Val, key: &Val) -> Answer<Option<&'a Val>> {
    if !is_index(key) {
        return Err(error(format!("a {} cannot be an index", key.type_name())));
    }
    match operand {
        Val::Map(map) => Ok(map.get(key)),
        Val::List(list) => {
            let index = key.whole().and_then(|whole| i64::try_from(whole).ok());
            let Some(index) = index else {
                let kind = key.type_name();
                return Err(error(format!("unsupported index type '{kind}' in list")));
            };
            let index = usize::try_from(index);
            Ok(index.ok().and_then(|index| list.items.get(index)))
        }
        _ => Ok(None),
    }
}

pub fn missing(operand: &Val, key: &Val) -> Stop {
    let key = match (key, key.whole()) {
        (Val::String(name), _) => name.to_string(),
        (_, Some(number)) => number.to_string(),
        (other, None) => format!("a {}", other.type_name()),
    };
    match operand {
        Val::List(_) => error(format!("index out of bounds: {key}")),
        _ => error(format!("no such key: {key}")),
    }
}

/// The values of a macro's one or two variables. A map goes by sorted keys, which is one of the
/// orders that the server may take.
pub fn elements(range: &Val, variables: usize) -> Answer<Box<dyn Iterator<Item = [Val; 2]> + '_>> {
    match range {
        Val::List(list) if variables == 1 => Ok(Box::new(
            list.items.iter().map(|it| [it.clone(), Val::Null]),
        )),
        Val::List(list) => {
            let items = (0..).zip(&list.items);
            Ok(Box::new(
                items.map(|(index, it)| [Val::Int(index), it.clone()]),
            ))
        }
        Val::Map(map) => {
            let entries = map.entries.iter();
            Ok(Box::new(entries.map(|(key, it)| [key.into(), it.clone()])))
        }
        other => Err(error(format!(
            "a macro cannot range over a {}",
            other.type_name()
        ))),
    }
}

pub fn exactly_one(results: &Results) -> Answer<Val> {
    let mut count = 0;
    for (_, holds) in results {
        count += usize::from(holds.bool()?);
    }
    Ok(Val::Bool(count == 1))
}

pub fn map_of(results: Results) -> Answer<Val> {
    let entries = results
        .into_iter()
        .map(|(key, value)| Ok((key.to_key()?, value)));
    entries.collect::<Answer<_>>().map(Val::map)
}

pub fn merged(results: &Results) -> Answer<Val> {
    let mut entries = BTreeMap::new();
    for (_, part) in results {
        let Val::Map(part) = part else {
            return Err(no_overload());
        };
        budget::spend(part.entries.len())?;
        for (key, value) in &part.entries {
            if entries.insert(key.clone(), value.clone()).is_some() {
                return Err(error("insert failed: a key already exists"));
            }
        }
    }
    Ok(Val::map(entries))
}

pub fn sorted_by_keys(mut results: Results) -> Answer<Val> {
    for (_, key) in &results {
        budget::spend(key.length() * STABLE_SORT_ITEMS)?;
        if key.type_name() != results[0].1.type_name() {
            return Err(error("list elements must have the same type"));
        }
        if matches!(key, Val::Double(number) if number.is_nan()) {
            return Err(unsupported("the place of NaN in a sorted list"));
        }
        order(key, key)?;
    }
    results.sort_by(|left, right| partial_order(&left.1, &right.1).unwrap_or(Ordering::Equal));
    if results.len() > STABLE_SORT_ITEMS && results.windows(2).any(is_visible_tie) {
        return Err(unsupported(
            "the order of items with equal keys in a long list",
        ));
    }
    Ok(Val::list(results.into_iter().map(|(item, _)| item)))
}

fn is_visible_tie(pair: &[(Val, Val)]) -> bool {
    let items = partial_order(&pair[0].0, &pair[1].0);
    let keys = partial_order(&pair[0].1, &pair[1].1);
    keys == Some(Ordering::Equal) && items != keys
}
