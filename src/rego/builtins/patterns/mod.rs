//! Regular expressions and globs.

mod translate;

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::strings::limited;
use super::{Answer, OrUndefined, Stop, integer, room_for_bytes, texts};
use crate::model::limits::{MIB, NESTING};
use crate::model::value::array;
use crate::model::{Fields, Value};

const CACHED_PATTERNS: usize = 256;
const COMPILED_BYTES: usize = 10 * MIB;

thread_local! {
    /// By the pattern in Go's syntax. `None` is one that is not valid.
    static COMPILED: RefCell<FxHashMap<Box<str>, Option<Rc<Regex>>>> = RefCell::default();
}

pub(super) fn compiled(pattern: &str) -> Answer<Rc<Regex>> {
    COMPILED.with_borrow_mut(|cache| {
        if let Some(known) = cache.get(pattern) {
            return known.clone().defined();
        }
        let build = |pattern: String| {
            RegexBuilder::new(&pattern)
                .octal(true)
                .size_limit(COMPILED_BYTES)
                .nest_limit(2 * NESTING as u32)
                .build()
        };
        let regex = match translate::regex(pattern).map(build) {
            Some(Ok(regex)) => Some(Rc::new(regex)),
            Some(Err(error))
                if matches!(error, regex::Error::CompiledTooBig(_))
                    || error.to_string().contains("nested") =>
            {
                return Err(Stop::Fatal(
                    "the pattern is too large to compile".to_owned(),
                ));
            }
            _ => None,
        };
        if cache.len() >= CACHED_PATTERNS {
            cache.clear();
        }
        cache.insert(pattern.into(), regex.clone());
        regex.defined()
    })
}

pub fn is_match(args: &[Value]) -> Answer {
    Ok(compiled(args[0].str())?.is_match(args[1].str()).into())
}

pub fn is_valid(args: &[Value]) -> Answer {
    match args[0].text().defined().and_then(compiled) {
        Err(Stop::Fatal(reason)) => Err(Stop::Fatal(reason)),
        other => Ok(other.is_ok().into()),
    }
}

fn at_most(count: &Value) -> Answer<usize> {
    Ok(usize::try_from(integer(count)?).unwrap_or(usize::MAX))
}

pub fn find(args: &[Value]) -> Answer {
    limited(
        compiled(args[0].str())?
            .find_iter(args[1].str())
            .take(at_most(&args[2])?)
            .map(|found| found.as_str()),
    )
}

pub fn find_groups(args: &[Value]) -> Answer {
    let regex = compiled(args[0].str())?;
    let matches = regex.captures_iter(args[1].str()).take(at_most(&args[2])?);
    limited(matches.map(|groups| {
        array(
            groups
                .iter()
                .map(|group| group.map_or("", |found| found.as_str())),
        )
    }))
}

pub fn replace(args: &[Value]) -> Answer {
    let (text, replacement) = (args[0].str(), args[2].str());
    let (mut out, mut done, references) = (String::new(), 0, replacement.matches('$').count());
    for groups in compiled(args[1].str())?.captures_iter(text) {
        let whole = groups.get_match();
        room_for_bytes(out.len() + references * whole.len())?;
        out += &text[done..whole.start()];
        groups.expand(replacement, &mut out);
        done = whole.end();
    }
    Ok((out + &text[done..]).into())
}

pub fn split(args: &[Value]) -> Answer {
    let (regex, text) = (compiled(args[0].str())?, args[1].str());
    if text.is_empty() && !args[0].str().is_empty() {
        return Ok(array([""]));
    }
    // Go leaves out the empty piece beside an empty match at either end.
    let skips_first = regex.find(text).is_some_and(|first| first.end() == 0);
    let skips_last = regex
        .find_iter(text)
        .last()
        .is_some_and(|last| last.start() == text.len());
    let count = regex.split(text).count() - usize::from(skips_last);
    limited(regex.split(text).take(count).skip(skips_first.into()))
}

pub fn template_match(args: &[Value]) -> Answer {
    let (&[open], &[close]) = (args[2].str().as_bytes(), args[3].str().as_bytes()) else {
        return Err(Stop::Undefined);
    };
    let (mut pattern, mut depth) = ("^".to_owned(), 0usize);
    for next in args[0].str().chars() {
        if next == char::from(open) {
            depth += 1;
            pattern.push(if depth == 1 { '(' } else { next });
        } else if next == char::from(close) {
            depth = depth.checked_sub(1).defined()?;
            pattern.push(if depth == 0 { ')' } else { next });
        } else if depth == 0 {
            translate::literal(&mut pattern, next);
        } else {
            pattern.push(next);
        }
    }
    (depth == 0).then_some(()).defined()?;
    Ok(compiled(&(pattern + "$"))?.is_match(args[1].str()).into())
}

pub fn glob_match(args: &[Value]) -> Answer {
    let delimiters = match texts(&args[1])? {
        none if none.is_empty() && args[1] != Value::Null => ".".to_owned(),
        each if each.iter().all(|delimiter| delimiter.chars().count() == 1) => each.concat(),
        _ => return Err(Stop::Undefined),
    };
    Ok(
        compiled(&translate::glob(args[0].str(), &delimiters).defined()?)?
            .is_match(args[2].str())
            .into(),
    )
}

pub fn glob_quote(args: &[Value]) -> Answer {
    let escaped = args[0].str().chars().flat_map(|next| {
        r"*?\[]{}"
            .contains(next)
            .then_some('\\')
            .into_iter()
            .chain([next])
    });
    Ok(escaped.collect::<String>().into())
}
