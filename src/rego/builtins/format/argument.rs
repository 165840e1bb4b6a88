//! The Go value that OPA makes of each argument of `sprintf`, and what each verb writes for it.

use std::borrow::Cow;
use std::fmt::Write;

use super::float;
use super::style::Style;
use crate::model::Value;
use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, fatal};
use crate::rego::builtins::bounds::room_for_bytes;
use crate::rego::builtins::numbers::{self, in_base, is_float};
use crate::rego::builtins::text::{is_printable, shown, write_quoted};

pub enum Argument<'a> {
    Int(i64),
    BigInt(&'a Value),
    Float(f64),
    /// A string, or any value that is not a number.
    Text(Cow<'a, str>),
}

/// The value, if it is an `int` for Go.
pub fn int(value: &Value) -> Option<i64> {
    value.as_i64().ok().filter(|_| !is_float(value))
}

impl<'a> Argument<'a> {
    pub fn of(value: &'a Value) -> Answer<Self> {
        Ok(match value {
            Value::String(text) => Self::Text(Cow::Borrowed(text)),
            Value::Number(_) if is_float(value) => Self::Float(numbers::float(value)),
            Value::Number(_) => int(value).map_or(Self::BigInt(value), Self::Int),
            other => Self::Text(shown(other)?.into()),
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Int(_) => "int",
            Self::BigInt(_) => "*big.Int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
        }
    }

    pub fn write(&self, out: &mut String, mut style: Style, verb: char) -> Answer<()> {
        budget::spend(style.width + style.precision.unwrap_or(0))?;
        match (self, verb) {
            (_, 'T') => style.pad(out, style.cut(self.type_name())),
            (Self::BigInt(whole), _) => write_big_int(out, style, whole, verb)?,
            // With these verbs, `+` and `#` ask for field names and for Go's syntax.
            (_, 'v' | 'w') => {
                let is_quoted = std::mem::take(&mut style.sharp) && matches!(self, Self::Text(_));
                style.plus = false;
                let plain = if is_quoted { 'q' } else { 'v' };
                if verb == 'w' {
                    return self.write_mismatch(out, style, verb, plain);
                }
                self.write_plainly(out, style, plain)?;
            }
            _ => self.write_plainly(out, style, verb)?,
        }
        Ok(())
    }

    fn write_plainly(&self, out: &mut String, style: Style, verb: char) -> Answer<()> {
        match (self, verb) {
            (Self::Text(text), 'v' | 's') => style.pad(out, style.cut(text)),
            (Self::Text(text), 'q') => style.pad(out, &quoted(style, style.cut(text))?),
            (Self::Text(text), 'x' | 'X') => style.pad(out, &hexadecimal(style, text, verb)?),
            (Self::Int(whole), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                write_int(out, style, *whole, verb);
            }
            (Self::Int(code), 'c') => style.pad(out, &character(*code)),
            (Self::Int(code), 'q') => {
                let mut text = String::new();
                write_quoted(&mut text, &character(*code), '\'', style.plus)?;
                style.pad(out, &text);
            }
            (Self::Int(code), 'U') => style.pad_with(out, &code_point(style, *code), ' '),
            (Self::Float(float), 'v' | 'b' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'x' | 'X') => {
                let digits = float::digits(style, float.abs(), verb);
                style.pad_number(out, style.sign(float.is_sign_negative()), &digits);
            }
            _ => self.write_mismatch(out, style, verb, 'v')?,
        }
        Ok(())
    }

    fn write_mismatch(&self, out: &mut String, style: Style, verb: char, own: char) -> Answer<()> {
        _ = write!(out, "%!{verb}({}=", self.type_name());
        self.write_plainly(out, style, own)?;
        out.push(')');
        Ok(())
    }
}

fn quoted(style: Style, text: &str) -> Answer<String> {
    if style.sharp && text.chars().all(fits_in_backquotes) {
        return Ok(format!("`{text}`"));
    }
    let mut out = String::new();
    write_quoted(&mut out, text, '"', style.plus)?;
    Ok(out)
}

fn fits_in_backquotes(next: char) -> bool {
    next == '\t' || !(next.is_ascii_control() || next == '`' || next == '\u{feff}')
}

fn hexadecimal(style: Style, text: &str, verb: char) -> Answer<String> {
    let mut out = String::new();
    for byte in text.bytes().take(style.precision.unwrap_or(usize::MAX)) {
        let is_first = out.is_empty();
        if style.space && !is_first {
            out.push(' ');
        }
        if style.sharp && (style.space || is_first) {
            out += "0x";
        }
        _ = write!(out, "{byte:02x}");
        room_for_bytes(out.len())?;
    }
    Ok(float::in_case_of(verb, out))
}

fn scalar_value(code: i64) -> Option<char> {
    char::from_u32(code.try_into().ok()?)
}

fn character(code: i64) -> String {
    let character = scalar_value(code).unwrap_or(char::REPLACEMENT_CHARACTER);
    character.to_string()
}

fn code_point(style: Style, code: i64) -> String {
    let digits = with_zeros(&format!("{code:04X}"), style.precision.unwrap_or(0));
    match scalar_value(code) {
        Some(own) if style.sharp && is_printable(own) => format!("U+{digits} '{own}'"),
        _ => format!("U+{digits}"),
    }
}

fn with_zeros(digits: &str, least: usize) -> String {
    "0".repeat(least.saturating_sub(digits.len())) + digits
}

/// What `#` puts before the digits.
fn base_prefix(style: Style, verb: char) -> &'static str {
    match verb {
        'b' if style.sharp => "0b",
        'o' | 'O' if style.sharp => "0",
        'x' if style.sharp => "0x",
        'X' if style.sharp => "0X",
        _ => "",
    }
}

fn write_int(out: &mut String, style: Style, whole: i64, verb: char) {
    if whole == 0 && style.precision == Some(0) {
        return style.pad_with(out, "", ' ');
    }
    let size = whole.unsigned_abs();
    let digits = match verb {
        'b' => format!("{size:b}"),
        'o' | 'O' => format!("{size:o}"),
        'x' => format!("{size:x}"),
        'X' => format!("{size:X}"),
        _ => size.to_string(),
    };
    let sign = style.sign(whole < 0);
    let digits = match style.precision {
        Some(least) => with_zeros(&digits, least),
        None if style.pads_with_zeros() => {
            with_zeros(&digits, style.width.saturating_sub(sign.len()))
        }
        None => digits,
    };
    let prefix = match base_prefix(style, verb) {
        "0" if digits.starts_with('0') => "",
        prefix => prefix,
    };
    let octal_mark = if verb == 'O' { "0o" } else { "" };
    style.pad_with(out, &[sign, octal_mark, prefix, &digits].concat(), ' ');
}

/// Go's large integers format themselves, by slightly different rules.
fn write_big_int(out: &mut String, mut style: Style, whole: &Value, verb: char) -> Answer<()> {
    let base = match verb {
        'b' => 2,
        'o' | 'O' => 8,
        'd' | 's' | 'v' => 10,
        'x' | 'X' => 16,
        'p' | 'w' => return Err(fatal(format!("%{verb} would show Go's own memory"))),
        _ => {
            _ = write!(out, "%!{verb}(big.Int={})", in_base(whole, 10)?);
            return Ok(());
        }
    };
    let signed = float::in_case_of(verb, in_base(whole, base)?);
    let digits = with_zeros(signed.trim_start_matches('-'), style.precision.unwrap_or(0));
    let prefix = if verb == 'O' {
        "0o"
    } else {
        base_prefix(style, verb)
    };
    let lead = [style.sign(signed.starts_with('-')), prefix].concat();
    style.zero &= style.precision.is_none();
    style.pad_number(out, &lead, &digits);
    Ok(())
}
