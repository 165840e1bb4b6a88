//! Why a text could not be read, and where.

use crate::model::limits::NESTING;

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
    /// The text passed a limit. Such a file is refused even if it may not be a manifest.
    pub past_limit: bool,
}

impl SyntaxError {
    pub(super) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
            past_limit: false,
        }
    }

    pub(super) fn limit(offset: usize, message: String) -> Self {
        Self {
            offset,
            message,
            past_limit: true,
        }
    }

    pub(super) fn too_deep(offset: usize) -> Self {
        let message = format!("nested deeper than the limit of {NESTING} levels");
        Self::limit(offset, message)
    }
}

/// The line, from 1, that holds this byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    1 + before.iter().filter(|byte| **byte == b'\n').count()
}
