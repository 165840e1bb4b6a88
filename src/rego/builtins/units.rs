//! `units.parse` and `units.parse_bytes`.

use super::answer::{Answer, OrUndefined};
use super::numbers::{decimal, divide, multiply, truncated};
use crate::model::{Fields, Value};

const PREFIXES: [&str; 6] = ["k", "m", "g", "t", "p", "e"];

pub fn parse(args: &[Value]) -> Answer {
    let text = args[0].str().replace('"', "");
    match amount_and_unit(&text)? {
        (amount, "m") => multiply(&[divide(&[amount, 1000.into()])?, 1.into()]),
        (amount, unit) => multiply(&[amount, multiplier(&unit.to_lowercase())?]),
    }
}

pub fn parse_bytes(args: &[Value]) -> Answer {
    let text = args[0].str().replace('"', "").to_lowercase();
    let (amount, unit) = amount_and_unit(&text)?;
    let prefix = unit.strip_suffix('b').filter(|rest| !rest.is_empty());
    truncated(&multiply(&[amount, multiplier(prefix.unwrap_or(unit))?])?)
}

/// The amount and the unit of `1.5e3Ki`.
fn amount_and_unit(text: &str) -> Answer<(Value, &str)> {
    let numeric = (0..).take_while(|index| starts_numeric(&text.as_bytes()[*index..]));
    let (amount, unit) = text.split_at(numeric.count());
    Ok((decimal(amount)?, unit))
}

fn starts_numeric(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..] | [b'0'..=b'9' | b'.' | b'+' | b'-', ..]
    )
}

fn multiplier(unit: &str) -> Answer {
    if unit.is_empty() {
        return Ok(1.into());
    }
    let letter = unit.strip_suffix('i').unwrap_or(unit);
    let base: u64 = if letter == unit { 1000 } else { 1024 };
    let index = PREFIXES.iter().position(|known| *known == letter);
    Ok(base.pow(index.defined()? as u32 + 1).into())
}
