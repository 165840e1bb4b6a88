//! `matches`, `find` and `findAll`, on the engine that gives Rego Go's answers.

use super::overload::Row;
use super::strings::most;
use crate::cel::cost::Cost::Regex;
use crate::cel::stop::{Answer, Stop};
use crate::cel::value::Val;
use crate::rego::{self, go_pattern};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("matches .matches(string, string) -> bool", Regex, matches),
    Row(".find(string, string) -> string", Regex,
        |args| Ok(found(args, 1)?.pop().unwrap_or_default().into())),
    Row(".findAll(string, string) -> list(string)", Regex, find_all),
    Row(".findAll(string, string, int) -> list(string)", Regex, find_all),
];

fn stop(stop: rego::Stop) -> Stop {
    Stop::from_builtin(stop, "invalid regular expression")
}

pub fn check_pattern(source: &str) -> Answer<()> {
    go_pattern(source).map(drop).map_err(stop)
}

fn matches(args: &[Val]) -> Answer<Val> {
    let pattern = go_pattern(args[1].str()?).map_err(stop)?;
    pattern
        .is_match(args[0].str()?)
        .map(Val::Bool)
        .map_err(stop)
}

fn find_all(args: &[Val]) -> Answer<Val> {
    found(args, most(args.get(2))?).map(Val::list)
}

fn found(args: &[Val], most: usize) -> Answer<Vec<&str>> {
    let text = args[0].str()?;
    let pattern = go_pattern(args[1].str()?).map_err(stop)?;
    let mut matches = pattern.matches(text).map_err(stop)?;
    let mut found = Vec::new();
    while found.len() < most
        && let Some(range) = matches.next_range().map_err(stop)?
    {
        found.push(&text[range]);
    }
    Ok(found)
}
