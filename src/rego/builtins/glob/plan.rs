//! Arranges a glob's parts as a tree of matchers. The shape decides some answers, so it is OPA's.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::matcher::{Matcher, Run, Split};
use super::syntax::Part;
use crate::rego::budget;
use crate::rego::builtins::answer::Answer;
use crate::rego::builtins::bounds::room_for_depth;

pub fn plan(parts: &[Part], delimiters: &str) -> Answer<Matcher> {
    Planner { delimiters }.sequence(parts, 0)
}

struct Planner<'a> {
    delimiters: &'a str,
}

impl Planner<'_> {
    fn sequence(&self, parts: &[Part], depth: usize) -> Answer<Matcher> {
        room_for_depth(depth)?;
        if parts.is_empty() {
            return Ok(Matcher::Empty);
        }
        // The tree can be as deep as the sequence is long.
        let each = parts
            .iter()
            .map(|part| self.part(part, depth + parts.len()));
        combine(each.collect::<Answer<_>>()?)
    }

    fn part(&self, part: &Part, depth: usize) -> Answer<Matcher> {
        room_for_depth(depth)?;
        budget::spend(self.delimiters.len())?;
        Ok(match part.clone() {
            Part::Text(text) => Matcher::Text(text),
            Part::Star => Matcher::Any(self.delimiters.to_owned()),
            Part::DoubleStar => Matcher::Any(String::new()),
            Part::Question => Matcher::NoneOf(self.delimiters.to_owned()),
            Part::List {
                members,
                is_negated: true,
            } => Matcher::NoneOf(members),
            Part::List { members, .. } if members.chars().count() == 1 => Matcher::Text(members),
            Part::List { members, .. } => Matcher::OneOf(members),
            Part::Range {
                members,
                is_negated,
            } => Matcher::Range {
                members,
                is_negated,
            },
            Part::Choice(options) => self.choice(&options, depth)?,
        })
    }

    /// The parts that all options start or end with are matched outside the choice.
    fn choice(&self, options: &[Vec<Part>], depth: usize) -> Answer<Matcher> {
        budget::spend(options.iter().map(Vec::len).sum())?;
        let (start, end) = shared_ends(options);
        if start.is_empty() && end.is_empty() {
            let each = options.iter().map(|option| self.sequence(option, depth));
            let mut each: Vec<_> = each.collect::<Answer<_>>()?;
            return Ok(match each.len() {
                1 => each.remove(0),
                _ => Matcher::Choice(each),
            });
        }
        let mut seen = FxHashSet::default();
        let middles: Vec<_> = options
            .iter()
            .map(|option| &option[start.len()..option.len() - end.len()])
            .filter(|middle| seen.insert(*middle))
            .map(<[Part]>::to_vec)
            .collect();
        let mut matchers = Vec::new();
        if !start.is_empty() {
            matchers.push(self.sequence(start, depth + 2)?);
        }
        if middles != [[]] {
            matchers.push(self.choice(&middles, depth + 2)?);
        }
        if !end.is_empty() {
            matchers.push(self.sequence(end, depth + 2)?);
        }
        combine(matchers)
    }
}

/// The parts that all options start with, and those that they end with. Both grow in turn, so
/// where they compete for a part of the shortest option, it goes to the nearer one.
fn shared_ends(options: &[Vec<Part>]) -> (&[Part], &[Part]) {
    let shortest = (0..options.len()).min_by_key(|index| options[*index].len());
    let Some(shortest) = shortest.filter(|_| options.len() > 1) else {
        return (&[], &[]);
    };
    let model = &options[shortest];
    let neighbour = &options[usize::from(shortest == 0)];
    let mut start = 0;
    let mut end = 0;
    for (step, last) in (0..model.len()).rev().enumerate() {
        if start + end == model.len() {
            break;
        }
        // Past the middle, one option that agrees at the start is enough to stop the end.
        let yields = last <= step && start == step && neighbour[step] == model[step];
        let starts_alike = options.iter().all(|own| own[step] == model[step]);
        let ends_alike = options
            .iter()
            .all(|own| own[own.len() - 1 - step] == model[last]);
        start += usize::from(start == step && starts_alike);
        end += usize::from(end == step && ends_alike && !yields);
    }
    (&model[..start], &model[model.len() - end..])
}

