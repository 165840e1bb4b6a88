//! Strings as Go treats them.

use std::cmp::Ordering;

use super::{
    Answer, OrUndefined, Stop, integer, room_for_bytes, room_for_items, texts, time_for_pairs,
};
use crate::model::value::array;
use crate::model::{Fields, Value};

pub fn concat(args: &[Value]) -> Answer {
    let (separator, parts) = (args[0].str(), texts(&args[1])?);
    room_for_bytes(
        parts
            .iter()
            .map(|part| part.len() + separator.len())
            .sum::<usize>()
            .saturating_sub(separator.len()),
    )?;
    Ok(parts.join(separator).into())
}

/// Where the part starts, in characters. The places may overlap.
fn places<'a>(text: &'a str, part: &'a str) -> Answer<impl Iterator<Item = usize>> {
    let step = part.chars().next().defined()?.len_utf8();
    let (mut rest, mut passed) = (text, 0);
    Ok(std::iter::from_fn(move || {
        let at = rest.find(part)?;
        passed += rest[..at].chars().count() + 1;
        rest = &rest[at + step..];
        Some(passed - 1)
    }))
}

pub fn index_of(args: &[Value]) -> Answer {
    Ok(places(args[0].str(), args[1].str())?
        .next()
        .map_or((-1).into(), Value::from))
}

pub fn indexes_of(args: &[Value]) -> Answer {
    time_for_pairs(args[0].str().len(), args[1].str().len())?;
    limited(places(args[0].str(), args[1].str())?)
}

/// An array that is given up on once it is too long.
pub fn limited<T: Into<Value>>(items: impl Iterator<Item = T>) -> Answer {
    let checked = items
        .enumerate()
        .map(|(index, item)| room_for_items(index + 1).map(|()| item.into()));
    checked.collect::<Answer<Vec<Value>>>().map(Value::from)
}

/// Go changes one character into one, whatever stands around it.
pub fn lower(args: &[Value]) -> Answer {
    Ok(args[0]
        .str()
        .chars()
        .flat_map(|old| old.to_lowercase().next())
        .collect::<String>()
        .into())
}

pub fn upper(args: &[Value]) -> Answer {
    let upper = |old: char| {
        if old.to_uppercase().len() == 1 {
            old.to_uppercase().next()
        } else {
            Some(old)
        }
    };
    Ok(args[0]
        .str()
        .chars()
        .flat_map(upper)
        .collect::<String>()
        .into())
}

pub fn replace(args: &[Value]) -> Answer {
    let (text, old, new) = (args[0].str(), args[1].str(), args[2].str());
    room_for_bytes(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new).into())
}

/// One pass, in which the first key that fits at a place wins.
pub fn replace_each(args: &[Value]) -> Answer {
    let pairs = args[0]
        .as_object()
        .defined()?
        .iter_sorted()
        .map(|(old, new)| old.text().zip(new.text()).defined());
    let pairs = pairs.collect::<Answer<Vec<_>>>()?;
    time_for_pairs(pairs.len(), args[1].str().len())?;
    let (mut rest, mut out, mut matched_empty) = (args[1].str(), String::new(), false);
    loop {
        room_for_bytes(out.len())?;
        let found = pairs
            .iter()
            .find(|(old, _)| rest.starts_with(old) && !(matched_empty && old.is_empty()));
        matched_empty = found.is_some_and(|(old, _)| old.is_empty());
        let (old, new) = match (found, rest.chars().next()) {
            (Some(pair), _) => *pair,
            (None, Some(next)) => (&rest[..next.len_utf8()], &rest[..next.len_utf8()]),
            (None, None) => return Ok(out.into()),
        };
        out += new;
        rest = &rest[old.len()..];
    }
}

pub fn split(args: &[Value]) -> Answer {
    match (args[0].str(), args[1].str()) {
        (text, "") => limited(text.chars().map(String::from)),
        (text, separator) => limited(text.split(separator)),
    }
}

/// `trim`, `trim_left` and `trim_right`.
pub fn trim(args: &[Value], start: bool, end: bool) -> Answer {
    let (text, cut) = (args[0].str(), args[1].str());
    time_for_pairs(text.len(), cut.len())?;
    let text = if start {
        text.trim_start_matches(|next| cut.contains(next))
    } else {
        text
    };
    Ok(if end {
        text.trim_end_matches(|next| cut.contains(next))
    } else {
        text
    }
    .into())
}

pub fn substring(args: &[Value]) -> Answer {
    let start = usize::try_from(integer(&args[1])?).defined()?;
    let length = usize::try_from(integer(&args[2])?).unwrap_or(usize::MAX);
    Ok(args[0]
        .str()
        .chars()
        .skip(start)
        .take(length)
        .collect::<String>()
        .into())
}

pub fn any_match(args: &[Value], fits: fn(&str, &str) -> bool) -> Answer {
    let [all, parts] = [&args[0], &args[1]]
        .map(|arg| arg.text().map_or_else(|| texts(arg), |only| Ok(vec![only])));
    let (all, parts) = (all?, parts?);
    time_for_pairs(all.len(), parts.len())?;
    Ok(all
        .iter()
        .any(|text| parts.iter().any(|part| fits(text, part)))
        .into())
}

/// The three numbers and the pre-release. Unlike the standard, OPA allows a leading `v`.
fn version(value: &Value) -> Answer<(Vec<i64>, &str)> {
    let text = value.text().defined()?;
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (numbers, pre_release) = text.split_once('-').unwrap_or((text, ""));
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let numbers = numbers
        .split('.')
        .map(str::parse)
        .collect::<Result<Vec<_>, _>>()
        .defined()?;
    let labels_fit = [pre_release, build]
        .iter()
        .all(|labels| labels.is_empty() || labels.split('.').all(is_label));
    if numbers.len() == 3 && labels_fit {
        Ok((numbers, pre_release))
    } else {
        Err(Stop::Undefined)
    }
}

pub fn is_version(args: &[Value]) -> Answer {
    Ok(version(&args[0]).is_ok().into())
}

pub fn compare_versions(args: &[Value]) -> Answer {
    let rank = |value| {
        let (numbers, pre_release) = version(value)?;
        // Numbers come before words, and a release after all its pre-releases.
        let labels = array(
            pre_release
                .split('.')
                .map(|label| label.parse::<u64>().map_or(label.into(), Value::from)),
        );
        Ok((numbers, pre_release.is_empty(), labels))
    };
    let order: Ordering = rank(&args[0])?.cmp(&rank(&args[1])?);
    Ok((order as i64).into())
}
