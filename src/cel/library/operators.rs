//! Arithmetic, comparison and membership. Integers fail where they would overflow.

use std::cmp::Ordering;

use super::overload::{Row, UNIT};
use super::time::timestamp;
use crate::cel::compare::{contains, equal, order};
use crate::cel::cost::Cost::{Each, Members, Shorter};
use crate::cel::stop::{Answer, Stop, error, no_overload, unsupported};
use crate::cel::value::Val;
use crate::rego::budget;

/// A row of one of `<`, `<=`, `>` and `>=`.
macro_rules! ordering {
    ($name:literal, $operands:literal, $holds:path) => {
        Row(concat!($name, $operands), Shorter, |args| {
            Ok($holds(order(&args[0], &args[1])?).into())
        })
    };
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("!_(bool) -> bool", UNIT, |args| Ok(Val::Bool(!args[0].bool()?))),
    Row("-_(T) -> T for double int", UNIT, negate),
    Row("_==_(A, A) -> bool", Shorter, |args| equal(&args[0], &args[1]).map(Val::Bool)),
    Row("_!=_(A, A) -> bool", Shorter, |args| Ok(Val::Bool(!equal(&args[0], &args[1])?))),
    Row("_+_(T, T) -> T for bytes string", Each, |args| add(&args[0], &args[1])),
    Row("_+_(T, T) -> T for double duration int uint", UNIT, |args| add(&args[0], &args[1])),
    Row("_+_(duration, timestamp) -> timestamp", UNIT, |args| add(&args[1], &args[0])),
    Row("_+_(timestamp, duration) -> timestamp", UNIT, |args| add(&args[0], &args[1])),
    Row("_+_(list(A), list(A)) -> list(A)", UNIT, concatenate),
    Row("_-_(T, T) -> T for double duration int uint", UNIT, subtract),
    Row("_-_(timestamp, duration) -> timestamp", UNIT, subtract),
    Row("_-_(timestamp, timestamp) -> duration", UNIT, subtract),
    Row("_*_(T, T) -> T for double int uint", UNIT, multiply),
    Row("_/_(T, T) -> T for double int uint", UNIT, divide),
    Row("_%_(T, T) -> T for int uint", UNIT, remainder),
    ordering!("_<_", "(T, T) -> bool for bool bytes duration string timestamp", Ordering::is_lt),
    ordering!("_<_", "(int, T) -> bool for double int uint", Ordering::is_lt),
    ordering!("_<_", "(uint, T) -> bool for double int uint", Ordering::is_lt),
    ordering!("_<_", "(double, T) -> bool for double int uint", Ordering::is_lt),
    ordering!("_<=_", "(T, T) -> bool for bool bytes duration string timestamp", Ordering::is_le),
    ordering!("_<=_", "(int, T) -> bool for double int uint", Ordering::is_le),
    ordering!("_<=_", "(uint, T) -> bool for double int uint", Ordering::is_le),
    ordering!("_<=_", "(double, T) -> bool for double int uint", Ordering::is_le),
    ordering!("_>_", "(T, T) -> bool for bool bytes duration string timestamp", Ordering::is_gt),
    ordering!("_>_", "(int, T) -> bool for double int uint", Ordering::is_gt),
    ordering!("_>_", "(uint, T) -> bool for double int uint", Ordering::is_gt),
    ordering!("_>_", "(double, T) -> bool for double int uint", Ordering::is_gt),
    ordering!("_>=_", "(T, T) -> bool for bool bytes duration string timestamp", Ordering::is_ge),
    ordering!("_>=_", "(int, T) -> bool for double int uint", Ordering::is_ge),
    ordering!("_>=_", "(uint, T) -> bool for double int uint", Ordering::is_ge),
    ordering!("_>=_", "(double, T) -> bool for double int uint", Ordering::is_ge),
    Row("@in(A, list(A)) -> bool", Members, is_in),
    Row("@in(A, map(A, B)) -> bool", UNIT, is_in),
    Row("size .size(T) -> int for bytes string", UNIT, size),
    Row("size .size(list(A)) -> int", UNIT, size),
    Row("size .size(map(A, B)) -> int", UNIT, size),
    // The evaluator does these itself, so they are here for their types.
    Row("_?_:_(bool, A, A) -> A", UNIT, declared),
    Row("_[_](list(A), int) -> A", UNIT, declared),
    Row("_[_](map(A, B), A) -> B", UNIT, declared),
    Row("_[?_](list(A), int) -> optional_type(A)", UNIT, declared),
    Row("_[?_](map(A, B), A) -> optional_type(B)", UNIT, declared),
    Row("_[_] _[?_](optional_type(list(A)), int) -> optional_type(A)", UNIT, declared),
    Row("_[_] _[?_](optional_type(map(A, B)), A) -> optional_type(B)", UNIT, declared),
];

