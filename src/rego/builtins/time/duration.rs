//! Reads a duration such as `1h30m`. OPA adds days, weeks and years to Go's units.

use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, OrUndefined, Stop, require};

const SECOND: u64 = 1_000_000_000;
const HOUR: u64 = 3600 * SECOND;
/// The size of the most negative duration.
const LONGEST: u64 = 1 << 63;

/// In nanoseconds.
pub fn parse(text: &str) -> Answer<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(0);
    }
    require(!rest.is_empty())?;
    let mut total = 0;
    while !rest.is_empty() {
        budget::spend(1)?;
        let (amount, after) = rest.split_at(rest.find(|next| !is_numeric(next)).defined()?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        total += i128::from(nanoseconds(amount, unit)?);
        rest = after;
    }
    i64::try_from(if text.starts_with('-') { -total } else { total }).defined()
}

fn is_numeric(next: char) -> bool {
    next.is_ascii_digit() || next == '.'
}

fn nanoseconds(amount: &str, unit: &str) -> Answer<u64> {
    match unit {
        "ns" => scaled(amount, 1),
        "us" | "\u{b5}s" | "\u{3bc}s" => scaled(amount, 1000),
        "ms" => scaled(amount, 1_000_000),
        "s" => scaled(amount, SECOND),
        "m" => scaled(amount, 60 * SECOND),
        "h" => scaled(amount, HOUR),
        "d" => through_hours(amount, 24.0),
        "w" => through_hours(amount, 7.0 * 24.0),
        "y" => through_hours(amount, 365.0 * 24.0),
        _ => Err(Stop::Undefined),
    }
}

/// OPA rewrites its own units as hours, with a float's rounding.
fn through_hours(amount: &str, hours: f64) -> Answer<u64> {
    let hours = amount.parse::<f64>().defined()? * hours;
    scaled(&hours.to_string(), HOUR)
}

fn scaled(amount: &str, unit: u64) -> Answer<u64> {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    require(!matches!(amount, "" | ".") && !fraction.contains('.'))?;
    let whole: u64 = if whole.is_empty() {
        0
    } else {
        whole.parse().defined()?
    };
    let whole = whole.checked_mul(unit).defined()?;
    whole.checked_add(part_of(unit, fraction)).defined()
}

/// Go reads as many decimals as fit in an integer, and scales them as a float.
fn part_of(unit: u64, decimals: &str) -> u64 {
    let mut numerator = 0;
    let mut denominator = 1.0;
    for digit in decimals.bytes() {
        let longer = numerator * 10 + u128::from(digit - b'0');
        if longer > u128::from(LONGEST) {
            break;
        }
        numerator = longer;
        denominator *= 10.0;
    }
    (numerator as f64 * (unit as f64 / denominator)) as u64
}
