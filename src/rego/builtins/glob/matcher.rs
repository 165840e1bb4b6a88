//! Matches a text against a planned glob, with OPA's answers where those are odd.
//!
//! The text is bytes, because OPA counts characters in some places and cuts at bytes.

use std::ops::RangeInclusive;

use memchr::memmem::{find, rfind, rfind_iter};

use crate::rego::budget;
use crate::rego::builtins::answer::Answer;
use crate::rego::builtins::bounds::time_for_steps;

pub enum Matcher {
    Empty,
    Text(String),
    /// Any text without these characters.
    Any(String),
    OneOf(String),
    NoneOf(String),
    Range {
        members: RangeInclusive<char>,
        is_negated: bool,
    },
    Run(Run),
    /// `text*` or `text**`
    Prefix {
        text: String,
        delimiters: String,
    },
    /// `*text` or `**text`
    Suffix {
        text: String,
        delimiters: String,
    },
    /// `prefix**suffix`, where the two may overlap.
    Ends {
        prefix: String,
        suffix: String,
    },
    /// `**text**`
    Contains(String),
    /// Matchers of known lengths, one after another.
    Row {
        cells: Vec<Matcher>,
        length: usize,
    },
    Choice(Vec<Matcher>),
    Split(Box<Split>),
}

/// Several wildcards in a row, such as `??*`.
pub struct Run {
    pub lengths: RangeInclusive<usize>,
    /// The delimiters. Here they count only where all of them stand together, in their order.
    pub without: String,
}

/// Looks for the pivot, and matches what is left on each side of it.
pub struct Split {
    before: Matcher,
    pivot: Matcher,
    after: Matcher,
    length: Option<usize>,
}

/// The first place where a matcher fits, and the lengths in bytes that it can have there.
struct Found {
    start: usize,
    lengths: Vec<usize>,
}

impl Found {
    fn exactly(start: usize, length: usize) -> Self {
        let lengths = vec![length];
        Self { start, lengths }
    }

    /// It takes `fixed` bytes, and then any number of the characters of `open`.
    fn open_ended(start: usize, fixed: usize, open: &[u8]) -> Self {
        let ends = characters(open).map(|(offset, _)| offset);
        let lengths = ends.chain([open.len()]).map(|end| fixed + end).collect();
        Self { start, lengths }
    }
}

