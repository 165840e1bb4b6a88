//! Conversions between the standard types, with Go's spellings.

use super::operators::overflow;
use super::overload::{PASS, Row, UNIT};
use super::time::{SECOND, timestamp, write_duration, write_timestamp};
use crate::cel::compare::as_double;
use crate::cel::stop::{Answer, Stop, error, no_overload, unsupported};
use crate::cel::value::Val;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("dyn(A) -> dyn", UNIT, same),
    Row("type(A) -> type", UNIT, type_of),
    Row("bool(bool) -> bool", UNIT, same),
    Row("bool(string) -> bool", UNIT, to_bool),
    Row("bytes(bytes) -> bytes", UNIT, same),
    Row("bytes(string) -> bytes", PASS, |args| Ok(Val::Bytes(args[0].str()?.as_bytes().into()))),
    Row("double(T) -> double for double int string uint", UNIT, to_double),
    Row("int(T) -> int for double duration int string timestamp uint", UNIT, to_int),
    Row("uint(T) -> uint for double int string uint", UNIT, to_uint),
    Row("string(T) -> string for bool double duration int string timestamp uint", UNIT, to_string),
    Row("string(bytes) -> string", PASS, to_string),
    Row("duration(duration) -> duration", UNIT, same),
    Row("timestamp(timestamp) -> timestamp", UNIT, same),
    Row("timestamp(int) -> timestamp", UNIT, from_seconds),
];

fn same(args: &[Val]) -> Answer<Val> {
    Ok(args[0].clone())
}

fn type_of(args: &[Val]) -> Answer<Val> {
    Ok(Val::Type(args[0].type_name()))
}

fn unreadable(to: &str) -> Stop {
    error(format!("type conversion error from 'string' to '{to}'"))
}

fn from_seconds(args: &[Val]) -> Answer<Val> {
    timestamp(i128::from(args[0].int()?) * SECOND, 0)
}

fn to_bool(args: &[Val]) -> Answer<Val> {
    match args[0].str()? {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true.into()),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false.into()),
        _ => Err(unreadable("bool")),
    }
}

fn to_double(args: &[Val]) -> Answer<Val> {
    let Val::String(text) = &args[0] else {
        return as_double(&args[0]).map(Val::Double).ok_or_else(no_overload);
    };
    let unsigned = text.trim_start_matches(['+', '-']);
    if unsigned.starts_with("0x") || unsigned.starts_with("0X") {
        return Err(unsupported("double() of a hexadecimal number"));
    }
    let number: f64 = text.parse().map_err(|_| unreadable("double"))?;
    let is_too_large = number.is_infinite() && !unsigned.starts_with(['i', 'I']);
    if is_too_large || number.is_nan() && unsigned.len() < text.len() {
        return Err(unreadable("double"));
    }
    Ok(Val::Double(number))
}

fn to_int(args: &[Val]) -> Answer<Val> {
    let number = match &args[0] {
        Val::String(text) => text.parse().map_err(|_| unreadable("int"))?,
        Val::Double(number) if number.abs() < i64::MAX as f64 => *number as i64,
        Val::Int(number) | Val::Duration(number) => *number,
        Val::Uint(number) => (*number).try_into().map_err(|_| overflow())?,
        Val::Timestamp(time) => time.nanoseconds.div_euclid(SECOND) as i64,
        _ => return Err(overflow()),
    };
    Ok(Val::Int(number))
}

fn to_uint(args: &[Val]) -> Answer<Val> {
    let number = match &args[0] {
        Val::String(text) if text.starts_with('+') => return Err(unreadable("uint")),
        Val::String(text) => text.parse().map_err(|_| unreadable("uint"))?,
        Val::Double(number) if (0.0..u64::MAX as f64).contains(number) => *number as u64,
        Val::Int(number) => (*number).try_into().map_err(|_| overflow())?,
        Val::Uint(number) => *number,
        _ => return Err(overflow()),
    };
    Ok(Val::Uint(number))
}

fn to_string(args: &[Val]) -> Answer<Val> {
    spelling(&args[0]).map(Val::from)
}

pub fn spelling(value: &Val) -> Answer<String> {
    Ok(match value {
        Val::Bool(flag) => flag.to_string(),
        Val::Int(number) => number.to_string(),
        Val::Uint(number) => number.to_string(),
        Val::Double(number) => write_double(*number),
        Val::String(text) => text.to_string(),
        Val::Bytes(bytes) => {
            String::from_utf8(bytes.to_vec()).map_err(|_| error("invalid UTF-8 in bytes"))?
        }
        Val::Duration(nanoseconds) => write_duration(*nanoseconds),
        Val::Timestamp(time) => write_timestamp(*time)?,
        other => return Err(unsupported(&format!("a {} as text", other.type_name()))),
    })
}

/// As Go's `%g`.
fn write_double(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>() {
        Ok(exponent @ (..-4 | 6..)) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}
