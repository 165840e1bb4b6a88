//! Reads a small settings document into a struct. Every error names the file and the line.

use std::fmt::{self, Display};
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_path_to_error::Segment;

use super::{layout, line_at, read, split};
use crate::model::value::to_json;
use crate::model::{FieldPath, Fields, Problem, Value, stored};

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    file: String,
    /// Lines of the file before the text starts.
    lines_before: usize,
    text: String,
    #[serde(with = "stored")]
    pub value: Value,
    /// A List may hold hundreds of policies, and each asks for its lines.
    #[serde(skip)]
    layout: OnceLock<Option<Arc<layout::Node>>>,
}

/// The webhook tells by the debug form whether a policy has changed.
impl fmt::Debug for Settings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&(&self.file, self.lines_before, &self.text), out)
    }
}

impl Settings {
    /// Every document of the text that is not empty.
    pub fn all(file: &str, mut lines_before: usize, text: &str) -> Result<Vec<Self>, Problem> {
        let mut documents = Vec::new();
        let mut counted_bytes = 0;
        for (range, syntax) in split(text) {
            lines_before += text[counted_bytes..range.start].matches('\n').count();
            counted_bytes = range.start;
            let document = &text[range];
            let value = read(document, 0..document.len(), syntax).map_err(|error| {
                let line = lines_before + line_at(document, error.offset);
                Problem::at(file, line, error.message)
            })?;
            if !matches!(value, Value::Null) {
                documents.push(Self {
                    file: file.to_owned(),
                    lines_before,
                    text: document.to_owned(),
                    value,
                    layout: OnceLock::new(),
                });
            }
        }
        Ok(documents)
    }

    /// The one document that the text must hold.
    pub fn single(file: &str, lines_before: usize, text: &str) -> Result<Self, Problem> {
        let mut documents = Self::all(file, lines_before, text)?.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (_, Some(second)) => {
                Err(second.problem(&FieldPath::default(), "only one document is expected here"))
            }
            (None, _) => Err(Problem::at(file, lines_before + 1, "it is empty")),
        }
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn line(&self, path: &FieldPath) -> usize {
        let root = self
            .layout
            .get_or_init(|| layout::parse(&self.text, 0..self.text.len()).ok());
        let offset = root.as_ref().map_or(0, |root| root.locate(&path.0));
        self.lines_before + line_at(&self.text, offset)
    }

    /// How many lines of the file come before the string at `path`. `None` unless the string's
    /// lines are lines of the file, as they are in a `|` block.
    pub fn lines_before_block(&self, path: &FieldPath) -> Option<usize> {
        let block = self.value.follow(path).text()?;
        let key_line = self.line(path);
        [key_line, key_line - 1]
            .into_iter()
            .find(|line| self.has_block_after(*line, block))
    }

    fn has_block_after(&self, line: usize, block: &str) -> bool {
        let mut written = self.text.lines().skip(line - self.lines_before);
        block
            .lines()
            .all(|own| written.next().map(str::trim) == Some(own.trim()))
    }

    pub fn problem(&self, path: &FieldPath, message: impl Display) -> Problem {
        Problem::at(&self.file, self.line(path), message)
    }

    /// The part at `path` as a `T`.
    pub fn parse<T: DeserializeOwned>(&self, path: &FieldPath) -> Result<T, Problem> {
        serde_path_to_error::deserialize(to_json(self.value.follow(path))).map_err(|error| {
            let path = error.path().iter().fold(path.clone(), append_segment);
            let separator = if path.0.is_empty() { "" } else { ": " };
            self.problem(&path, format!("{path}{separator}{}", error.inner()))
        })
    }
}

fn append_segment(path: FieldPath, segment: &Segment) -> FieldPath {
    match segment {
        Segment::Seq { index } => path.index(*index),
        Segment::Map { key } => path.key(key),
        _ => path,
    }
}
