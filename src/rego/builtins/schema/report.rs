//! The errors of a validation, and the places in the document that they are about.

use std::fmt::Display;

use crate::model::Value;
use crate::model::value::object;
use crate::rego::budget;
use crate::rego::builtins::answer::Answer;
use crate::rego::builtins::bounds::{room_for_bytes, room_for_items};

/// A part of the document, and the way to it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub value: &'a Value,
    step: Option<(&'a Place<'a>, &'a dyn Display)>,
    /// How many schemas have been entered on the way.
    pub depth: usize,
}

impl<'a> Place<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self {
            value,
            step: None,
            depth: 0,
        }
    }

    pub fn child(&'a self, key: &'a dyn Display, value: &'a Value) -> Self {
        Self {
            value,
            step: Some((self, key)),
            depth: self.depth,
        }
    }

    /// Such as `spec.ports.0`.
    pub fn field(&self) -> String {
        match self.step {
            None => "(Root)".to_owned(),
            Some((Place { step: None, .. }, key)) => key.to_string(),
            Some((parent, key)) => format!("{}.{key}", parent.field()),
        }
    }
}

#[derive(Default)]
pub struct Report {
    pub errors: Vec<Value>,
    /// How near the document came. Of the options that fail, OPA reports the nearest.
    pub score: i64,
}

impl Report {
    pub fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn add(&mut self, place: &Place, kind: &str, description: impl Display) -> Answer<()> {
        let field = place.field();
        let error = format!("{field}: {description}");
        room_for_bytes(error.len())?;
        budget::spend(error.len())?;
        self.errors.push(object([
            ("type", kind.into()),
            ("desc", description.to_string().into()),
            ("field", field.into()),
            ("error", error.into()),
        ]));
        self.score -= 2;
        room_for_items(self.errors.len())
    }

    pub fn merge(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.score += other.score;
    }

    /// The first of the reports with the highest score.
    pub fn nearest(reports: Vec<Self>) -> Self {
        let best = reports.into_iter().min_by_key(|report| -report.score);
        best.unwrap_or_default()
    }
}
