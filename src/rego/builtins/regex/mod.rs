//! `regex.*`, with Go's syntax and Go's answers.

mod automaton;
mod pattern;
mod translate;

use std::ops::Range;
use std::time::Duration;

use super::answer::{Answer, OrUndefined, integer, is_defined, require};
use super::bounds::{room_for_bytes, room_for_items};
use crate::model::value::array;
use crate::model::{Fields, Value};
use crate::rego::budget;
pub use pattern::compiled;
use translate::{is_word_character, write_literal};

pub fn is_match(args: &[Value]) -> Answer {
    Ok(compiled(args[0].str())?.is_match(args[1].str())?.into())
}

/// For a pattern that is not a policy's. Nothing if it is invalid, or if it passes a limit.
pub fn go_matches(pattern: &str, text: &str, time_limit: Duration) -> Option<bool> {
    let mut kept = budget::Reservation::default();
    budget::with_limits(time_limit, &mut kept, || compiled(pattern)?.is_match(text)).ok()
}

pub fn is_valid(args: &[Value]) -> Answer {
    is_defined(args[0].text().defined().and_then(compiled))
}

/// An item for each match, up to the count in the third argument unless that is negative.
fn each_match(args: &[Value], mut item: impl FnMut(Range<usize>) -> Answer) -> Answer {
    let most = usize::try_from(integer(&args[2])?).unwrap_or(usize::MAX);
    let pattern = compiled(args[0].str())?;
    let mut matches = pattern.matches(args[1].str())?;
    let mut items = Vec::new();
    while items.len() < most
        && let Some(found) = matches.next_range()?
    {
        room_for_items(items.len() + 1)?;
        items.push(item(found)?);
    }
    Ok(items.into())
}

pub fn find(args: &[Value]) -> Answer {
    each_match(args, |found| Ok(args[1].str()[found].into()))
}

pub fn find_groups(args: &[Value]) -> Answer {
    let pattern = compiled(args[0].str())?;
    each_match(args, |found| {
        let groups = pattern.groups(args[1].str(), found)?;
        room_for_bytes(groups.iter().map(|group| group.len()).sum())?;
        Ok(array(groups))
    })
}

pub fn replace(args: &[Value]) -> Answer {
    let text = args[0].str();
    let pattern = compiled(args[1].str())?;
    let replacement = args[2].str();
    let has_references = replacement.contains('$');
    let mut matches = pattern.matches(text)?;
    let mut out = String::new();
    let mut copied = 0;
    while let Some(found) = matches.next_range()? {
        out += &text[copied..found.start];
        copied = found.end;
        if has_references {
            let groups = pattern.groups(text, found)?;
            expand(&mut out, replacement, &groups, &pattern.group_names)?;
        } else {
            out += replacement;
        }
        room_for_bytes(out.len())?;
    }
    Ok((out + &text[copied..]).into())
}

/// Writes a replacement with its `$1`, `${name}` and `$$` filled in.
fn expand(out: &mut String, mut rest: &str, groups: &[&str], names: &[String]) -> Answer<()> {
    while let Some((before, after)) = rest.split_once('$') {
        *out += before;
        if let Some((name, after)) = reference(after) {
            budget::spend(name.len() + names.len())?;
            *out += group(name, groups, names).unwrap_or_default();
            rest = after;
        } else {
            out.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
        room_for_bytes(out.len())?;
    }
    *out += rest;
    Ok(())
}

/// The name that follows a `$`, and the text after it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{').unwrap_or(text);
    let length = inside.find(|c: char| !is_word_character(c) && !c.is_alphabetic());
    let (name, mut after) = inside.split_at(length.unwrap_or(inside.len()));
    if text.starts_with('{') {
        after = after.strip_prefix('}')?;
    }
    (!name.is_empty()).then_some((name, after))
}

/// Of several groups with one name, the first that has matched.
fn group<'a>(name: &str, groups: &[&'a str], names: &[String]) -> Option<&'a str> {
    if let Ok(index) = name.parse::<usize>()
        && (name == "0" || !name.starts_with('0'))
    {
        return groups.get(index).copied();
    }
    let mut named = names.iter().zip(&groups[1..]);
    let (_, text) = named.find(|(own, text)| *own == name && !text.is_empty())?;
    Some(text)
}

/// Go leaves out the empty piece beside an empty match at either end.
pub fn split(args: &[Value]) -> Answer {
    let pattern = compiled(args[0].str())?;
    let text = args[1].str();
    if text.is_empty() && !args[0].str().is_empty() {
        return Ok(array([""]));
    }
    let mut matches = pattern.matches(text)?;
    let mut pieces = Vec::new();
    let mut last = 0..0;
    while let Some(found) = matches.next_range()? {
        room_for_items(pieces.len() + 1)?;
        if found.end != 0 {
            pieces.push(&text[last.end..found.start]);
        }
        last = found;
    }
    if last.start != text.len() {
        pieces.push(&text[last.end..]);
    }
    Ok(array(pieces))
}

/// A template is literal text, with regular expressions between delimiters.
pub fn template_match(args: &[Value]) -> Answer {
    let [open]: [u8; 1] = args[2].str().as_bytes().try_into().defined()?;
    let [close]: [u8; 1] = args[3].str().as_bytes().try_into().defined()?;
    let mut pattern = "^".to_owned();
    let mut depth = 0usize;
    for next in args[0].str().chars() {
        room_for_bytes(pattern.len())?;
        if next == char::from(open) {
            depth += 1;
            pattern.push(if depth == 1 { '(' } else { next });
        } else if next == char::from(close) {
            depth = depth.checked_sub(1).defined()?;
            pattern.push(if depth == 0 { ')' } else { next });
        } else if depth == 0 {
            write_literal(&mut pattern, next);
        } else {
            pattern.push(next);
        }
    }
    require(depth == 0)?;
    Ok(compiled(&(pattern + "$"))?.is_match(args[1].str())?.into())
}
