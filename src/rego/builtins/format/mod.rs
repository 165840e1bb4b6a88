//! `sprintf`, which is Go's: a mistake in a format shows in the message, and never loses it.

mod argument;
mod float;
mod style;

use std::fmt::Write;

use super::answer::Answer;
use super::bounds::room_for_bytes;
use crate::model::{Fields, Value};
use crate::rego::budget;
use argument::Argument;
use style::Style;

/// Go takes a larger width for a mistake.
const WIDEST: usize = 1_000_000;

pub fn sprintf(args: &[Value]) -> Answer {
    let format = args[0].str();
    room_for_bytes(format.len())?;
    let mut formatter = Formatter {
        rest: format,
        values: args[1].items(),
        next: 0,
        is_reordered: false,
        has_bad_index: false,
        out: String::with_capacity(format.len() + 64),
    };
    while let Some((text, rest)) = formatter.rest.split_once('%') {
        formatter.out += text;
        formatter.rest = rest;
        formatter.directive()?;
        room_for_bytes(formatter.out.len())?;
    }
    formatter.out += formatter.rest;
    formatter.extra_values()?;
    Ok(formatter.out.into())
}

struct Formatter<'a> {
    /// What is left of the format.
    rest: &'a str,
    values: &'a [Value],
    /// The index of the value that the next verb takes.
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
    out: String,
}

impl Formatter<'_> {
    /// What follows a `%`.
    fn directive(&mut self) -> Answer<()> {
        self.has_bad_index = false;
        let style = self.style()?;
        let mut rest = self.rest.chars();
        match (rest.next(), self.values.get(self.next)) {
            (None, _) => self.out += "%!(NOVERB)",
            (Some('%'), _) => self.out.push('%'),
            (Some(verb), _) if self.has_bad_index => _ = write!(self.out, "%!{verb}(BADINDEX)"),
            (Some(verb), None) => _ = write!(self.out, "%!{verb}(MISSING)"),
            (Some(verb), Some(value)) => {
                Argument::of(value)?.write(&mut self.out, style, verb)?;
                self.next += 1;
            }
        }
        self.rest = rest.as_str();
        Ok(())
    }

    fn extra_values(&mut self) -> Answer<()> {
        if self.is_reordered || self.next >= self.values.len() {
            return Ok(());
        }
        let mut lead = "%!(EXTRA ";
        for value in &self.values[self.next..] {
            let extra = Argument::of(value)?;
            self.out.extend([lead, extra.type_name(), "="]);
            extra.write(&mut self.out, Style::default(), 'v')?;
            room_for_bytes(self.out.len())?;
            lead = ", ";
        }
        self.out.push(')');
        Ok(())
    }

    fn eat(&mut self, wanted: char) -> bool {
        let rest = self.rest.strip_prefix(wanted);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// What stands between the `%` and the verb. An index may come before a `*` or the verb only.
    fn style(&mut self) -> Answer<Style> {
        let mut style = self.flags();
        let mut follows_index = self.index()?;
        if self.eat('*') {
            self.starred_width(&mut style);
            follows_index = false;
        } else if let Some(width) = self.number() {
            style.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest.len() > 1 && self.eat('.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index()?;
            if self.eat('*') {
                self.starred_precision(&mut style);
                follows_index = false;
            } else {
                style.precision = self.number().or(Some(0));
            }
        }
        if !follows_index {
            self.index()?;
        }
        Ok(style)
    }

    fn flags(&mut self) -> Style {
        let mut style = Style::default();
        loop {
            match self.rest.bytes().next() {
                Some(b'-') => style.left = true,
                Some(b'+') => style.plus = true,
                Some(b' ') => style.space = true,
                Some(b'0') => style.zero = true,
                Some(b'#') => style.sharp = true,
                _ => return style,
            }
            self.rest = &self.rest[1..];
        }
    }

    /// A number that is too large swallows the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(length);
        let number = small_number(digits);
        let is_too_large = number.is_none() && length > 0;
        self.rest = if is_too_large { "" } else { rest };
        number
    }

    /// `[2]` chooses the next value. Says whether there was such a number.
    fn index(&mut self) -> Answer<bool> {
        if !self.eat('[') {
            return Ok(false);
        }
        budget::spend(self.rest.len())?;
        self.is_reordered = true;
        let mut number = None;
        if self.rest.len() >= 2
            && let Some((inside, rest)) = self.rest.split_once(']')
        {
            self.rest = rest;
            number = small_number(inside);
        }
        match number.filter(|number| (1..=self.values.len()).contains(number)) {
            Some(number) => self.next = number - 1,
            None => self.has_bad_index = true,
        }
        Ok(number.is_some())
    }

    /// The value of a `*`.
    fn starred(&mut self) -> Option<i64> {
        let value = self.values.get(self.next)?;
        self.next += 1;
        argument::int(value).filter(|number| number.unsigned_abs() <= WIDEST as u64)
    }

    fn starred_width(&mut self, style: &mut Style) {
        match self.starred() {
            Some(width) => {
                style.width = width.unsigned_abs() as usize;
                style.left |= width < 0;
            }
            None => self.out += "%!(BADWIDTH)",
        }
    }

    fn starred_precision(&mut self, style: &mut Style) {
        style.precision = self.starred().and_then(|digits| digits.try_into().ok());
        if style.precision.is_none() {
            self.out += "%!(BADPREC)";
        }
    }
}

fn small_number(digits: &str) -> Option<usize> {
    let number: usize = digits.parse().ok()?;
    (number / 10 <= WIDEST && !digits.starts_with('+')).then_some(number)
}