impl Matcher {
    /// The number of characters in any match, as far as OPA knows it.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Empty => Some(0),
            Self::Text(text) => Some(text.chars().count()),
            Self::OneOf(_) | Self::NoneOf(_) | Self::Range { .. } => Some(1),
            Self::Row { length, .. } => Some(*length),
            Self::Split(split) => split.length,
            Self::Choice(options) => {
                // Leading options of unknown length are overlooked.
                let mut lengths = options.iter().map(Self::length).skip_while(Option::is_none);
                let first = lengths.next()?;
                first.filter(|_| lengths.all(|length| length == first))
            }
            _ => None,
        }
    }

    /// The steps of one pass over this text, apart from those of the matchers inside.
    fn steps(&self, text: &[u8]) -> usize {
        let listed = match self {
            Self::Any(listed) | Self::OneOf(listed) | Self::NoneOf(listed) => listed,
            Self::Prefix { delimiters, .. } | Self::Suffix { delimiters, .. } => delimiters,
            _ => "",
        };
        (text.len() + 1) * (listed.len() / 16 + 1)
    }

    fn accepts(&self, next: char) -> bool {
        match self {
            Self::OneOf(members) => members.contains(next),
            Self::NoneOf(excluded) => !excluded.contains(next),
            Self::Range {
                members,
                is_negated,
            } => members.contains(&next) != *is_negated,
            _ => false,
        }
    }

    pub fn matches(&self, text: &[u8]) -> Answer<bool> {
        time_for_steps(self.steps(text))?;
        Ok(match self {
            Self::Empty => text.is_empty(),
            Self::Text(own) => text == own.as_bytes(),
            Self::Any(delimiters) => is_free_of(Some(text), delimiters),
            // No character at all reads as U+FFFD, so `?` matches the empty text.
            Self::OneOf(_) | Self::NoneOf(_) | Self::Range { .. } => {
                let (first, width) = decode(text);
                text.len() <= width && self.accepts(first)
            }
            Self::Run(run) => {
                run.lengths.contains(&characters(text).count()) && run.allowed(text) == text
            }
            Self::Prefix {
                text: own,
                delimiters,
            } => is_free_of(text.strip_prefix(own.as_bytes()), delimiters),
            Self::Suffix {
                text: own,
                delimiters,
            } => is_free_of(text.strip_suffix(own.as_bytes()), delimiters),
            Self::Ends { prefix, suffix } => {
                text.starts_with(prefix.as_bytes()) && text.ends_with(suffix.as_bytes())
            }
            Self::Contains(own) => find(text, own.as_bytes()).is_some(),
            Self::Row { cells, length } => {
                characters(text).count() == *length && starts_with_row(text, cells)?
            }
            Self::Choice(options) => matches_any(options, text)?,
            Self::Split(split) => split.matches(text)?,
        })
    }

    fn find(&self, text: &[u8]) -> Answer<Option<Found>> {
        time_for_steps(self.steps(text))?;
        budget::reserve(text.len() * size_of::<usize>())?;
        Ok(match self {
            Self::Row { cells, length } => find_row(text, cells, *length)?,
            Self::Choice(options) => find_any(options, text)?,
            _ => self.find_leaf(text),
        })
    }

    fn find_leaf(&self, text: &[u8]) -> Option<Found> {
        match self {
            Self::Empty => Some(Found::exactly(0, 0)),
            Self::Text(own) => Some(Found::exactly(find(text, own.as_bytes())?, own.len())),
            Self::Any(delimiters) => Some(Found::open_ended(0, 0, up_to(text, delimiters))),
            Self::OneOf(_) | Self::NoneOf(_) | Self::Range { .. } => {
                let (start, found) = characters(text).find(|(_, next)| self.accepts(*next))?;
                Some(Found::exactly(start, found.len_utf8()))
            }
            Self::Run(run) => run.find(text),
            Self::Prefix {
                text: own,
                delimiters,
            } => {
                let start = find(text, own.as_bytes())?;
                let open = up_to(&text[start + own.len()..], delimiters);
                Some(Found::open_ended(start, own.len(), open))
            }
            // Only the first occurrence of the suffix is tried.
            Self::Suffix {
                text: own,
                delimiters,
            } => {
                let place = find(text, own.as_bytes())?;
                let mut each = delimiters.chars().map(String::from);
                let delimiter = each.find_map(|next| rfind(&text[..place], next.as_bytes()));
                let start = delimiter.map_or(0, |offset| offset + 1);
                Some(Found::exactly(start, place + own.len() - start))
            }
            Self::Ends { prefix, suffix } => {
                let start = find(text, prefix.as_bytes())?;
                let places = rfind_iter(&text[start..], suffix);
                let lengths: Vec<_> = places.map(|place| place + suffix.len()).collect();
                (!lengths.is_empty()).then_some(Found { start, lengths })
            }
            Self::Contains(own) => {
                let end = find(text, own.as_bytes())? + own.len();
                Some(Found::open_ended(0, end, &text[end..]))
            }
            // A split is never found inside a text, so such an option of a pivot matches nothing.
            Self::Split(_) | Self::Row { .. } | Self::Choice(_) => None,
        }
    }
}

impl Run {
    /// The text up to the delimiters.
    fn allowed<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match find(text, self.without.as_bytes()) {
            Some(end) if !self.without.is_empty() => &text[..end],
            _ => text,
        }
    }

    /// A run is looked for at the start of the text only.
    fn find(&self, text: &[u8]) -> Option<Found> {
        let mut found = Found::open_ended(0, 0, self.allowed(text));
        found.lengths.truncate(self.lengths.end().saturating_add(1));
        found.lengths = found.lengths.get(*self.lengths.start()..)?.to_vec();
        (!found.lengths.is_empty()).then_some(found)
    }
}