/// The code of an overload that is never called.
pub fn declared(_: &[Val]) -> Answer<Val> {
    Err(no_overload())
}

pub fn overflow() -> Stop {
    error("integer overflow")
}

/// The exact result as a value of the type of `like`, if it fits.
fn narrowed(like: &Val, exact: Option<i128>) -> Answer<Val> {
    let exact = exact.ok_or_else(overflow)?;
    let value = match like {
        Val::Int(_) => exact.try_into().map(Val::Int),
        Val::Uint(_) => exact.try_into().map(Val::Uint),
        Val::Timestamp(time) => return timestamp(exact, time.offset_seconds),
        _ => exact.try_into().map(Val::Duration),
    };
    value.map_err(|_| overflow())
}

fn exact(value: &Val) -> i128 {
    match value {
        Val::Duration(nanoseconds) => (*nanoseconds).into(),
        Val::Timestamp(time) => time.nanoseconds,
        number => number.whole().unwrap_or_default(),
    }
}

fn negate(args: &[Val]) -> Answer<Val> {
    match &args[0] {
        Val::Double(number) => Ok(Val::Double(-number)),
        number => narrowed(number, Some(-exact(number))),
    }
}

pub fn add(left: &Val, right: &Val) -> Answer<Val> {
    budget::reserve(2 * (left.length() + right.length()))?;
    match (left, right) {
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left + right)),
        (Val::String(left), Val::String(right)) => Ok([&**left, &**right].concat().into()),
        (Val::Bytes(left), Val::Bytes(right)) => Ok(Val::Bytes([&**left, right].concat().into())),
        _ => narrowed(left, Some(exact(left) + exact(right))),
    }
}

fn concatenate(args: &[Val]) -> Answer<Val> {
    if matches!(&args[0], Val::List(list) if list.is_unordered) {
        return Err(unsupported(
            "+ on a list that its schema calls a set or a map",
        ));
    }
    budget::reserve(2 * size_of::<Val>() * (args[0].length() + args[1].length()))?;
    Ok(Val::list([args[0].items()?, args[1].items()?].concat()))
}

fn subtract(args: &[Val]) -> Answer<Val> {
    let difference = Some(exact(&args[0]).saturating_sub(exact(&args[1])));
    match (&args[0], &args[1]) {
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left - right)),
        (_, Val::Timestamp(_)) => narrowed(&Val::Duration(0), difference),
        (left, _) => narrowed(left, difference),
    }
}

fn multiply(args: &[Val]) -> Answer<Val> {
    match (&args[0], &args[1]) {
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left * right)),
        (left, right) => narrowed(left, exact(left).checked_mul(exact(right))),
    }
}

fn divide(args: &[Val]) -> Answer<Val> {
    match (&args[0], &args[1]) {
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(left / right)),
        (_, right) if exact(right) == 0 => Err(error("division by zero")),
        (left, right) => narrowed(left, Some(exact(left) / exact(right))),
    }
}

fn remainder(args: &[Val]) -> Answer<Val> {
    match (&args[0], &args[1]) {
        (Val::Int(i64::MIN), Val::Int(-1)) => Err(overflow()),
        (_, right) if exact(right) == 0 => Err(error("modulus by zero")),
        (left, right) => narrowed(left, Some(exact(left) % exact(right))),
    }
}

fn is_in(args: &[Val]) -> Answer<Val> {
    match &args[1] {
        Val::Map(_) if matches!(args[0], Val::Bytes(_)) => Err(unsupported("bytes as a key")),
        Val::Map(map) => match map.get(&args[0]) {
            Some(Val::Unknown(what)) => Err(Stop::Unknown(what)),
            found => Ok(found.is_some().into()),
        },
        list => contains(list.items()?, &args[0]).map(Val::Bool),
    }
}

fn size(args: &[Val]) -> Answer<Val> {
    let size = match &args[0] {
        Val::String(text) => text.chars().count(),
        other => other.length(),
    };
    Ok(Val::Int(size as i64))
}
