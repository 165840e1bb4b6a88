//! Reads a small settings document into a struct, and names the line of whatever is wrong with it.

use std::fmt::Display;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::{layout, line_at, read, split};
use crate::model::value::to_json;
use crate::model::{FieldPath, Fields, Problem, Value};

#[derive(Clone, Debug)]
pub struct Settings {
    file: String,
    /// Lines of the file before the text starts.
    lines_before: usize,
    text: String,
    range: Range<usize>,
    pub value: Value,
}

impl Settings {
    /// Every document of the text that is not empty.
    pub fn all(file: &str, lines_before: usize, text: &str) -> Result<Vec<Self>, Problem> {
        let (mut documents, mut lines_before, mut counted) = (Vec::new(), lines_before, 0);
        for (range, syntax) in split(text) {
            lines_before += line_at(&text[counted..], range.start - counted) - 1;
            counted = range.start;
            let text = &text[range];
            let range = 0..text.len();
            match read(text, range.clone(), syntax) {
                Ok(Value::Null) => {}
                Ok(value) => documents.push(Self {
                    file: file.to_owned(),
                    lines_before,
                    text: text.to_owned(),
                    range,
                    value,
                }),
                Err(error) => {
                    return Err(Problem::at(
                        file,
                        lines_before + line_at(text, error.offset),
                        error.message,
                    ));
                }
            }
        }
        Ok(documents)
    }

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
        let offset =
            layout::parse(&self.text, self.range.clone()).map_or(0, |root| root.locate(&path.0));
        self.lines_before + line_at(&self.text, offset)
    }

    /// How many lines of the file come before the string at `path`, if its lines are lines of the file, as in a `|` block.
    pub fn lines_before_block(&self, path: &FieldPath) -> Option<usize> {
        let (block, line) = (self.value.follow(path).text()?, self.line(path));
        let starts_after = |before: &usize| {
            let mut written = self.text.lines().skip(before - self.lines_before);
            block
                .lines()
                .all(|own| written.next().is_some_and(|line| line.trim() == own.trim()))
        };
        [line, line - 1].into_iter().find(starts_after)
    }

    pub fn problem(&self, path: &FieldPath, message: impl Display) -> Problem {
        Problem::at(&self.file, self.line(path), message)
    }

    /// The part at `path` as a `T`.
    pub fn parse<T: DeserializeOwned>(&self, path: &FieldPath) -> Result<T, Problem> {
        serde_path_to_error::deserialize(to_json(self.value.follow(path))).map_err(|error| {
            let path = error
                .path()
                .iter()
                .fold(path.clone(), |path, segment| match segment {
                    Segment::Seq { index } => path.index(*index),
                    Segment::Map { key } => path.key(key),
                    _ => path,
                });
            let separator = if path.0.is_empty() { "" } else { ": " };
            self.problem(&path, format!("{path}{separator}{}", error.inner()))
        })
    }
}
