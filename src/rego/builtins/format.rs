//! `sprintf`, which is Go's: a mistake in a format shows in the message, and never loses it.

use std::borrow::Cow;
use std::fmt::Write;

use super::numbers::float;
use super::text::{quoted, shown};
use super::{Answer, room_for_bytes};
use crate::model::{Fields, Value};

/// Go takes a larger width for a mistake.
const WIDEST: usize = 1_000_000;

/// What OPA hands to Go for a value.
enum Argument<'a> {
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
}

impl<'a> Argument<'a> {
    fn of(value: &'a Value) -> Answer<Self> {
        Ok(match value {
            Value::String(text) => Self::Text(Cow::Borrowed(text)),
            Value::Number(number) => number
                .as_i128()
                .map_or_else(|| Self::Float(float(value)), Self::Integer),
            other => Self::Text(shown(other)?.into()),
        })
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Integer(whole) if i64::try_from(*whole).is_ok() => "int",
            Self::Integer(_) => "*big.Int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Style {
    left: bool,
    plus: bool,
    space: bool,
    zero: bool,
    sharp: bool,
    width: usize,
    precision: Option<usize>,
}

struct Formatter<'a> {
    rest: &'a str,
    values: &'a [Value],
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
    out: String,
}

pub fn sprintf(args: &[Value]) -> Answer {
    let (rest, values) = (args[0].str(), args[1].items());
    let out = String::with_capacity(rest.len() + 32 * values.len());
    let mut formatter = Formatter {
        rest,
        values,
        next: 0,
        is_reordered: false,
        has_bad_index: false,
        out,
    };
    while let Some((text, rest)) = formatter.rest.split_once('%') {
        formatter.out += text;
        formatter.rest = rest;
        formatter.directive()?;
        room_for_bytes(formatter.out.len())?;
    }
    let Formatter {
        mut out,
        rest,
        next,
        is_reordered,
        ..
    } = formatter;
    out += rest;
    if !is_reordered && next < values.len() {
        for (index, value) in values[next..].iter().enumerate() {
            let extra = Argument::of(value)?;
            _ = write!(
                out,
                "{}{}=",
                if index == 0 { "%!(EXTRA " } else { ", " },
                extra.type_name()
            );
            Style::default().write(&mut out, &extra, 'v');
            room_for_bytes(out.len())?;
        }
        out.push(')');
    }
    Ok(out.into())
}

impl Formatter<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest
            .strip_prefix(wanted)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = self
            .rest
            .split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let number = digits
            .parse::<usize>()
            .ok()
            .filter(|number| number / 10 <= WIDEST);
        self.rest = if number.is_none() && !digits.is_empty() {
            ""
        } else {
            rest
        };
        number
    }

    /// `[2]` chooses the next argument.
    fn index(&mut self) -> bool {
        if !self.eat('[') {
            return false;
        }
        self.is_reordered = true;
        let inside = self
            .rest
            .split_once(']')
            .filter(|_| self.rest.len() >= 2)
            .map(|(inside, rest)| {
                self.rest = rest;
                inside
            });
        let number = inside
            .filter(|inside| !inside.starts_with('+'))
            .and_then(|inside| inside.parse::<usize>().ok());
        match number.filter(|number| (1..=self.values.len()).contains(number)) {
            Some(number) => self.next = number - 1,
            None => self.has_bad_index = true,
        }
        number.is_some()
    }

    /// The value of a `*`.
    fn starred(&mut self) -> Option<i64> {
        let value = self.values.get(self.next)?;
        self.next += 1;
        value
            .as_i64()
            .ok()
            .filter(|number| number.unsigned_abs() <= WIDEST as u64)
    }

    fn style(&mut self) -> Style {
        let mut style = Style::default();
        loop {
            *match self.rest.bytes().next() {
                Some(b'-') => &mut style.left,
                Some(b'+') => &mut style.plus,
                Some(b' ') => &mut style.space,
                Some(b'0') => &mut style.zero,
                Some(b'#') => &mut style.sharp,
                _ => break,
            } = true;
            self.rest = &self.rest[1..];
        }
        let mut follows_index = self.index();
        if self.eat('*') {
            match self.starred() {
                Some(width) => {
                    (style.width, style.left) =
                        (width.unsigned_abs() as usize, style.left || width < 0)
                }
                None => self.out += "%!(BADWIDTH)",
            }
            follows_index = false;
        } else if let Some(width) = self.number() {
            style.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest.len() > 1 && self.eat('.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index();
            if self.eat('*') {
                style.precision = self
                    .starred()
                    .and_then(|precision| precision.try_into().ok());
                self.out += if style.precision.is_none() {
                    "%!(BADPREC)"
                } else {
                    ""
                };
                follows_index = false;
            } else {
                style.precision = self.number().or(Some(0));
            }
        }
        if !follows_index {
            self.index();
        }
        style
    }

    fn directive(&mut self) -> Answer<()> {
        self.has_bad_index = false;
        let style = self.style();
        let mut rest = self.rest.chars();
        match (rest.next(), self.values.get(self.next)) {
            (None, _) => self.out += "%!(NOVERB)",
            (Some('%'), _) => self.out.push('%'),
            (Some(verb), _) if self.has_bad_index => _ = write!(self.out, "%!{verb}(BADINDEX)"),
            (Some(verb), None) => _ = write!(self.out, "%!{verb}(MISSING)"),
            (Some(verb), Some(value)) => {
                let plain = if verb == 'v' {
                    Style {
                        plus: false,
                        ..style
                    }
                } else {
                    style
                };
                plain.write(&mut self.out, &Argument::of(value)?, verb);
                self.next += 1;
            }
        }
        self.rest = rest.as_str();
        Ok(())
    }
}

