//! Rewords the parser's errors. The parser says what it expected; a user needs the cause, on the
//! line that has it.

use granit_parser::{ErrorKind, ScanError};

use super::SyntaxError;

pub const NO_SLASH_COMMENTS: &str = "neither JSON nor YAML has `//` comments";
const NO_TABS: &str = "this line is indented with a tab; YAML takes only spaces";

pub fn explain(text: &str, error: &ScanError) -> SyntaxError {
    let reported = error.marker().byte_offset().unwrap_or(0);
    let offset = text.floor_char_boundary(reported.min(text.trim_end().len()));
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => SyntaxError::too_deep(offset),
        ErrorKind::TabInBlockIndentation => SyntaxError::new(offset, NO_TABS),
        // The parser points at the value, which may be lines above the tab.
        ErrorKind::TabInPlainScalar => {
            SyntaxError::new(next_tabbed_line(text, offset).unwrap_or(offset), NO_TABS)
        }
        _ => pasting_error(text, offset).unwrap_or_else(|| SyntaxError::new(offset, error.info())),
    }
}

/// The start of the first line after `offset` that is indented with a tab.
fn next_tabbed_line(text: &str, offset: usize) -> Option<usize> {
    text[offset..]
        .match_indices('\n')
        .map(|(end, _)| offset + end + 1)
        .find(|start| text[*start..].trim_start_matches(' ').starts_with('\t'))
}

/// Looks for what pasting from a web page leaves. The parser stops on that line or the next.
fn pasting_error(text: &str, offset: usize) -> Option<SyntaxError> {
    let own_line = line_start(text, offset);
    let previous_line = line_start(text, own_line.saturating_sub(1));
    [own_line, previous_line].into_iter().find_map(|start| {
        let line = text[start..].lines().next()?;
        Some(SyntaxError::new(start, pasting_cause(line)?))
    })
}

fn pasting_cause(line: &str) -> Option<&'static str> {
    let line = line.trim_start_matches([' ', '\t']);
    if line.starts_with('\u{a0}') || line.starts_with("-\u{a0}") || line.contains(":\u{a0}") {
        Some("this line has a no-break space (U+00A0) where a plain space belongs")
    } else if line.starts_with("```") {
        Some("this line is a Markdown code fence; remove it")
    } else if line.starts_with("//") {
        Some(NO_SLASH_COMMENTS)
    } else {
        None
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text.as_bytes()[..offset]
        .iter()
        .rposition(|byte| *byte == b'\n')
        .map_or(0, |end| end + 1)
}
