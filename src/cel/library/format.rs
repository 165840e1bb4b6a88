//! `format()` of the strings library. Of its verbs, `%s` and `%d` are evaluated.

use super::conversions::spelling;
use super::overload::{PASS, Row};
use crate::cel::stop::{Answer, error, unsupported};
use crate::cel::value::Val;
use crate::rego::{budget, go_quoted};

pub const ROWS: &[Row] = &[Row(".format(string, list(dyn)) -> string", PASS, format)];

enum Piece<'a> {
    Text(&'a str),
    Verb(char),
}

fn pieces(mut rest: &str) -> Answer<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((text, clause)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        let mut after = match clause.strip_prefix('.') {
            Some(precision) if precision.starts_with(|it: char| it.is_ascii_digit()) => precision
                .trim_start_matches(|it: char| it.is_ascii_digit())
                .chars(),
            _ => clause.chars(),
        };
        pieces.push(match after.next() {
            Some('%') if clause.starts_with('%') => Piece::Text("%"),
            Some(verb) if "sdfebxXo".contains(verb) => Piece::Verb(verb),
            _ => return Err(error("could not parse formatting clause")),
        });
        rest = after.as_str();
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

pub fn format_verbs(format: &str) -> Answer<Vec<char>> {
    let verbs = pieces(format)?.into_iter().filter_map(|piece| match piece {
        Piece::Verb(verb) => Some(verb),
        Piece::Text(_) => None,
    });
    Ok(verbs.collect())
}

fn format(args: &[Val]) -> Answer<Val> {
    let mut values = args[1].items()?.iter();
    let mut out = String::new();
    for piece in pieces(args[0].str()?)? {
        match piece {
            Piece::Text(text) => out += text,
            Piece::Verb(verb) => {
                let value = values
                    .next()
                    .ok_or_else(|| error("too few arguments to format"))?;
                write(&mut out, verb, value)?;
            }
        }
    }
    Ok(out.into())
}

fn write(out: &mut String, verb: char, value: &Val) -> Answer<()> {
    budget::spend(value.length())?;
    match (verb, value) {
        ('s', Val::Null) => *out += "null",
        ('s', Val::List(list)) => write_list(out, &list.items)?,
        ('s', _) | ('d', Val::Int(_) | Val::Uint(_)) => *out += &spelling(value)?,
        ('d', _) => return Err(error("decimal clause can only be used on integers")),
        _ => return Err(unsupported(&format!("%{verb} in a format"))),
    }
    Ok(())
}

fn write_list(out: &mut String, items: &[Val]) -> Answer<()> {
    out.push('[');
    for (index, item) in items.iter().enumerate() {
        budget::spend(1 + item.length())?;
        if index > 0 {
            *out += ", ";
        }
        match item {
            Val::String(text) => *out += &go_quoted(text, '"', false),
            Val::Null | Val::Bool(_) | Val::Int(_) | Val::Uint(_) | Val::List(_) => {
                write(out, 's', item)?;
            }
            _ => {
                return Err(unsupported(&format!(
                    "%s of a list of {}",
                    item.type_name()
                )));
            }
        }
    }
    out.push(']');
    Ok(())
}
