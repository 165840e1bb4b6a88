//! Values as OPA shows them in messages.

use std::fmt::Write;

use super::collections::sorted;
use super::{Answer, Effects, Stop, measured, room_for_bytes};
use crate::model::{Fields, Value};

/// A string as it is, and anything else as it would be written in Rego.
pub fn shown(value: &Value) -> Answer<String> {
    let mut out = String::new();
    match value {
        Value::String(text) => out += text,
        _ => write(&mut out, measured(value)?),
    }
    Ok(out)
}

fn write(out: &mut String, value: &Value) {
    let mut list = |open, members: Vec<&Value>, close| {
        out.push(open);
        for (index, member) in members.into_iter().enumerate() {
            *out += if index == 0 { "" } else { ", " };
            write(out, member);
        }
        out.push(close);
    };
    match value {
        Value::Array(items) => list('[', items.iter().collect(), ']'),
        Value::Set(members) if members.is_empty() => *out += "set()",
        Value::Set(_) => list('{', sorted(value), '}'),
        Value::Object(fields) => {
            out.push('{');
            for (index, (key, value)) in fields.iter_sorted().enumerate() {
                *out += if index == 0 { "" } else { ", " };
                write(out, key);
                *out += ": ";
                write(out, value);
            }
            out.push('}');
        }
        Value::String(text) => *out += &quoted(text, '"', false),
        Value::Number(number) => *out += &number.format_decimal(),
        Value::Bool(flag) => _ = write!(out, "{flag}"),
        Value::Null | Value::Undefined => *out += "null",
    }
}

/// Go's `strconv.Quote`.
pub fn quoted(text: &str, quote: char, ascii_only: bool) -> String {
    let mut out = String::from(quote);
    for next in text.chars() {
        // Rust's test for a printable character is reached only through its escapes, which spare marks after a letter.
        let is_printable = || format!("a{next}").escape_debug().count() == 2;
        _ = match next {
            _ if next == quote || next == '\\' => write!(out, "\\{next}"),
            ' '..='~' => out.write_char(next),
            '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[next as usize - 7])),
            '\0'..='\x7f' => write!(out, "\\x{:02x}", next as u32),
            _ if !ascii_only && is_printable() => out.write_char(next),
            '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", next as u32),
            _ => write!(out, "\\U{:08x}", next as u32),
        };
    }
    out.push(quote);
    out
}

/// Each part is the collection of an expression's values.
pub fn template(args: &[Value]) -> Answer {
    let mut out = String::new();
    for part in args[0].items() {
        match part.members().take(2).collect::<Vec<_>>()[..] {
            [] => out += "<undefined>",
            [only] => out += &shown(only)?,
            _ => {
                return Err(Stop::Fatal(
                    "an expression in the string has more than one value".to_owned(),
                ));
            }
        }
        room_for_bytes(out.len())?;
    }
    Ok(out.into())
}

/// A line for each combination of the arguments' values.
pub fn print(args: &[Value], effects: &Effects) -> Answer {
    let mut lines = vec![format!("{}:", args[0].str())];
    for part in args[1].items() {
        let mut values = part.members().map(shown).collect::<Answer<Vec<_>>>()?;
        if values.is_empty() {
            values.push("<undefined>".to_owned());
        }
        let longer = lines
            .iter()
            .flat_map(|line| values.iter().map(move |value| format!("{line} {value}")));
        lines = longer
            .map(|line| {
                effects
                    .spend(line.len() + size_of::<String>())
                    .map(|()| line)
            })
            .collect::<Answer<_>>()?;
    }
    effects.prints.borrow_mut().extend(lines);
    Ok(true.into())
}