impl Style {
    fn write(self, out: &mut String, argument: &Argument, verb: char) {
        let character = |code: i128| {
            u32::try_from(code)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or('\u{fffd}')
                .to_string()
        };
        match (argument, verb) {
            (_, 'T') => self.pad(out, self.cut(argument.type_name())),
            (Argument::Text(text), 'v') if self.sharp => {
                self.pad(out, &quoted(self.cut(text), '"', false))
            }
            (Argument::Text(text), 'v' | 's') => self.pad(out, self.cut(text)),
            (Argument::Text(text), 'q') => match self.cut(text) {
                text if self.sharp
                    && !text
                        .contains(|c: char| c == '`' || (c.is_ascii_control() && c != '\t')) =>
                {
                    self.pad(out, &format!("`{text}`"))
                }
                text => self.pad(out, &quoted(text, '"', self.plus)),
            },
            (Argument::Text(text), 'x' | 'X') => self.pad(out, &in_case(self.bytes(text), verb)),
            (Argument::Integer(whole), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                self.integer(out, *whole, verb)
            }
            (Argument::Integer(whole), 's') if argument.type_name() != "int" => {
                self.integer(out, *whole, 'd')
            }
            (Argument::Integer(code), 'c') => self.pad(out, &character(*code)),
            (Argument::Integer(code), 'q') => {
                self.pad(out, &quoted(&character(*code), '\'', self.plus))
            }
            (Argument::Integer(code), 'U') => {
                let digits = self.precision.unwrap_or(0).clamp(4, u16::MAX.into());
                Self {
                    zero: false,
                    ..self
                }
                .pad(out, &format!("U+{:0digits$X}", *code as u64))
            }
            (Argument::Float(float), 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G') => {
                let digits = in_case(self.float(float.abs(), verb.to_ascii_lowercase()), verb);
                self.signed(out, float.is_sign_negative(), &digits);
            }
            _ => {
                _ = write!(out, "%!{verb}({}=", argument.type_name());
                Self {
                    sharp: false,
                    ..self
                }
                .write(out, argument, 'v');
                out.push(')');
            }
        }
    }

    fn cut(self, text: &str) -> &str {
        self.precision
            .and_then(|length| text.char_indices().nth(length))
            .map_or(text, |(end, _)| &text[..end])
    }

