//! Errors, each with as much as is known of its file, line, rule and object.

use std::fmt;

use serde::Serialize;

use super::{Identity, Location};

/// Something that could not be read, loaded or evaluated. One of these makes a run exit 2.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
    pub rule: Option<String>,
    pub object: Option<Box<Identity>>,
}

impl Problem {
    pub fn new(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            ..Self::default()
        }
    }

    pub fn in_file(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self {
            file: Some(file.to_string()),
            ..Self::new(message)
        }
    }

    pub fn at(file: impl fmt::Display, line: usize, message: impl fmt::Display) -> Self {
        Self {
            line: Some(line),
            ..Self::in_file(file, message)
        }
    }

    pub fn location(&self) -> Option<Location> {
        Some(Location {
            file: self.file.clone()?,
            line: self.line,
            column: None,
        })
    }

    /// The cause with its rule and object, for formats that carry the file and line apart.
    pub fn cause(&self) -> String {
        match (&self.rule, &self.object) {
            (Some(rule), Some(object)) => format!("rule {rule} on {object}: {}", self.message),
            (Some(rule), None) => format!("rule {rule}: {}", self.message),
            (None, Some(object)) => format!("{object}: {}", self.message),
            (None, None) => self.message.clone(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(out, "{location}: ")?;
        }
        out.write_str(&self.cause())
    }
}

impl std::error::Error for Problem {}

impl From<Problem> for Vec<Problem> {
    fn from(problem: Problem) -> Self {
        vec![problem]
    }
}
