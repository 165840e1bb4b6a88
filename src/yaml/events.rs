//! The only file that knows the YAML parser. It hands on events with byte ranges.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Event as Parsed, Parser, ScalarStyle, ScanError, StructureStyle};

use super::SyntaxError;
use crate::model::limits::{MIB, NESTING};

const DASH_STAND_IN: &str = "x";
pub const NO_SLASH_COMMENTS: &str = "neither JSON nor YAML has `//` comments";
/// Each patch restarts the parser, so there is an end to how many are tried.
const REPARSED_BYTES: usize = 16 * MIB;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    Single,
    Double,
    Block,
}

pub enum Event<'a> {
    /// `tag` is the name after `!!`, or empty for any other tag.
    Scalar {
        text: Cow<'a, str>,
        style: Style,
        tag: Option<String>,
        anchor: usize,
    },
    Alias(usize),
    Open {
        mapping: bool,
        flow: bool,
        anchor: usize,
    },
    Close,
}

/// Calls `visit` for each event of a single document.
pub fn parse(
    text: &str,
    mut visit: impl FnMut(Event, Range<usize>) -> Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let (mut documents, mut depth) = (0, 0);
    parse_leniently(text, |event, range| {
        let event = match event {
            Parsed::DocumentStart { .. } => {
                documents += 1;
                if documents > 1 {
                    return Err(SyntaxError::new(
                        range.start,
                        "kubectl silently drops what follows `...`; put `---` before it",
                    ));
                }
                return Ok(());
            }
            Parsed::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::Single,
                    ScalarStyle::DoubleQuoted { .. } => Style::Double,
                    _ => Style::Block,
                };
                let tag = tag.map(|tag| {
                    tag.suffix_in_namespace("tag:yaml.org,2002:")
                        .unwrap_or_default()
                        .into_owned()
                });
                let is_dash = value == DASH_STAND_IN && &text[range.clone()] == "-";
                Event::Scalar {
                    text: if is_dash { "-".into() } else { value },
                    style,
                    tag,
                    anchor: anchor_id,
                }
            }
            Parsed::Alias { anchor_id, .. } => Event::Alias(anchor_id),
            Parsed::SequenceStart {
                style, anchor_id, ..
            } => Event::Open {
                mapping: false,
                flow: style == StructureStyle::Flow,
                anchor: anchor_id,
            },
            Parsed::MappingStart {
                style, anchor_id, ..
            } => Event::Open {
                mapping: true,
                flow: style == StructureStyle::Flow,
                anchor: anchor_id,
            },
            Parsed::SequenceEnd { .. } | Parsed::MappingEnd { .. } => Event::Close,
            _ => return Ok(()),
        };
        match event {
            Event::Open { .. } if depth == NESTING => {
                return Err(SyntaxError::too_deep(range.start));
            }
            Event::Open { .. } => depth += 1,
            Event::Close => depth -= 1,
            _ => {}
        }
        visit(event, range)
    })
}

/// kubectl takes two things that the parser stops at: `[cat, -]`, and a comment with no space before it. Each is
/// patched over where it stands, and the parse goes on from there.
fn parse_leniently(
    original: &str,
    mut visit: impl FnMut(Parsed, Range<usize>) -> Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let (mut text, mut visited, mut reparsed) = (as_kubectl_sees_it(original), 0, 0);
    loop {
        let mut stop = None;
        for parsed in parser(&text).skip(visited) {
            match parsed {
                Ok((event, span)) => {
                    let Range { start, end } = span.byte_range().unwrap_or(0..0);
                    visit(
                        event,
                        original.floor_char_boundary(start)..original.floor_char_boundary(end),
                    )?;
                    visited += 1;
                }
                Err(error) => {
                    stop = Some(error);
                    break;
                }
            }
        }
        let Some(error) = stop else { return Ok(()) };
        let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
        reparsed += at;
        let patch = match (error.kind(), text[at..].chars().next()) {
            _ if reparsed > REPARSED_BYTES => return Err(syntax_error(original, &error)),
            (ErrorKind::PlainScalarStartsWithDashFlowIndicator, Some('-')) => {
                DASH_STAND_IN.to_owned()
            }
            (ErrorKind::CommentNotSeparated, Some('#')) => {
                " ".repeat(text[at..].find(['\n', '\r']).unwrap_or(text.len() - at))
            }
            _ => return Err(syntax_error(original, &error)),
        };
        text.to_mut().replace_range(at..at + patch.len(), &patch);
    }
}

