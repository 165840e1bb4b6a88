//! Kubernetes' list library, the sets library and the list extensions.

use std::cmp::Ordering::{self, Greater, Less};

use super::collections::sorted_by_keys;
use super::operators::add;
use super::overload::Row;
use crate::cel::compare::{contains, equal, partial_order};
use crate::cel::cost::Cost::{BuildsList, Deep, Pairs};
use crate::cel::stop::{Answer, error, no_overload, unsupported};
use crate::cel::value::Val;
use crate::rego::budget;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(".isSorted(list(T)) -> bool for int uint double bool duration timestamp string bytes",
        Deep, is_sorted),
    Row(".min(list(T)) -> T for int uint double bool duration timestamp string bytes",
        Deep, |args| extreme(args, Greater)),
    Row(".max(list(T)) -> T for int uint double bool duration timestamp string bytes",
        Deep, |args| extreme(args, Less)),
    Row(".sum(list(int)) -> int", Deep, |args| sum(args, Val::Int(0))),
    Row(".sum(list(uint)) -> uint", Deep, |args| sum(args, Val::Uint(0))),
    Row(".sum(list(double)) -> double", Deep, |args| sum(args, Val::Double(0.0))),
    Row(".sum(list(duration)) -> duration", Deep, |args| sum(args, Val::Duration(0))),
    Row(".indexOf(list(A), A) -> int", Deep, |args| position(args, 0..args[0].length())),
    Row(".lastIndexOf(list(A), A) -> int", Deep,
        |args| position(args, (0..args[0].length()).rev())),
    Row("sets.contains(list(A), list(A)) -> bool", Pairs(1),
        |args| includes(&args[0], &args[1]).map(Val::Bool)),
    Row("sets.equivalent(list(A), list(A)) -> bool", Pairs(2),
        |args| Ok(Val::Bool(includes(&args[0], &args[1])? && includes(&args[1], &args[0])?))),
    Row("sets.intersects(list(A), list(A)) -> bool", Pairs(1), intersects),
    Row("lists.range(int) -> list(int)", BuildsList, range),
    Row(".slice(list(A), int, int) -> list(A)", BuildsList, slice),
    Row(".reverse(list(A)) -> list(A)", BuildsList,
        |args| Ok(Val::list(args[0].items()?.iter().rev().cloned()))),
    Row(".flatten(list(list(A))) -> list(A)", BuildsList, |args| flatten(&args[0], 1)),
    Row(".flatten(list(dyn), int) -> list(dyn)", BuildsList,
        |args| flatten(&args[0], args[1].int()?)),
    Row(".distinct(list(A)) -> list(A)", Pairs(3), distinct),
    Row(".sort(list(T)) -> list(T) for int uint double bool duration timestamp string bytes",
        Pairs(3), sort),
];

/// The server passes over two items that cannot be compared with each other, but not over one that
/// cannot be compared with anything.
fn require_comparable(item: &Val) -> Answer<()> {
    budget::spend(item.length())?;
    match item {
        Val::Double(_) => Ok(()),
        _ => partial_order(item, item).map(drop).ok_or_else(no_overload),
    }
}

fn is_sorted(args: &[Val]) -> Answer<Val> {
    for pair in args[0].items()?.windows(2) {
        require_comparable(&pair[1])?;
        if partial_order(&pair[0], &pair[1]) == Some(Greater) {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

fn extreme(args: &[Val], gives_way: Ordering) -> Answer<Val> {
    let items = args[0].items()?.iter();
    items.clone().try_for_each(require_comparable)?;
    let best = items.reduce(|best, next| match partial_order(best, next) {
        Some(order) if order == gives_way => next,
        _ => best,
    });
    best.cloned()
        .ok_or_else(|| error("min or max called on empty list"))
}

fn sum(args: &[Val], zero: Val) -> Answer<Val> {
    args[0]
        .items()?
        .iter()
        .try_fold(zero, |total, item| match item {
            _ if item.type_name() == total.type_name() => add(&total, item),
            Val::Timestamp(_) => Err(unsupported("a sum of durations and timestamps")),
            _ => Err(no_overload()),
        })
}

fn position(args: &[Val], places: impl Iterator<Item = usize>) -> Answer<Val> {
    let items = args[0].items()?;
    for place in places {
        if equal(&items[place], &args[1])? {
            return Ok(Val::Int(place as i64));
        }
    }
    Ok(Val::Int(-1))
}

fn includes(whole: &Val, part: &Val) -> Answer<bool> {
    for item in part.items()? {
        if !contains(whole.items()?, item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn intersects(args: &[Val]) -> Answer<Val> {
    for item in args[0].items()? {
        if contains(args[1].items()?, item)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn range(args: &[Val]) -> Answer<Val> {
    let count = usize::try_from(args[0].int()?);
    let count = count.map_err(|_| unsupported("a range of negative length"))?;
    budget::reserve(count.saturating_mul(size_of::<Val>()))?;
    Ok(Val::list(0..count as i64))
}

fn slice(args: &[Val]) -> Answer<Val> {
    let items = match (
        usize::try_from(args[1].int()?),
        usize::try_from(args[2].int()?),
    ) {
        (Ok(start), Ok(end)) => args[0].items()?.get(start..end),
        _ => None,
    };
    let items = items.ok_or_else(|| error("cannot slice: out of range"))?;
    Ok(Val::list(items.iter().cloned()))
}

fn flatten(list: &Val, levels: i64) -> Answer<Val> {
    if levels < 0 {
        return Err(error("level must be non-negative"));
    }
    let mut flat = Vec::new();
    append_flat(&mut flat, list.items()?, levels)?;
    Ok(Val::list(flat))
}

fn append_flat(flat: &mut Vec<Val>, items: &[Val], levels: i64) -> Answer<()> {
    for item in items {
        budget::spend(16)?;
        match item {
            Val::List(inner) if levels > 0 => append_flat(flat, &inner.items, levels - 1)?,
            _ => flat.push(item.clone()),
        }
    }
    Ok(())
}

fn distinct(args: &[Val]) -> Answer<Val> {
    let mut kept = Vec::new();
    for item in args[0].items()? {
        if !contains(&kept, item)? {
            kept.push(item.clone());
        }
    }
    Ok(Val::list(kept))
}

fn sort(args: &[Val]) -> Answer<Val> {
    let items = args[0].items()?.iter();
    sorted_by_keys(items.map(|item| (item.clone(), item.clone())).collect())
}
