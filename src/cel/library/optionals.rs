//! Optional values.

use super::operators::declared;
use super::overload::{Row, UNIT};
use crate::cel::stop::{Answer, error};
use crate::cel::value::Val;

/// Go's zero time is the first second of the year 1.
const ZERO_TIME_NANOSECONDS: i128 = -62_135_596_800_000_000_000;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("optional.none() -> optional_type(A)", UNIT, |_| Ok(Val::Optional(None))),
    Row("optional.of(A) -> optional_type(A)", UNIT, |args| some(args.first())),
    Row("optional.ofNonZeroValue(A) -> optional_type(A)", UNIT, unless_zero),
    Row("optional.unwrap .unwrapOpt(list(optional_type(A))) -> list(A)", UNIT, unwrap),
    Row(".hasValue(optional_type(A)) -> bool", UNIT, |args| Ok(args[0].held()?.is_some().into())),
    Row(".value(optional_type(A)) -> A", UNIT, value),
    Row(".first(list(A)) -> optional_type(A)", UNIT, |args| some(args[0].items()?.first())),
    Row(".last(list(A)) -> optional_type(A)", UNIT, |args| some(args[0].items()?.last())),
    // The evaluator does these itself, as it may not need their second argument.
    Row(".or(optional_type(A), optional_type(A)) -> optional_type(A)", UNIT, declared),
    Row(".orValue(optional_type(A), A) -> A", UNIT, declared),
];

fn some(value: Option<&Val>) -> Answer<Val> {
    Ok(Val::optional(value.cloned()))
}

fn value(args: &[Val]) -> Answer<Val> {
    let held = args[0].held()?.cloned();
    held.ok_or_else(|| error("optional.none() dereference"))
}

fn unless_zero(args: &[Val]) -> Answer<Val> {
    let is_zero = match &args[0] {
        Val::Null | Val::Bool(false) | Val::Duration(0) => true,
        Val::Timestamp(time) => time.nanoseconds == ZERO_TIME_NANOSECONDS,
        Val::Optional(_) => false,
        other => other.whole() == Some(0) || other.length() == 0,
    };
    some(args.first().filter(|_| !is_zero))
}

fn unwrap(args: &[Val]) -> Answer<Val> {
    let mut values = Vec::new();
    for item in args[0].items()? {
        values.extend(item.held()?.cloned());
    }
    Ok(Val::list(values))
}
