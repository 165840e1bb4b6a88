//! The only file that knows the YAML parser. It hands on events with byte ranges.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event as Parsed, Parser, ScalarStyle, ScanError, StructureStyle};

use super::SyntaxError;
use crate::model::limits::NESTING;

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
    let text = as_kubectl_sees_it(text);
    let (mut documents, mut depth) = (0, 0);
    for parsed in parser(&text) {
        let (event, span) = parsed.map_err(|error| syntax_error(&text, &error))?;
        let range = span.byte_range().unwrap_or(0..0);
        let event = match event {
            Parsed::DocumentStart { .. } => {
                documents += 1;
                if documents > 1 {
                    return Err(SyntaxError::new(
                        range.start,
                        "kubectl silently drops what follows `...`; put `---` before it",
                    ));
                }
                continue;
            }
            Parsed::Scalar { value, style, anchor_id, tag, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::Single,
                    ScalarStyle::DoubleQuoted { .. } => Style::Double,
                    _ => Style::Block,
                };
                let tag = tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default().into_owned());
                Event::Scalar { text: value, style, tag, anchor: anchor_id }
            }
            Parsed::Alias { anchor_id, .. } => Event::Alias(anchor_id),
            Parsed::SequenceStart { style, anchor_id, .. } => {
                Event::Open { mapping: false, flow: style == StructureStyle::Flow, anchor: anchor_id }
            }
            Parsed::MappingStart { style, anchor_id, .. } => {
                Event::Open { mapping: true, flow: style == StructureStyle::Flow, anchor: anchor_id }
            }
            Parsed::SequenceEnd { .. } | Parsed::MappingEnd { .. } => Event::Close,
            _ => continue,
        };
        match event {
            Event::Open { .. } if depth == NESTING => return Err(SyntaxError::too_deep(range.start)),
            Event::Open { .. } => depth += 1,
            Event::Close => depth -= 1,
            _ => {}
        }
        visit(event, range)?;
    }
    Ok(())
}

fn parser(text: &str) -> Parser<'_, granit_parser::StrInput<'_>> {
    Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false })
}

fn syntax_error(text: &str, error: &ScanError) -> SyntaxError {
    let offset = error.marker().byte_offset().unwrap_or(0).min(text.trim_end().len());
    match error.kind() {
        granit_parser::ErrorKind::RecursionLimitExceeded => SyntaxError::too_deep(offset),
        _ => SyntaxError::new(offset, error.info()),
    }
}

/// Bridges YAML 1.1 to the parser's 1.2. Every replacement keeps its length, so offsets hold.
fn as_kubectl_sees_it(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    if text.starts_with("---#") {
        text.to_mut().replace_range(..3, "   ");
    }
    if text.is_ascii() {
        return text;
    }
    // kubectl reads each document as a file of its own, so each may start with a byte order mark.
    let second_line = text.find('\n').map_or(0, |end| end + 1);
    if text.starts_with("---") && text[second_line..].starts_with('\u{feff}') {
        text.to_mut().replace_range(second_line..second_line + 3, "  \n");
    }
    // Outside quotes these end a line, and so a comment.
    let breaks: Vec<(usize, usize)> =
        text.match_indices(['\u{85}', '\u{2028}', '\u{2029}']).map(|(at, found)| (at, found.len())).collect();
    if breaks.is_empty() {
        return text;
    }
    let quoted: Vec<Range<usize>> = parser(&text)
        .map_while(Result::ok)
        .filter(|(event, _)| event.scalar().is_some_and(|(_, style)| !matches!(style, ScalarStyle::Plain { .. })))
        .filter_map(|(_, span)| span.byte_range())
        .collect();
    for (at, length) in breaks {
        if !quoted.get(quoted.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at)) {
            text.to_mut().replace_range(at..at + length, &"  \n"[3 - length..]);
        }
    }
    text
}
