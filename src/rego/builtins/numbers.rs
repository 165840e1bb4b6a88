//! Arithmetic, and numbers in text.

use std::mem::discriminant;

use super::answer::{Answer, OrUndefined, Stop, fatal, integer, require};
use super::borrowed::borrowed;
use super::bounds::room_for_items;
use super::sets;
use crate::model::value::{array, number};
use crate::model::{Fields, Value};
use crate::rego::budget;

/// Every float is smaller, so this stops only integers, which would otherwise grow without bound.
const MOST_BITS: i64 = 1024;

fn too_large() -> Stop {
    fatal(format!(
        "the result would be larger than the limit of {MOST_BITS} bits"
    ))
}

/// Whether a number was written as a float, as `2.0` and `1e6` are. `sprintf` tells them apart.
pub fn is_float(value: &Value) -> bool {
    // regorus does not export the type of its numbers, so its variants cannot be named.
    match (value, &Value::from(0.5)) {
        (Value::Number(own), Value::Number(float)) => discriminant(own) == discriminant(float),
        _ => false,
    }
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

/// The number without its fraction, as an integer of any size.
pub fn truncated(value: &Value) -> Answer {
    if !is_float(value) {
        return Ok(value.clone());
    }
    Value::from_numeric_string(&float(value).trunc().to_string()).defined()
}

/// A result as OPA would have it. That is an integer if it is whole. OPA also calculates with more
/// precision than it reads, so that there 0.1 + 0.2 is 0.3.
fn settled(result: anyhow::Result<impl Into<Value>>) -> Answer {
    let value = result.map_err(|_| too_large())?.into();
    if !is_float(&value) && value.as_i64().is_ok() {
        return Ok(value);
    }
    let exact = float(&value);
    if !exact.is_finite() {
        return Err(too_large());
    }
    if exact.fract() == 0.0 {
        return truncated(&value);
    }
    let short: f64 = format!("{exact:.14e}").parse().defined()?;
    let is_rounding_error = (short - exact).abs() <= 2.0 * f64::EPSILON * exact.abs();
    Ok(if is_rounding_error {
        number(short)
    } else {
        value
    })
}

pub fn plus(args: &[Value]) -> Answer {
    let left = args[0].as_number().defined()?;
    settled(left.add(args[1].as_number().defined()?))
}

pub fn minus(args: &[Value]) -> Answer {
    match args {
        [Value::Number(left), Value::Number(right)] => settled(left.sub(right)),
        [Value::Set(_), Value::Set(_)] => sets::difference(args),
        _ => Err(Stop::Undefined),
    }
}

pub fn multiply(args: &[Value]) -> Answer {
    let left = args[0].as_number().defined()?;
    settled(left.mul(args[1].as_number().defined()?))
}

pub fn divide(args: &[Value]) -> Answer {
    let left = args[0].as_number().defined()?.clone();
    let quotient = Value::from(left.divide(args[1].as_number().defined()?).defined()?);
    let has_exact_operands = args.iter().all(|arg| arg.as_i64().is_ok());
    if has_exact_operands && float(&quotient).fract() != 0.0 {
        return Ok(quotient);
    }
    settled(Ok(quotient))
}

pub fn remainder(args: &[Value]) -> Answer {
    let left = args[0].as_number().defined()?.clone();
    Ok(left
        .modulo(args[1].as_number().defined()?)
        .defined()?
        .into())
}

pub fn abs(args: &[Value]) -> Answer {
    let size = args[0].as_number().defined()?.abs().into();
    if float(&size).fract() == 0.0 {
        return truncated(&size);
    }
    Ok(size)
}

pub fn ceil(args: &[Value]) -> Answer {
    truncated(&args[0].as_number().defined()?.ceil().into())
}

pub fn floor(args: &[Value]) -> Answer {
    truncated(&args[0].as_number().defined()?.floor().into())
}

pub fn round(args: &[Value]) -> Answer {
    truncated(&args[0].as_number().defined()?.round().into())
}

pub fn sum(args: &[Value]) -> Answer {
    fold(&args[0], 0, plus)
}

pub fn product(args: &[Value]) -> Answer {
    fold(&args[0], 1, multiply)
}

fn fold(numbers: &Value, start: i64, operator: fn(&[Value]) -> Answer) -> Answer {
    numbers.members().try_fold(start.into(), |total, next| {
        budget::spend(1)?;
        operator(&[total, next.clone()])
    })
}

pub fn shift_left(args: &[Value]) -> Answer {
    if float(&args[1]) > MOST_BITS as f64 {
        return Err(too_large());
    }
    let shifted = borrowed("bits.lsh", args)?;
    settled(Ok(shifted.as_number().defined()?.clone()))
}

pub fn range(args: &[Value]) -> Answer {
    let from = args[0].as_i128().defined()?;
    let to = args[1].as_i128().defined()?;
    let step = args.get(2).map_or(Ok(1), Value::as_i128).defined()?;
    require(step > 0)?;
    let steps = from.abs_diff(to) / step.unsigned_abs();
    room_for_items(usize::try_from(steps).map_or(usize::MAX, |steps| steps.saturating_add(1)))?;
    let step = if from <= to { step } else { -step };
    let offsets = (0..=steps as i128).map(|index| index.wrapping_mul(step));
    Ok(array(offsets.map(|offset| from.wrapping_add(offset))))
}

/// A decimal number as Go reads one.
pub fn decimal(text: &str) -> Answer {
    if let Ok(whole) = text.parse::<i64>() {
        return Ok(whole.into());
    }
    let float = text.parse::<f64>().defined()?;
    require(float.is_finite())?;
    if text.contains(['.', 'e', 'E']) {
        return Ok(float.into());
    }
    Value::from_numeric_string(text).defined()
}

pub fn to_number(args: &[Value]) -> Answer {
    match &args[0] {
        Value::String(text) => decimal(text),
        Value::Number(_) => Ok(args[0].clone()),
        other => Ok(i64::from(other.is_true()).into()),
    }
}

/// The digits of an integer of any size, after a `-` if it is negative.
pub fn in_base(whole: &Value, base: u32) -> Answer<String> {
    let big = whole.as_number().defined()?.to_big().defined()?;
    Ok(big.to_str_radix(base))
}

pub fn format_int(args: &[Value]) -> Answer {
    let base = integer(&args[1])?;
    require(matches!(base, 2 | 8 | 10 | 16))?;
    Ok(in_base(&truncated(&args[0])?, base as u32)?.into())
}
