//! Values as OPA shows them in messages.

use std::fmt::Write;

use super::answer::{Answer, fatal};
use super::bounds::{measured, room_for_bytes, room_for_items};
use super::effects::Effects;
use super::order::sorted;
use crate::model::{Fields, Value};

const UNDEFINED: &str = "<undefined>";

/// A string as it is, and anything else as it would be written in Rego.
pub fn shown(value: &Value) -> Answer<String> {
    let mut out = String::new();
    match measured(value)? {
        Value::String(text) => out += text,
        _ => write(&mut out, value)?,
    }
    Ok(out)
}

fn write(out: &mut String, value: &Value) -> Answer<()> {
    match value {
        Value::Array(items) => write_list(out, '[', items.iter(), ']')?,
        Value::Set(members) if members.is_empty() => *out += "set()",
        Value::Set(_) => write_list(out, '{', sorted(value)?, '}')?,
        Value::Object(fields) => {
            out.push('{');
            for (index, (key, value)) in fields.iter_sorted().enumerate() {
                *out += if index == 0 { "" } else { ", " };
                write(out, key)?;
                *out += ": ";
                write(out, value)?;
            }
            out.push('}');
        }
        Value::String(text) => write_quoted(out, text, '"', false)?,
        Value::Number(number) => *out += &number.format_decimal(),
        Value::Bool(flag) => _ = write!(out, "{flag}"),
        Value::Null | Value::Undefined => *out += "null",
    }
    room_for_bytes(out.len())
}

fn write_list<'a>(
    out: &mut String,
    open: char,
    members: impl IntoIterator<Item = &'a Value>,
    close: char,
) -> Answer<()> {
    out.push(open);
    for (index, member) in members.into_iter().enumerate() {
        *out += if index == 0 { "" } else { ", " };
        write(out, member)?;
    }
    out.push(close);
    Ok(())
}

/// Go's `strconv.Quote`.
pub fn quoted(text: &str, quote: char, ascii_only: bool) -> String {
    let mut out = String::from(quote);
    for next in text.chars() {
        write_escaped(&mut out, next, quote, ascii_only);
    }
    out.push(quote);
    out
}

/// The same within the limits, since escapes make a text several times as long.
pub fn write_quoted(out: &mut String, text: &str, quote: char, ascii_only: bool) -> Answer<()> {
    out.push(quote);
    for next in text.chars() {
        write_escaped(out, next, quote, ascii_only);
        room_for_bytes(out.len())?;
    }
    out.push(quote);
    Ok(())
}

fn write_escaped(out: &mut String, next: char, quote: char, ascii_only: bool) {
    let code = next as u32;
    _ = match next {
        _ if next == quote || next == '\\' => write!(out, "\\{next}"),
        ' '..='~' => out.write_char(next),
        '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[next as usize - 7])),
        '\0'..='\x7f' => write!(out, "\\x{code:02x}"),
        _ if !ascii_only && is_printable(next) => out.write_char(next),
        '\0'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
        _ => write!(out, "\\U{code:08x}"),
    };
}

/// Rust's own test is reached only through its escapes, which spare a mark that follows a letter.
pub fn is_printable(next: char) -> bool {
    matches!(next, ' '..='~') || format!("a{next}").escape_debug().count() == 2
}

/// Each part is the collection of an expression's values.
pub fn template(args: &[Value]) -> Answer {
    let mut out = String::new();
    for part in args[0].items() {
        let mut values = part.members();
        match (values.next(), values.next()) {
            (None, _) => out += UNDEFINED,
            (Some(only), None) => out += &shown(only)?,
            _ => return Err(fatal("an expression in the string has more than one value")),
        }
        room_for_bytes(out.len())?;
    }
    Ok(out.into())
}

/// A line for each combination of the arguments' values.
pub fn print(args: &[Value], effects: &Effects) -> Answer {
    let mut lines = vec![format!("{}:", args[0].str())];
    for part in args[1].items() {
        let mut values: Vec<_> = part.members().map(shown).collect::<Answer<_>>()?;
        if values.is_empty() {
            values.push(UNDEFINED.to_owned());
        }
        lines = continued(&lines, &values)?;
    }
    effects.prints.borrow_mut().extend(lines);
    Ok(true.into())
}

fn continued(lines: &[String], values: &[String]) -> Answer<Vec<String>> {
    room_for_items(lines.len() * values.len())?;
    let mut longer = Vec::new();
    for line in lines {
        for value in values {
            room_for_bytes(line.len() + value.len())?;
            longer.push(format!("{line} {value}"));
        }
    }
    Ok(longer)
}
