//! Arithmetic, and numbers in text.

use super::{Answer, OrUndefined, Stop, borrowed, integer, room_for_items};
use crate::model::value::{array, number};
use crate::model::{Fields, Value};

/// Every float is smaller, so this stops only integers, which would otherwise grow without bound.
const MOST_BITS: i64 = 1024;

fn too_large() -> Stop {
    Stop::Fatal(format!(
        "the result would be larger than the limit of {MOST_BITS} bits"
    ))
}

pub fn float(value: &Value) -> f64 {
    let Value::Number(number) = value else {
        return f64::NAN;
    };
    number
        .as_f64()
        .or_else(|| number.format_decimal().parse().ok())
        .unwrap_or(f64::NAN)
}

/// OPA calculates with more precision than it reads, so that there 0.1 + 0.2 is 0.3.
fn settled(result: anyhow::Result<impl Into<Value>>) -> Answer {
    let value = result.map_err(|_| too_large())?.into();
    if value.as_i64().is_ok() {
        return Ok(value);
    }
    let exact = float(&value);
    let short: f64 = format!("{exact:.14e}").parse().defined()?;
    match exact {
        _ if !exact.is_finite() => Err(too_large()),
        _ if exact.fract() != 0.0 && (short - exact).abs() <= 2.0 * f64::EPSILON * exact.abs() => {
            Ok(number(short))
        }
        _ => Ok(value),
    }
}

pub fn plus(args: &[Value]) -> Answer {
    settled(
        args[0]
            .as_number()
            .defined()?
            .add(args[1].as_number().defined()?),
    )
}

pub fn minus(args: &[Value]) -> Answer {
    match args {
        [Value::Number(left), Value::Number(right)] => settled(left.sub(right)),
        [Value::Set(left), Value::Set(right)] => Ok(left.difference(right).into_value()),
        _ => Err(Stop::Undefined),
    }
}

pub fn multiply(args: &[Value]) -> Answer {
    settled(
        args[0]
            .as_number()
            .defined()?
            .mul(args[1].as_number().defined()?),
    )
}

pub fn divide(args: &[Value]) -> Answer {
    let quotient = Value::from(
        args[0]
            .as_number()
            .defined()?
            .clone()
            .divide(args[1].as_number().defined()?)
            .defined()?,
    );
    if args.iter().all(|arg| arg.as_i64().is_ok()) {
        Ok(quotient)
    } else {
        settled(Ok(quotient))
    }
}

pub fn remainder(args: &[Value]) -> Answer {
    Ok(args[0]
        .as_number()
        .defined()?
        .clone()
        .modulo(args[1].as_number().defined()?)
        .defined()?
        .into())
}

pub fn sum(args: &[Value]) -> Answer {
    args[0]
        .members()
        .try_fold(0.into(), |total, next| plus(&[total, next.clone()]))
}

pub fn product(args: &[Value]) -> Answer {
    args[0]
        .members()
        .try_fold(1.into(), |total, next| multiply(&[total, next.clone()]))
}

pub fn shift_left(args: &[Value]) -> Answer {
    if float(&args[1]) > MOST_BITS as f64 {
        return Err(too_large());
    }
    borrowed("bits.lsh", args).and_then(|shifted| {
        if float(&shifted).is_infinite() {
            Err(too_large())
        } else {
            Ok(shifted)
        }
    })
}

pub fn range(args: &[Value]) -> Answer {
    let whole = |value: &Value| value.as_i128().defined();
    let (from, to, step) = (
        whole(&args[0])?,
        whole(&args[1])?,
        args.get(2).map_or(Ok(1), whole)?,
    );
    let steps = from.abs_diff(to)
        / u128::try_from(step)
            .ok()
            .filter(|step| *step > 0)
            .defined()?;
    room_for_items(usize::try_from(steps).map_or(usize::MAX, |steps| steps.saturating_add(1)))?;
    let step = if from <= to { step } else { -step };
    Ok(array(
        (0..=steps as i128).map(|index| from.wrapping_add(index.wrapping_mul(step))),
    ))
}

/// A decimal number as Go reads one.
fn decimal(text: &str) -> Answer {
    if let Ok(whole) = text.parse::<i128>() {
        return Ok(whole.into());
    }
    text.parse::<f64>()
        .ok()
        .filter(|float| float.is_finite())
        .map(number)
        .defined()
}

pub fn to_number(args: &[Value]) -> Answer {
    match &args[0] {
        Value::String(text) => decimal(text),
        Value::Number(_) => Ok(args[0].clone()),
        other => Ok(i64::from(other.is_true()).into()),
    }
}

fn truncated(value: &Value) -> i128 {
    value.as_i128().unwrap_or_else(|_| float(value) as i128)
}

pub fn format_int(args: &[Value]) -> Answer {
    let whole = truncated(&args[0]);
    let (sign, size) = (if whole < 0 { "-" } else { "" }, whole.unsigned_abs());
    Ok(match integer(&args[1])? {
        2 => format!("{sign}{size:b}"),
        8 => format!("{sign}{size:o}"),
        10 => format!("{sign}{size}"),
        16 => format!("{sign}{size:x}"),
        _ => return Err(Stop::Undefined),
    }
    .into())
}

/// The amount and the unit of `1.5e3Ki`.
fn amount_and_unit(text: &str) -> Answer<(Value, &str)> {
    let bytes = text.as_bytes();
    let is_numeric = |at: usize| match bytes[at..] {
        [b'e' | b'E', next, ..] => next.is_ascii_digit() || matches!(next, b'+' | b'-'),
        [byte, ..] => byte.is_ascii_digit() || matches!(byte, b'.' | b'+' | b'-'),
        [] => false,
    };
    let (amount, unit) = text.split_at((0..).take_while(|at| is_numeric(*at)).count());
    Ok((decimal(amount)?, unit))
}

fn multiplier(unit: &str) -> Answer {
    let (letter, base) = unit
        .strip_suffix('i')
        .map_or((unit, 1000u64), |letter| (letter, 1024));
    let power = ["k", "m", "g", "t", "p", "e"]
        .iter()
        .position(|known| *known == letter)
        .map(|index| index + 1);
    Ok(base
        .pow(if unit.is_empty() {
            0
        } else {
            power.defined()? as u32
        })
        .into())
}

pub fn units(args: &[Value]) -> Answer {
    let text = args[0].str().replace('"', "");
    match amount_and_unit(&text)? {
        (amount, "m") => settled(divide(&[amount, 1000.into()]).map(Ok)?),
        (amount, unit) => multiply(&[amount, multiplier(&unit.to_lowercase())?]),
    }
}

pub fn bytes(args: &[Value]) -> Answer {
    let text = args[0].str().replace('"', "").to_lowercase();
    let (amount, unit) = amount_and_unit(&text)?;
    let unit = unit
        .strip_suffix('b')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(unit);
    multiply(&[amount, multiplier(unit)?]).map(|bytes| truncated(&bytes).into())
}
