//! YAML and JSON as kubectl reads them: text to values, values to text, and paths to places in the text.

mod document;
mod events;
pub mod json;
pub mod layout;
mod scalar;
mod shared_strings;
mod split;
mod typed;
pub mod write;

use std::ops::Range;

pub use split::{Syntax, split};
pub use typed::Settings;

use crate::model::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
    /// The text passed a limit, which is worth a refusal whatever kind of file it is.
    pub past_limit: bool,
}

impl SyntaxError {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
            past_limit: false,
        }
    }

    fn limit(offset: usize, message: String) -> Self {
        Self {
            offset,
            message,
            past_limit: true,
        }
    }

    fn too_deep(offset: usize) -> Self {
        Self::limit(
            offset,
            format!(
                "nested deeper than the limit of {} levels",
                crate::model::limits::NESTING
            ),
        )
    }
}

/// Reads one of the documents that [`split`] found. An empty one is null.
pub fn read(text: &str, range: Range<usize>, syntax: Syntax) -> Result<Value, SyntaxError> {
    let start = range.start;
    let read = match syntax {
        Syntax::Json => json::read(text[range].as_bytes()),
        Syntax::Yaml => document::read(&text[range]),
    };
    read.map_err(|error| SyntaxError {
        offset: error.offset + start,
        ..error
    })
}

/// Every document that is not empty.
pub fn read_all(text: &str) -> Result<Vec<Value>, SyntaxError> {
    let documents = split(text)
        .into_iter()
        .map(|(range, syntax)| read(text, range, syntax));
    documents
        .filter(|document| !matches!(document, Ok(Value::Null)))
        .collect()
}

/// The line, from 1, that holds this byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset.min(text.len())]
        .iter()
        .filter(|byte| **byte == b'\n')
        .count()
}

#[cfg(test)]
mod tests;
