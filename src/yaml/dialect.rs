//! Makes the YAML 1.2 parser accept kubectl's YAML 1.1, by patching a copy of the text.
//!
//! Every patch keeps its length, so the parser's offsets are also offsets into the original.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput};

use super::{SyntaxError, hints};
use crate::model::limits::MIB;

/// Written over a lone `-` in a flow list, such as `[cat, -]`.
pub const DASH_STAND_IN: &str = "x";
/// Each patch restarts the parser. This limit keeps a text that needs many from taking long.
const REPARSED_BYTES: usize = 16 * MIB;

const BYTE_ORDER_MARK: char = '\u{feff}';
const NEXT_LINE: char = '\u{85}';
const LINE_SEPARATOR: char = '\u{2028}';
const PARAGRAPH_SEPARATOR: char = '\u{2029}';

/// Calls `visit` once for each of the parser's events, with its range in `original`.
pub fn parse(
    original: &str,
    mut visit: impl FnMut(Event, Range<usize>) -> Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let mut text = normalize(original);
    let mut visited = 0;
    let mut reparsed = 0;
    loop {
        let mut failure = None;
        for parsed in parser(&text).skip(visited) {
            match parsed {
                Ok((event, span)) => {
                    let range = span.byte_range().unwrap_or(0..0);
                    let start = original.floor_char_boundary(range.start);
                    let end = original.floor_char_boundary(range.end);
                    visit(event, start..end)?;
                    visited += 1;
                }
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        let Some(error) = failure else { return Ok(()) };
        let offset = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
        reparsed += offset;
        match patch_for(&error, &text[offset..]) {
            Some(patch) if reparsed <= REPARSED_BYTES => overwrite(&mut text, offset, &patch),
            _ => return Err(hints::explain(original, &error)),
        }
    }
}

fn parser(text: &str) -> Parser<'_, StrInput<'_>> {
    Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false })
}

fn overwrite(text: &mut Cow<str>, offset: usize, patch: &str) {
    text.to_mut()
        .replace_range(offset..offset + patch.len(), patch);
}

/// What to write over the start of `rest`, if kubectl accepts what the parser stopped at. That is
/// so for `[cat, -]`, and for a comment with no space before it.
fn patch_for(error: &ScanError, rest: &str) -> Option<String> {
    match error.kind() {
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => {
            Some(DASH_STAND_IN.to_owned())
        }
        ErrorKind::CommentNotSeparated if rest.starts_with('#') => {
            let comment_length = rest.find(['\n', '\r']).unwrap_or(rest.len());
            Some(" ".repeat(comment_length))
        }
        _ => None,
    }
}

/// Patches what the parser would read without an error, but not as kubectl does.
fn normalize(original: &str) -> Cow<'_, str> {
    let mut text = Cow::from(original);
    if text.starts_with("---#") {
        overwrite(&mut text, 0, "   ");
    }
    if text.is_ascii() {
        return text;
    }
    // kubectl reads each document as a file of its own, so each may start with a byte order mark.
    let second_line = text.find('\n').map_or(0, |end| end + 1);
    if text.starts_with("---") && text[second_line..].starts_with(BYTE_ORDER_MARK) {
        overwrite(&mut text, second_line, "  \n");
    }
    replace_unicode_breaks(&mut text, original);
    text
}

/// In YAML 1.1 three more characters end a line, and with it a comment or a block of text. What
/// follows them may be a field, which rules must see.
fn replace_unicode_breaks(text: &mut Cow<str>, original: &str) {
    let breaks: Vec<(usize, &str)> = original
        .match_indices([NEXT_LINE, LINE_SEPARATOR, PARAGRAPH_SEPARATOR])
        .collect();
    if breaks.is_empty() {
        return;
    }
    for (offset, found) in &breaks {
        let padding = " ".repeat(found.len() - 1);
        overwrite(text, *offset, &format!("{padding}\n"));
    }
    // Between quotes, kubectl keeps the two separators as they are.
    let quoted = quoted_ranges(text);
    for (offset, found) in breaks {
        let nearest = quoted.get(quoted.partition_point(|range| range.end <= offset));
        let is_in_quotes = nearest.is_some_and(|range| range.contains(&offset));
        if is_in_quotes && !found.starts_with(NEXT_LINE) {
            overwrite(text, offset, found);
        }
    }
}

/// Where the quoted scalars are, in order.
fn quoted_ranges(text: &str) -> Vec<Range<usize>> {
    parser(text)
        .map_while(Result::ok)
        .filter(|(event, _)| is_quoted(event))
        .filter_map(|(_, span)| span.byte_range())
        .collect()
}

fn is_quoted(event: &Event) -> bool {
    matches!(
        event.scalar(),
        Some((
            _,
            ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }
        ))
    )
}