fn parser(text: &str) -> Parser<'_, granit_parser::StrInput<'_>> {
    Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false })
}

fn syntax_error(text: &str, error: &ScanError) -> SyntaxError {
    let offset = text.floor_char_boundary(
        error
            .marker()
            .byte_offset()
            .unwrap_or(0)
            .min(text.trim_end().len()),
    );
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => SyntaxError::too_deep(offset),
        ErrorKind::TabInPlainScalar | ErrorKind::TabInBlockIndentation => {
            // After a plain value the parser points at the value, which may be lines above the tab.
            let mut lines = text[offset..]
                .match_indices('\n')
                .map(|(end, _)| offset + end + 1);
            let tabbed =
                lines.find(|start| text[*start..].trim_start_matches(' ').starts_with('\t'));
            let tabbed = tabbed.filter(|_| *error.kind() == ErrorKind::TabInPlainScalar);
            SyntaxError::new(
                tabbed.unwrap_or(offset),
                "this line is indented with a tab; YAML takes only spaces",
            )
        }
        _ => match paste_mark(text, offset) {
            Some((start, cause)) => SyntaxError::new(start, cause),
            None => SyntaxError::new(offset, error.info()),
        },
    }
}

/// What pasting leaves behind. The parser trips on that line or the next, and speaks only of what it expected.
fn paste_mark(text: &str, offset: usize) -> Option<(usize, &'static str)> {
    let start_of = |offset: usize| {
        text.as_bytes()[..offset]
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |at| at + 1)
    };
    let own = start_of(offset);
    [own, start_of(own.saturating_sub(1))]
        .into_iter()
        .find_map(|start| {
            let line = text[start..]
                .lines()
                .next()?
                .trim_start_matches([' ', '\t']);
            let cause = match () {
                () if line.starts_with('\u{a0}')
                    || line.contains(":\u{a0}")
                    || line.starts_with("-\u{a0}") =>
                {
                    "this line has a no-break space (U+00A0) where a plain space belongs"
                }
                () if line.starts_with("```") => "this line is a Markdown code fence; remove it",
                () if line.starts_with("//") => NO_SLASH_COMMENTS,
                () => return None,
            };
            Some((start, cause))
        })
}

/// Bridges YAML 1.1 to the parser's 1.2. Every replacement keeps its length, so offsets hold.
fn as_kubectl_sees_it(original: &str) -> Cow<'_, str> {
    let mut text = Cow::from(original);
    if text.starts_with("---#") {
        text.to_mut().replace_range(..3, "   ");
    }
    if text.is_ascii() {
        return text;
    }
    // kubectl reads each document as a file of its own, so each may start with a byte order mark.
    let second_line = text.find('\n').map_or(0, |end| end + 1);
    if text.starts_with("---") && text[second_line..].starts_with('\u{feff}') {
        text.to_mut()
            .replace_range(second_line..second_line + 3, "  \n");
    }
    // These end a line, and so a comment or a block of text: what follows them may be a field.
    let breaks: Vec<(usize, usize)> = text
        .match_indices(['\u{85}', '\u{2028}', '\u{2029}'])
        .map(|(at, found)| (at, found.len()))
        .collect();
    if breaks.is_empty() {
        return text;
    }
    for &(at, length) in &breaks {
        text.to_mut()
            .replace_range(at..at + length, &"  \n"[3 - length..]);
    }
    // Between quotes, kubectl keeps the two separators as they are.
    let in_quotes = |style| {
        matches!(
            style,
            ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }
        )
    };
    let quoted: Vec<Range<usize>> = parser(&text)
        .map_while(Result::ok)
        .filter(|(event, _)| event.scalar().is_some_and(|(_, style)| in_quotes(style)))
        .filter_map(|(_, span)| span.byte_range())
        .collect();
    for (at, length) in breaks {
        let around = quoted.get(quoted.partition_point(|range| range.end <= at));
        if length == 3 && around.is_some_and(|range| range.contains(&at)) {
            text.to_mut()
                .replace_range(at..at + length, &original[at..at + length]);
        }
    }
    text
}
