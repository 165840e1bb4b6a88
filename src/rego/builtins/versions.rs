//! `semver.*`.

use super::answer::{Answer, OrUndefined, is_defined, require};
use super::bounds::bounded_array;
use crate::model::{Fields, Value};

/// The fields are in the order of their precedence.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: [i64; 3],
    /// A release comes after all its pre-releases.
    is_release: bool,
    /// Numbers come before words, as they do among values.
    pre_release: Value,
}

impl Version {
    /// Unlike the standard, OPA allows a leading `v`.
    fn parse(value: &Value) -> Answer<Self> {
        let text = value.text().defined()?;
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let (numbers, pre_release) = text.split_once('-').unwrap_or((text, ""));
        require(are_labels(pre_release) && are_labels(build))?;
        let numbers = numbers.splitn(3, '.').map(|text| text.parse().defined());
        let numbers: Vec<_> = numbers.collect::<Answer<_>>()?;
        Ok(Self {
            numbers: numbers.try_into().defined()?,
            is_release: pre_release.is_empty(),
            pre_release: bounded_array(pre_release.split('.').map(number_or_word))?,
        })
    }
}

fn are_labels(text: &str) -> bool {
    text.is_empty() || text.split('.').all(is_label)
}

fn is_label(label: &str) -> bool {
    !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn number_or_word(label: &str) -> Value {
    label.parse::<u64>().map_or(label.into(), Value::from)
}

pub fn is_valid(args: &[Value]) -> Answer {
    is_defined(Version::parse(&args[0]))
}

pub fn compare(args: &[Value]) -> Answer {
    let order = Version::parse(&args[0])?.cmp(&Version::parse(&args[1])?);
    Ok((order as i64).into())
}
