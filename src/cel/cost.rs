//! What the API server charges for an evaluation.
//!
//! The count here is close to the server's and errs on the high side. So below a limit the server
//! finishes too, and above it Moorline refuses, as it cannot tell whether the server would.

use super::stop::{Answer, Stop};
use super::value::Val;
use crate::rego::budget;

pub const EXPRESSION_COST: usize = 1_000_000;
/// For the validations of one binding or one custom resource, with their messages.
pub const VALIDATIONS_COST: usize = 10_000_000;
/// For the match conditions of one binding.
pub const CONDITIONS_COST: usize = 2_500_000;

pub const LIST_COST: usize = 10;
pub const MAP_COST: usize = 30;

/// How the cost of a call follows from its arguments.
#[derive(Clone, Copy, Debug)]
pub enum Cost {
    Fixed(usize),
    /// So many passes over the first argument.
    Passes(usize),
    /// A pass over the shorter of two.
    Shorter,
    /// A pass over each argument.
    Each,
    /// The second is sought at each place in the first.
    Substring,
    Regex,
    /// A check of the second against a pattern that the server holds.
    Format,
    /// One for each member of the last argument.
    Members,
    /// Everything inside the first argument is visited.
    Deep,
    /// So many for each pair of a member of the first and one of the last argument.
    Pairs(usize),
    /// Two passes over the result.
    BuildsString,
    /// One for each member of the result.
    BuildsList,
}

fn pass(length: usize) -> usize {
    length.div_ceil(10)
}

impl Cost {
    pub fn of_arguments(self, args: &[Val]) -> Answer<usize> {
        let first = args.first().map_or(0, Val::length);
        let second = args.get(1).map_or(first, Val::length);
        Ok(match self {
            Self::Fixed(cost) => cost,
            Self::Passes(count) => pass(first * count).max(1),
            Self::Shorter => pass(first.min(second)).max(1),
            Self::Each => pass(first + second).max(1),
            Self::Substring => pass(first).saturating_mul(pass(second)),
            Self::Regex => pass(first + 1).saturating_mul(second.div_ceil(4)),
            Self::Format => pass(second + 1) * 276,
            Self::Members => second.max(1),
            Self::Deep => deep(&args[0])?,
            Self::Pairs(count) => LIST_COST + 1 + first.saturating_mul(second * count),
            Self::BuildsString | Self::BuildsList => 0,
        })
    }

    pub fn of_result(self, result: &Val) -> usize {
        match self {
            Self::BuildsString => pass(2 * result.length()),
            Self::BuildsList => LIST_COST + 1 + result.length(),
            _ => 0,
        }
    }
}

fn deep(value: &Val) -> Answer<usize> {
    budget::spend(1)?;
    match value {
        Val::String(_) | Val::Bytes(_) => Ok(value.length() / 10),
        Val::List(list) => list.items.iter().map(deep).sum(),
        Val::Map(map) => {
            let entries = map.entries.iter();
            entries
                .map(|(key, value)| Ok(deep(&key.into())? + deep(value)?))
                .sum()
        }
        _ => Ok(1),
    }
}

pub fn over_limit(limit: usize) -> Stop {
    Stop::Refused(format!(
        "evaluation reaches the API server's cost limit of {limit}"
    ))
}
