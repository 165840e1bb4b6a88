//! The documents of a file. They are found without parsing YAML, so that they can be read in
//! parallel and an error in one does not hide the others.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::parsed::Parsed;
use super::{SyntaxError, document, json};
use crate::model::Value;

const SEPARATOR: &str = "---";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Yaml,
    Json,
}

/// Every document that is not empty.
pub fn read_all(text: &str) -> Result<Vec<Value>, SyntaxError> {
    split(text)
        .into_iter()
        .map(|(range, syntax)| read(text, range, syntax))
        .filter(|document| !matches!(document, Ok(Value::Null)))
        .collect()
}

/// Reads one of the documents that [`split`] found. An empty one is null.
pub fn read(text: &str, range: Range<usize>, syntax: Syntax) -> Result<Value, SyntaxError> {
    parse(text, range, syntax).map(|parsed| parsed.value)
}

/// The same, with what the value does not show.
pub fn parse(text: &str, range: Range<usize>, syntax: Syntax) -> Result<Parsed, SyntaxError> {
    let start = range.start;
    let read = match syntax {
        Syntax::Json => json::parse(text[range].as_bytes()),
        Syntax::Yaml => document::parse(&text[range]),
    };
    read.map_err(|error| SyntaxError {
        offset: error.offset + start,
        ..error
    })
}

/// The byte range and the syntax of each document.
pub fn split(text: &str) -> Vec<(Range<usize>, Syntax)> {
    let mut documents = leading_json(text);
    let Some(json_end) = documents.last().map(|(range, _)| range.end) else {
        return split_yaml(text, 0);
    };
    let rest = text[json_end..].trim_start();
    if rest.starts_with('{') {
        // More of the same stream, which is broken. Its error should speak of JSON.
        documents.push((json_end..text.len(), Syntax::Json));
    } else if rest.starts_with(SEPARATOR) {
        // Like kubectl, read on as YAML where the JSON ends.
        documents.extend(split_yaml(text, json_end));
    } else if !rest.is_empty() {
        // What looked like JSON was the start of a YAML document.
        return split_yaml(text, 0);
    }
    documents
}

/// The valid JSON values at the start of the text.
fn leading_json(text: &str) -> Vec<(Range<usize>, Syntax)> {
    let mut documents = Vec::new();
    if !text.trim_start().starts_with(['{', '[']) {
        return documents;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut start = 0;
    while let Some(Ok(_)) = stream.next() {
        documents.push((start..stream.byte_offset(), Syntax::Json));
        start = stream.byte_offset();
    }
    documents
}

/// Splits the text after `from` at each separator that starts a line.
fn split_yaml(text: &str, from: usize) -> Vec<(Range<usize>, Syntax)> {
    let mut documents = Vec::new();
    let mut start = from;
    for (offset, _) in text[from..].match_indices(SEPARATOR) {
        let separator = from + offset;
        let before = &text[..separator];
        // Files that were joined with `cat` keep their byte order marks.
        let before = before.strip_suffix('\u{feff}').unwrap_or(before);
        let next = text[separator + SEPARATOR.len()..].chars().next();
        let stands_alone = next.is_none_or(|next| " \t\r\n#".contains(next));
        if before.ends_with(['\n', '\r']) && stands_alone {
            documents.push((start..before.len(), Syntax::Yaml));
            start = separator;
        }
    }
    documents.push((start..text.len(), Syntax::Yaml));
    documents
}
