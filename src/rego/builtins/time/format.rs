//! Writes a time in one of Go's layouts.

use std::fmt::Write;

use jiff::ZonedDateTime;

use super::layout::{Element, Elements, Field, Fraction, MONTHS, Padding, WEEKDAYS};
use crate::rego::builtins::answer::Answer;
use crate::rego::builtins::bounds::room_for_bytes;

pub fn weekday(time: &ZonedDateTime) -> &'static str {
    WEEKDAYS[time.weekday().to_sunday_zero_offset() as usize]
}

pub fn format(time: &ZonedDateTime, nanosecond: i64, layout: &str) -> Answer<String> {
    let mut out = String::new();
    for element in Elements(layout) {
        match element {
            Element::Literal(next) => out.push(next),
            Element::Number(field, padding) => write_number(&mut out, time, field, padding),
            Element::MonthName(length) => {
                out.extend(MONTHS[time.month() as usize - 1].chars().take(length));
            }
            Element::WeekdayName(length) => out.extend(weekday(time).chars().take(length)),
            Element::Meridiem(words) => out += words[usize::from(time.hour() >= 12)],
            Element::ZoneName => {
                out += time
                    .time_zone()
                    .to_offset_info(time.timestamp())
                    .abbreviation();
            }
            Element::Offset(spelling) => write_offset(&mut out, time.offset().seconds(), spelling),
            Element::Fraction(fraction) => write_fraction(&mut out, nanosecond, fraction),
        }
        room_for_bytes(out.len())?;
    }
    Ok(out)
}

fn write_number(out: &mut String, time: &ZonedDateTime, field: Field, padding: Padding) {
    let number = match field {
        Field::Year => time.year(),
        Field::ShortYear => time.year() % 100,
        Field::Month => time.month().into(),
        Field::Day => time.day().into(),
        Field::DayOfYear => time.day_of_year(),
        Field::Hour => time.hour().into(),
        Field::Hour12 => ((time.hour() + 11) % 12 + 1).into(),
        Field::Minute => time.minute().into(),
        Field::Second => time.second().into(),
    };
    let width = field.width();
    _ = match padding {
        Padding::None => write!(out, "{number}"),
        Padding::Zeros => write!(out, "{number:0width$}"),
        Padding::Spaces => write!(out, "{number:width$}"),
    };
}

fn write_offset(out: &mut String, seconds: i32, spelling: &str) {
    if seconds == 0 && spelling.starts_with('Z') {
        return out.push('Z');
    }
    out.push(if seconds <= -60 { '-' } else { '+' });
    let size = seconds.abs();
    let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
    let count = spelling.bytes().filter(u8::is_ascii_digit).count() / 2;
    *out += &parts[..count].join(if spelling.contains(':') { ":" } else { "" });
}

fn write_fraction(out: &mut String, nanosecond: i64, fraction: Fraction) {
    let all = format!("{nanosecond:09}");
    let mut digits = &all[..fraction.digits.min(all.len())];
    if fraction.drops_zeros {
        digits = digits.trim_end_matches('0');
    }
    if !digits.is_empty() {
        out.push(fraction.separator);
        *out += digits;
    }
}
