//! The standard string functions and version 2 of the strings library. Places count characters.

use super::overload::{PASS, Row, UNIT};
use crate::cel::cost::Cost::{BuildsString, Deep, Passes, Substring};
use crate::cel::stop::{Answer, Stop, error};
use crate::cel::value::Val;
use crate::rego::budget;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(".contains(string, string) -> bool", Substring,
        |args| Ok(args[0].str()?.contains(args[1].str()?).into())),
    Row(".startsWith(string, string) -> bool", PASS,
        |args| Ok(args[0].str()?.starts_with(args[1].str()?).into())),
    Row(".endsWith(string, string) -> bool", PASS,
        |args| Ok(args[0].str()?.ends_with(args[1].str()?).into())),
    Row(".charAt(string, int) -> string", UNIT, char_at),
    Row(".indexOf(string, string) -> int", Deep, index_of),
    Row(".indexOf(string, string, int) -> int", Deep, index_of),
    Row(".lastIndexOf(string, string) -> int", Deep, last_index_of),
    Row(".lastIndexOf(string, string, int) -> int", Deep, last_index_of),
    Row(".lowerAscii(string) -> string", PASS,
        |args| Ok(args[0].str()?.to_ascii_lowercase().into())),
    Row(".upperAscii(string) -> string", PASS,
        |args| Ok(args[0].str()?.to_ascii_uppercase().into())),
    Row(".trim(string) -> string", PASS, |args| Ok(args[0].str()?.trim().into())),
    Row(".replace(string, string, string) -> string", Passes(2), replace),
    Row(".replace(string, string, string, int) -> string", Passes(2), replace),
    Row(".split(string, string) -> list(string)", Passes(2), split),
    Row(".split(string, string, int) -> list(string)", Passes(2), split),
    Row(".substring(string, int) -> string", PASS, substring),
    Row(".substring(string, int, int) -> string", PASS, substring),
    Row(".join(list(string)) -> string", BuildsString, join),
    Row(".join(list(string), string) -> string", BuildsString, join),
    Row("strings.quote(string) -> string", PASS, |args| Ok(quote(args[0].str()?).into())),
];

fn out_of_range(place: i64) -> Stop {
    error(format!("index out of range: {place}"))
}

/// Where the character at `place` starts. The end of the text is a place too.
fn offset(text: &str, place: i64) -> Answer<usize> {
    let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let found = usize::try_from(place).ok().and_then(|it| offsets.nth(it));
    found.ok_or_else(|| out_of_range(place))
}

fn place_of(text: &str, offset: Option<usize>) -> Val {
    Val::Int(offset.map_or(-1, |at| text[..at].chars().count() as i64))
}

/// An argument that limits a count, where a negative one or none means no limit.
pub fn most(count: Option<&Val>) -> Answer<usize> {
    let count = count.map_or(Ok(-1), Val::int)?;
    Ok(count.try_into().unwrap_or(usize::MAX))
}

fn char_at(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let rest = &text[offset(text, args[1].int()?)?..];
    Ok(String::from_iter(rest.chars().next()).into())
}

fn index_of(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let sought = args[1].str()?;
    let from = args.get(2).map_or(Ok(0), Val::int)?;
    match offset(text, from) {
        _ if sought.is_empty() => Ok(Val::Int(from)),
        Ok(start) => Ok(place_of(
            text,
            text[start..].find(sought).map(|at| start + at),
        )),
        Err(stop) if from < 0 => Err(stop),
        Err(_) => Ok(Val::Int(-1)),
    }
}

fn last_index_of(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let sought = args[1].str()?;
    let Some(from) = args.get(2).map(Val::int).transpose()? else {
        return Ok(place_of(text, text.rfind(sought)));
    };
    match offset(text, from) {
        _ if sought.is_empty() => Ok(Val::Int(from)),
        Ok(start) if start < text.len() => {
            let end = text.floor_char_boundary(start + sought.len());
            Ok(place_of(text, text[..end].rfind(sought)))
        }
        Err(stop) if from < 0 => Err(stop),
        _ => Ok(Val::Int(-1)),
    }
}

fn replace(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let old = args[1].str()?;
    let new = args[2].str()?;
    let count = text.matches(old).take(most(args.get(3))?).count();
    budget::reserve(count.saturating_mul(2 * new.len()))?;
    Ok(text.replacen(old, new, count).into())
}

fn split(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let separator = args[1].str()?;
    let most = most(args.get(2))?;
    if !separator.is_empty() {
        return Ok(Val::list(text.splitn(most, separator)));
    }
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).take(most).collect();
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    Ok(Val::list(
        starts
            .iter()
            .zip(ends)
            .map(|(start, end)| &text[*start..end]),
    ))
}

fn substring(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let start = offset(text, args[1].int()?)?;
    let end = args
        .get(2)
        .map_or(Ok(text.len()), |end| offset(text, end.int()?))?;
    let part = text.get(start..end).map(Val::from);
    part.ok_or_else(|| error("invalid substring range"))
}

fn join(args: &[Val]) -> Answer<Val> {
    let separator = args.get(1).map_or(Ok(""), Val::str)?;
    let parts = args[0].items()?.iter().map(Val::str);
    let parts = parts.collect::<Answer<Vec<_>>>()?;
    budget::reserve(
        parts
            .iter()
            .map(|it| 2 * (it.len() + separator.len()))
            .sum(),
    )?;
    Ok(parts.join(separator).into())
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for next in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(next) {
            Some(index) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[index])]),
            None => quoted.push(next),
        }
    }
    quoted + "\""
}
