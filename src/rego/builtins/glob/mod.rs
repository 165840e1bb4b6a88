//! `glob.match` and `glob.quote_meta`.
//!
//! OPA's answers do not follow from what each wildcard means. Its library cuts a pattern into a
//! tree, and takes shortcuts for some shapes: `/var/**/x` is a prefix and a suffix that may
//! overlap, so it matches `/var/x`. Policies rely on that, so `plan` makes the same cuts and
//! `matcher` takes the same shortcuts. The end-to-end tests hold them to the real `opa`.

mod matcher;
mod plan;
mod syntax;

use std::cell::RefCell;

use super::answer::{Answer, fatal, require, texts};
use super::bounds::room_for_bytes;
use super::recent::Recent;
use crate::model::limits::PATTERN_BYTES;
use crate::model::{Fields, Value};
use matcher::Matcher;

thread_local! {
    static COMPILED: RefCell<Recent<Matcher>> = RefCell::default();
}

pub fn is_match(args: &[Value]) -> Answer {
    let pattern = args[0].str();
    let delimiters = delimiters(&args[1])?;
    if pattern.len() + delimiters.len() > PATTERN_BYTES {
        return Err(fatal("the pattern is too large to compile"));
    }
    let key = format!("{}:{delimiters}{pattern}", delimiters.len());
    let matcher = COMPILED.with_borrow_mut(|recent| {
        recent.get_or_make(&key, || plan::plan(&syntax::parse(pattern)?, &delimiters))
    })?;
    Ok(matcher.matches(args[2].str().as_bytes())?.into())
}

/// `null` means none, and an empty array means a dot.
fn delimiters(listed: &Value) -> Answer<String> {
    let each = texts(listed)?;
    require(each.iter().all(|text| text.chars().take(2).count() == 1))?;
    if each.is_empty() && *listed != Value::Null {
        return Ok(".".to_owned());
    }
    Ok(each.concat())
}

pub fn quote(args: &[Value]) -> Answer {
    room_for_bytes(args[0].str().len())?;
    let mut out = String::new();
    for next in args[0].str().chars() {
        if matches!(next, '*' | '?' | '\\' | '[' | ']' | '{' | '}') {
            out.push('\\');
        }
        out.push(next);
    }
    Ok(out.into())
}