    fn pad(self, out: &mut String, text: &str) {
        if self.width == 0 {
            return out.push_str(text);
        }
        let padding = if self.zero && !self.left { "0" } else { " " }
            .repeat(self.width.saturating_sub(text.chars().count()));
        out.extend(if self.left {
            [text, &padding]
        } else {
            [&padding, text]
        });
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match self {
            _ if is_negative => "-",
            Self { plus: true, .. } => "+",
            Self { space: true, .. } => " ",
            _ => "",
        }
    }

    fn signed(self, out: &mut String, is_negative: bool, digits: &str) {
        let sign = self.sign(is_negative);
        if self.zero && !self.left {
            *out += sign;
            Self {
                width: self.width.saturating_sub(sign.len()),
                ..self
            }
            .pad(out, digits);
        } else {
            self.pad(out, &format!("{sign}{digits}"));
        }
    }

    fn bytes(self, text: &str) -> String {
        let bytes = text
            .bytes()
            .take(self.precision.unwrap_or(usize::MAX))
            .enumerate();
        let each = bytes.map(|(index, byte)| {
            let prefix = if self.sharp && (self.space || index == 0) {
                "0x"
            } else {
                ""
            };
            format!(
                "{}{prefix}{byte:02x}",
                if self.space && index > 0 { " " } else { "" }
            )
        });
        each.collect()
    }

    fn integer(self, out: &mut String, whole: i128, verb: char) {
        let (size, sign) = (whole.unsigned_abs(), self.sign(whole < 0));
        let (digits, prefix) = match verb {
            _ if whole == 0 && self.precision == Some(0) => {
                return Self {
                    zero: false,
                    ..self
                }
                .pad(out, "");
            }
            'b' => (format!("{size:b}"), "0b"),
            'o' | 'O' => (format!("{size:o}"), "0"),
            'x' => (format!("{size:x}"), "0x"),
            'X' => (format!("{size:X}"), "0X"),
            _ => (size.to_string(), ""),
        };
        let fill = if self.zero && !self.left {
            self.width.saturating_sub(sign.len())
        } else {
            0
        };
        let digits =
            "0".repeat(self.precision.unwrap_or(fill).saturating_sub(digits.len())) + &digits;
        let prefix = if self.sharp && !(prefix == "0" && digits.starts_with('0')) {
            prefix
        } else {
            ""
        };
        Self {
            zero: false,
            ..self
        }
        .pad(
            out,
            &[sign, if verb == 'O' { "0o" } else { "" }, prefix, &digits].concat(),
        );
    }

    fn float(self, size: f64, verb: char) -> String {
        // Rust's formatter takes no more, and a float has no digits that far out.
        let precision = self
            .precision
            .map(|precision| precision.min(u16::MAX as usize - 1));
        let scientific = |decimals: Option<usize>| {
            let text = decimals.map_or_else(
                || format!("{size:e}"),
                |decimals| format!("{size:.decimals$e}"),
            );
            let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (mantissa.to_owned(), exponent.parse::<i64>().unwrap_or(0))
        };
        let with_exponent =
            |(mantissa, exponent): (String, i64)| format!("{mantissa}e{exponent:+03}");
        match verb {
            'f' => format!("{size:.*}", precision.unwrap_or(6)),
            'e' => with_exponent(scientific(precision.or(Some(6)))),
            _ => {
                let (mantissa, exponent) = scientific(precision.map(|digits| digits.max(1) - 1));
                let mantissa = if mantissa.contains('.') {
                    mantissa.trim_end_matches('0').trim_end_matches('.')
                } else {
                    &mantissa
                };
                let digits = mantissa.replace('.', "").len() as i64;
                if exponent < -4 || exponent >= precision.map_or(6, |digits| digits.max(1) as i64) {
                    return with_exponent((mantissa.to_owned(), exponent));
                }
                let rounded: f64 = format!("{mantissa}e{exponent}").parse().unwrap_or(size);
                format!("{rounded:.*}", (digits - 1 - exponent).max(0) as usize)
            }
        }
    }
}

fn in_case(text: String, verb: char) -> String {
    if verb.is_ascii_uppercase() {
        text.to_ascii_uppercase()
    } else {
        text
    }
}