impl Split {
    pub fn new(before: Option<Matcher>, pivot: Matcher, after: Option<Matcher>) -> Self {
        let before = before.unwrap_or(Matcher::Empty);
        let after = after.unwrap_or(Matcher::Empty);
        let length = [&before, &pivot, &after].map(Matcher::length);
        let length = length.into_iter().sum();
        Self {
            before,
            pivot,
            after,
            length,
        }
    }

    /// The pivot is never looked for in an empty text, even if it could match one.
    fn matches(&self, text: &[u8]) -> Answer<bool> {
        if self.length.is_some_and(|length| length > text.len()) {
            return Ok(false);
        }
        let mut from = self.before.length().unwrap_or(0);
        let to = text.len().saturating_sub(self.after.length().unwrap_or(0));
        while from < to
            && let Some(found) = self.pivot.find(&text[from..to])?
        {
            let (before, rest) = text.split_at(from + found.start);
            if self.before.matches(before)? {
                for length in found.lengths {
                    if self.after.matches(rest.get(length..).unwrap_or_default())? {
                        return Ok(true);
                    }
                }
            }
            from = before.len() + decode(rest).1.max(1);
        }
        Ok(false)
    }
}

fn matches_any(options: &[Matcher], text: &[u8]) -> Answer<bool> {
    for option in options {
        if option.matches(text)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The earliest place of any option, with the lengths of all the options that fit there.
fn find_any(options: &[Matcher], text: &[u8]) -> Answer<Option<Found>> {
    let mut earliest = None::<Found>;
    for option in options {
        match (&mut earliest, option.find(text)?) {
            (Some(known), Some(found)) if found.start == known.start => {
                known.lengths.extend(found.lengths);
            }
            (Some(known), Some(found)) if found.start > known.start => {}
            (_, Some(found)) => earliest = Some(found),
            (_, None) => {}
        }
    }
    Ok(earliest)
}

/// Each cell is given only the first byte of its last character.
fn starts_with_row(mut text: &[u8], cells: &[Matcher]) -> Answer<bool> {
    for cell in cells {
        let last = match cell.length().unwrap_or(0) {
            // OPA crashes here.
            0 if text.is_empty() && cell.matches(text)? => continue,
            0 => characters(text).last(),
            length => characters(text).nth(length - 1),
        };
        let Some((offset, _)) = last else {
            return Ok(false);
        };
        let (own, rest) = text.split_at(offset + 1);
        if !cell.matches(own)? {
            return Ok(false);
        }
        text = rest;
    }
    Ok(true)
}

fn find_row(text: &[u8], cells: &[Matcher], length: usize) -> Answer<Option<Found>> {
    for (start, _) in characters(text).take_while(|(start, _)| start + length <= text.len()) {
        if starts_with_row(&text[start..], cells)? {
            return Ok(Some(Found::exactly(start, length)));
        }
    }
    Ok(None)
}

/// The text before a delimiter: not the nearest one, but the first of the list that it has.
fn up_to<'a>(text: &'a [u8], delimiters: &str) -> &'a [u8] {
    let mut each = delimiters.chars();
    let end = each.find_map(|next| find(text, next.encode_utf8(&mut [0; 4]).as_bytes()));
    &text[..end.unwrap_or(text.len())]
}

fn is_free_of(text: Option<&[u8]>, delimiters: &str) -> bool {
    text.is_some_and(|text| up_to(text, delimiters).len() == text.len())
}

/// The first character and its width. As in Go, a stray byte is U+FFFD.
fn decode(text: &[u8]) -> (char, usize) {
    let chunk = text[..text.len().min(4)].utf8_chunks().next();
    match chunk.and_then(|chunk| chunk.valid().chars().next()) {
        Some(first) => (first, first.len_utf8()),
        None => (char::REPLACEMENT_CHARACTER, text.len().min(1)),
    }
}

/// Each character with its offset.
fn characters(text: &[u8]) -> impl Iterator<Item = (usize, char)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (next, width) = decode(&text[offset..]);
        offset += width;
        (width > 0).then_some((offset - width, next))
    })
}