fn combine(mut matchers: Vec<Matcher>) -> Answer<Matcher> {
    while let Some(stretch) = best_stretch(&matchers)? {
        let joined = join(matchers.drain(stretch.clone()).collect());
        matchers.insert(stretch.start, joined);
    }
    Ok(tree(matchers).unwrap_or(Matcher::Empty))
}

/// The neighbours to join next. A later stretch wins if it has more matchers or more characters.
fn best_stretch(matchers: &[Matcher]) -> Answer<Option<Range<usize>>> {
    let mut best = None;
    let mut best_count = 0;
    let mut best_length = None;
    for start in 0..matchers.len() {
        for end in (start + 2..=matchers.len()).rev() {
            let stretch = &matchers[start..end];
            budget::spend(stretch.len())?;
            let length = match wildcards(stretch) {
                Some(_) => None,
                None if let Some(length) = total_length(stretch) => Some(length),
                None => continue,
            };
            if stretch.len() > best_count || (best_length.is_some() && length > best_length) {
                best = Some(start..end);
                best_count = stretch.len();
                best_length = length;
            }
        }
    }
    Ok(best)
}

fn total_length(matchers: &[Matcher]) -> Option<usize> {
    matchers.iter().map(Matcher::length).sum()
}

fn join(matchers: Vec<Matcher>) -> Matcher {
    wildcards(&matchers).unwrap_or_else(|| Matcher::Row {
        length: total_length(&matchers).unwrap_or(0),
        cells: matchers,
    })
}

/// One matcher for wildcards that all exclude the same characters.
fn wildcards(matchers: &[Matcher]) -> Option<Matcher> {
    let mut shared = None;
    let mut singles = 0;
    for matcher in matchers {
        let (Matcher::Any(excluded) | Matcher::NoneOf(excluded)) = matcher else {
            return None;
        };
        if *shared.get_or_insert(excluded) != excluded {
            return None;
        }
        singles += usize::from(matches!(matcher, Matcher::NoneOf(_)));
    }
    let excluded = shared?.clone();
    if singles == 0 {
        return Some(Matcher::Any(excluded));
    }
    let most = if singles == matchers.len() {
        singles
    } else {
        usize::MAX
    };
    Some(Matcher::Run(Run {
        lengths: singles..=most,
        without: excluded,
    }))
}

/// The pivot is the last of the longest matchers with a known length, or else the first matcher.
fn tree(mut matchers: Vec<Matcher>) -> Option<Matcher> {
    if matchers.len() <= 1 {
        return matchers.pop();
    }
    let known = (0..matchers.len()).filter(|index| matchers[*index].length().is_some());
    let index = known.max_by_key(|index| matchers[*index].length());
    let after = matchers.split_off(index.unwrap_or(0) + 1);
    let pivot = matchers.pop()?;
    Some(split(tree(matchers), pivot, tree(after)))
}

/// A text beside stars has matchers of its own.
fn split(before: Option<Matcher>, pivot: Matcher, after: Option<Matcher>) -> Matcher {
    use Matcher::{Any, Contains, Ends, Prefix, Suffix, Text};
    match (before, pivot, after) {
        (Some(Any(a)), Text(text), Some(Any(b))) if a.is_empty() && b.is_empty() => Contains(text),
        (Some(Any(delimiters)), Text(text), None) => Suffix { text, delimiters },
        (None, Text(text), Some(Any(delimiters))) => Prefix { text, delimiters },
        (None, Text(prefix), Some(Suffix { text, delimiters })) if delimiters.is_empty() => Ends {
            prefix,
            suffix: text,
        },
        (Some(Prefix { text, delimiters }), Text(suffix), None) if delimiters.is_empty() => Ends {
            prefix: text,
            suffix,
        },
        (before, pivot, after) => Matcher::Split(Box::new(Split::new(before, pivot, after))),
    }
}
