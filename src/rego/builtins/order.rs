//! OPA's order of values. Unlike regorus's own, a comparison here stops at the time limit.

use std::cmp::Ordering;
use std::sync::Arc;

use super::answer::{Answer, OrUndefined};
use super::bounds::{room_for_depth, room_for_items, size};
use crate::model::value::array;
use crate::model::{Fields, Value};
use crate::rego::budget;

pub fn compare(left: &Value, right: &Value) -> Answer<Ordering> {
    compare_at(left, right, 0)
}

fn compare_at(left: &Value, right: &Value, depth: usize) -> Answer<Ordering> {
    room_for_depth(depth)?;
    match (left, right) {
        (Value::Array(a), Value::Array(b)) if !Arc::ptr_eq(a, b) => {
            compare_each(a.iter(), b.iter(), depth)
        }
        (Value::Set(a), Value::Set(b)) if !Arc::ptr_eq(a, b) => {
            compare_each(a.iter_sorted(), b.iter_sorted(), depth)
        }
        (Value::Object(a), Value::Object(b)) if !Arc::ptr_eq(a, b) => compare_each(
            a.iter_sorted().flat_map(<[_; 2]>::from),
            b.iter_sorted().flat_map(<[_; 2]>::from),
            depth,
        ),
        (Value::String(a), Value::String(b)) => {
            budget::spend(a.len().min(b.len()))?;
            Ok(a.cmp(b))
        }
        // regorus puts sets first.
        (Value::Object(_), Value::Set(_)) => Ok(Ordering::Less),
        (Value::Set(_), Value::Object(_)) => Ok(Ordering::Greater),
        _ => Ok(left.cmp(right)),
    }
}

fn compare_each<'a>(
    mut left: impl Iterator<Item = &'a Value>,
    mut right: impl Iterator<Item = &'a Value>,
    depth: usize,
) -> Answer<Ordering> {
    loop {
        let order = match (left.next(), right.next()) {
            (Some(a), Some(b)) => compare_at(a, b, depth + 1)?,
            (a, b) => return Ok(a.is_some().cmp(&b.is_some())),
        };
        if order.is_ne() {
            return Ok(order);
        }
    }
}

pub fn are_equal(left: &Value, right: &Value) -> Answer<bool> {
    budget::spend(1)?;
    Ok(size(left) == size(right) && compare(left, right)?.is_eq())
}

pub fn is_among<'a>(wanted: &Value, all: impl IntoIterator<Item = &'a Value>) -> Answer<bool> {
    for next in all {
        if are_equal(wanted, next)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn sorted(collection: &Value) -> Answer<Vec<&Value>> {
    room_for_items(size(collection))?;
    let mut members: Vec<_> = collection.members().collect();
    merge_sort(&mut members, &mut Vec::new())?;
    Ok(members)
}

/// The standard library's sort cannot be stopped by an error.
fn merge_sort<'a>(values: &mut [&'a Value], first_half: &mut Vec<&'a Value>) -> Answer<()> {
    if values.len() < 2 {
        return Ok(());
    }
    let middle = values.len() / 2;
    merge_sort(&mut values[..middle], first_half)?;
    merge_sort(&mut values[middle..], first_half)?;
    if compare(values[middle - 1], values[middle])?.is_le() {
        return Ok(());
    }
    first_half.clear();
    first_half.extend(&values[..middle]);
    let mut second = middle;
    let mut merged = 0;
    for first in first_half {
        while second < values.len() && compare(values[second], first)?.is_lt() {
            values[merged] = values[second];
            second += 1;
            merged += 1;
        }
        values[merged] = first;
        merged += 1;
    }
    Ok(())
}

pub fn sort(args: &[Value]) -> Answer {
    Ok(array(sorted(&args[0])?.into_iter().cloned()))
}

pub fn max(args: &[Value]) -> Answer {
    extreme(&args[0], Ordering::Greater)
}

pub fn min(args: &[Value]) -> Answer {
    extreme(&args[0], Ordering::Less)
}

fn extreme(collection: &Value, direction: Ordering) -> Answer {
    let mut members = collection.members();
    let mut best = members.next().defined()?;
    for next in members {
        if compare(next, best)? == direction {
            best = next;
        }
    }
    Ok(best.clone())
}

pub fn equal(args: &[Value]) -> Answer {
    Ok(are_equal(&args[0], &args[1])?.into())
}

pub fn not_equal(args: &[Value]) -> Answer {
    Ok((!are_equal(&args[0], &args[1])?).into())
}

pub fn less(args: &[Value]) -> Answer {
    Ok(compare(&args[0], &args[1])?.is_lt().into())
}

pub fn at_most(args: &[Value]) -> Answer {
    Ok(compare(&args[0], &args[1])?.is_le().into())
}

pub fn greater(args: &[Value]) -> Answer {
    Ok(compare(&args[0], &args[1])?.is_gt().into())
}

pub fn at_least(args: &[Value]) -> Answer {
    Ok(compare(&args[0], &args[1])?.is_ge().into())
}
