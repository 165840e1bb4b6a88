//! Kubernetes' semantic version library.

use super::overload::{PASS, Row, UNIT, succeeds};
use crate::cel::stop::{Answer, error};
use crate::cel::value::{Opaque, Val};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("semver(string) -> Semver", PASS, semver),
    Row("semver(string, bool) -> Semver", PASS, semver),
    Row("isSemver(string) -> bool", PASS, |args| succeeds(semver(args))),
    Row("isSemver(string, bool) -> bool", PASS, |args| succeeds(semver(args))),
    Row(".major(Semver) -> int", UNIT, |args| number_at(args, 0)),
    Row(".minor(Semver) -> int", UNIT, |args| number_at(args, 1)),
    Row(".patch(Semver) -> int", UNIT, |args| number_at(args, 2)),
    Row(".compareTo(Semver, Semver) -> int", UNIT, |args| compare(args).map(Val::Int)),
    Row(".isGreaterThan(Semver, Semver) -> bool", UNIT, |args| Ok((compare(args)? > 0).into())),
    Row(".isLessThan(Semver, Semver) -> bool", UNIT, |args| Ok((compare(args)? < 0).into())),
];

/// The order of the fields is the order of precedence.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: [u64; 3],
    is_release: bool,
    prerelease: Vec<Identifier>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

impl Opaque for Version {
    fn type_name(&self) -> &'static str {
        "Semver"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        Ok(self == other.downcast::<Self>()?)
    }
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|it: &u64| it.to_string() == text)
}

fn is_word(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'-')
}

fn identifier(text: &str) -> Option<Identifier> {
    if text.bytes().all(|it| it.is_ascii_digit()) {
        return number(text).map(Identifier::Number);
    }
    is_word(text).then(|| Identifier::Word(text.to_owned()))
}

fn parse(text: &str) -> Option<Version> {
    let (version, build) = text.split_once('+').unwrap_or((text, "0"));
    let mut parts = version.splitn(2, '-');
    let numbers: Vec<u64> = parts
        .next()?
        .split('.')
        .map(number)
        .collect::<Option<_>>()?;
    let identifiers = parts.flat_map(|prerelease| prerelease.split('.'));
    let prerelease: Vec<_> = identifiers.map(identifier).collect::<Option<_>>()?;
    build.split('.').all(is_word).then_some(Version {
        numbers: numbers.try_into().ok()?,
        is_release: prerelease.is_empty(),
        prerelease,
    })
}

/// Without a leading `v` and leading zeros, and with three numbers.
fn normalized(text: &str) -> String {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let trimmed = part.trim_start_matches('0');
        parts.push(match trimmed.bytes().next() {
            _ if part.len() < 2 => part.to_owned(),
            Some(b'1'..=b'9') => trimmed.to_owned(),
            _ => format!("0{trimmed}"),
        });
    }
    parts.resize(3, "0".to_owned());
    parts.join(".")
}

fn semver(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    let version = match args.get(1) {
        Some(Val::Bool(true)) => parse(&normalized(text)),
        _ => parse(text),
    };
    version
        .map(Val::opaque)
        .ok_or_else(|| error("not a semantic version"))
}

fn number_at(args: &[Val], place: usize) -> Answer<Val> {
    Ok(Val::Int(
        args[0].downcast::<Version>()?.numbers[place] as i64,
    ))
}

fn compare(args: &[Val]) -> Answer<i64> {
    Ok(args[0].downcast::<Version>()?.cmp(args[1].downcast()?) as i64)
}
