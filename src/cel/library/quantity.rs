//! Kubernetes' quantity library.
//!
//! The server holds a quantity as a 64-bit number with a scale where it can, and as a big decimal
//! elsewhere. That shows: `1000m` and `1.5Gi` are no integers for `isInteger`. So the form is kept
//! here too, and `model::Quantity`, which rounds to thousandths, cannot be used.

use std::sync::Arc;

use super::overload::{PASS, Row, UNIT, succeeds};
use crate::cel::stop::{Answer, Stop, error, unsupported};
use crate::cel::value::{Opaque, Val};

const BILLION: i128 = 1_000_000_000;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("quantity(string) -> Quantity", PASS, |args| parse(args[0].str()?).map(Val::opaque)),
    Row("isQuantity(string) -> bool", PASS, |args| succeeds(parse(args[0].str()?))),
    Row("sign(Quantity) -> int", UNIT, |args| Ok(Val::Int(of(&args[0])?.nanos.signum() as i64))),
    Row(".compareTo(Quantity, Quantity) -> int", UNIT, |args| compare(args).map(Val::Int)),
    Row(".isGreaterThan(Quantity, Quantity) -> bool", UNIT, |args| Ok((compare(args)? > 0).into())),
    Row(".isLessThan(Quantity, Quantity) -> bool", UNIT, |args| Ok((compare(args)? < 0).into())),
    Row(".isInteger(Quantity) -> bool", UNIT, |args| succeeds(as_integer(args))),
    Row(".asInteger(Quantity) -> int", UNIT, as_integer),
    Row(".asApproximateFloat(Quantity) -> double", UNIT, as_float),
    Row(".add(Quantity, T) -> Quantity for Quantity int", UNIT, |args| combine(args, 1)),
    Row(".sub(Quantity, T) -> Quantity for Quantity int", UNIT, |args| combine(args, -1)),
];

#[derive(Clone, Copy, Debug)]
struct Quantity {
    nanos: i128,
    /// The power of ten of the 64-bit form. None for a big decimal.
    scale: Option<i32>,
    is_sum: bool,
}

impl Opaque for Quantity {
    fn type_name(&self) -> &'static str {
        "Quantity"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        if of(other)?.is_sum {
            return Err(unsupported(
                "== with a sum of quantities on its right: use compareTo",
            ));
        }
        Ok(self.nanos == of(other)?.nanos)
    }
}

fn of(value: &Val) -> Answer<Quantity> {
    value.downcast().copied()
}

fn too_large() -> Stop {
    unsupported("a quantity with so many digits")
}

fn power_of_ten(exponent: i32) -> Answer<i128> {
    10i128
        .checked_pow(exponent.unsigned_abs())
        .ok_or_else(too_large)
}

/// The powers of two and of ten that a suffix stands for.
fn powers_of(suffix: &str) -> Option<(u32, i64)> {
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    if let Some(index) = binary.iter().position(|name| *name == suffix) {
        return Some((10 * (index as u32 + 1), 0));
    }
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    match decimal.iter().position(|name| *name == suffix) {
        Some(index) => Some((0, 3 * index as i64 - 9)),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

fn parse(text: &str) -> Answer<Quantity> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let powers = powers_of(suffix).filter(|_| !text.is_empty() && !fraction.contains('.'));
    let (twos, tens) = powers.ok_or_else(|| error("unable to parse quantity"))?;
    let has_digits = whole.len() + fraction.len() > 0;
    if tens.unsigned_abs() > 30 || fraction.len() > 30 {
        return Err(too_large());
    }
    let whole = whole.trim_start_matches('0');
    let digits: i128 = format!("0{whole}{fraction}")
        .parse()
        .map_err(|_| too_large())?;
    let digits = digits.checked_mul(1 << twos).ok_or_else(too_large)?;
    let scale = tens as i32 - fraction.len() as i32;
    let is_short = match twos {
        0 => whole.len().max(1) + fraction.len() <= 18 && scale >= -9,
        _ => fraction.is_empty() && whole.len().max(1) + twos as usize * 3 / 10 <= 14,
    };
    if !has_digits && !is_short {
        return Err(error("unable to parse numeric part of quantity"));
    }
    let factor = power_of_ten(scale + 9)?;
    let mut nanos = match scale {
        -9.. => digits.checked_mul(factor).ok_or_else(too_large)?,
        _ => digits / factor + i128::from(digits % factor != 0),
    };
    if twos > 0 {
        nanos = nanos.min(i128::from(i64::MAX) * BILLION);
    }
    Ok(Quantity {
        nanos: if text.starts_with('-') { -nanos } else { nanos },
        scale: is_short.then_some(scale),
        is_sum: false,
    })
}

fn compare(args: &[Val]) -> Answer<i64> {
    Ok(of(&args[0])?.nanos.cmp(&of(&args[1])?.nanos) as i64)
}

fn as_integer(args: &[Val]) -> Answer<Val> {
    let quantity = of(&args[0])?;
    match (quantity.scale, i64::try_from(quantity.nanos / BILLION)) {
        (Some(0..), Ok(whole)) => Ok(Val::Int(whole)),
        _ => Err(error("cannot convert value to integer")),
    }
}

/// The server multiplies the digits by a power of ten, and both are rounded.
fn as_float(args: &[Val]) -> Answer<Val> {
    let quantity = of(&args[0])?;
    let is_capped = quantity.nanos.abs() == i128::from(i64::MAX) * BILLION;
    if quantity.scale.is_none() && (quantity.is_sum || is_capped) {
        return Err(unsupported("asApproximateFloat of this quantity"));
    }
    let scale = quantity.scale.unwrap_or(-9);
    let digits = (quantity.nanos / power_of_ten(scale + 9)?) as f64;
    let factor = power_of_ten(scale)? as f64;
    Ok(Val::Double(
        digits * if scale < 0 { 1.0 / factor } else { factor },
    ))
}

fn combine(args: &[Val], sign: i128) -> Answer<Val> {
    let left = of(&args[0])?;
    let right = match args[1] {
        Val::Int(whole) => parse(&whole.to_string()).map(|it| Quantity {
            scale: Some(0),
            ..it
        })?,
        _ => of(&args[1])?,
    };
    // The server adds to a big decimal in place, which changes the variable that it came from.
    let is_shared = matches!(&args[0], Val::Opaque(held) if Arc::strong_count(held) > 1);
    if is_shared && left.scale.is_none() {
        return Err(unsupported(
            "add or sub on a variable that holds a quantity such as 1.5Gi",
        ));
    }
    let nanos = left
        .nanos
        .checked_add(sign * right.nanos)
        .ok_or_else(too_large)?;
    let scale = match (left.scale, right.scale) {
        (Some(scale), Some(_)) if right.nanos == 0 => Some(scale),
        (Some(_), Some(scale)) if left.nanos == 0 => Some(scale),
        (Some(left), Some(right)) => Some(left.min(right)),
        _ => None,
    };
    let unit = power_of_ten(scale.unwrap_or(0) + 9)?;
    let fits = [left.nanos, right.nanos, nanos]
        .iter()
        .all(|it| i64::try_from(it / unit).is_ok());
    Ok(Val::opaque(Quantity {
        nanos,
        scale: scale.filter(|_| fits),
        is_sum: true,
    }))
}
