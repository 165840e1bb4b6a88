//! Makes random objects from a file in `testdata/random`. Its `parts` are values, in which:
//!
//! | this | becomes |
//! |---|---|
//! | `{one: [A, B]}` | A or B |
//! | `{some: [A, B]}` | A list with each of them, or without |
//! | `{use: NAME}` | That part |
//! | `{text: A}` | The string A, with that part for each `@NAME`. Deep down it is `NAME-leaf` |
//! | `key?: A` | The field, one time in three. `key?5` is five times in a hundred |
//! | `with: A` | The fields of A, in the object that holds this one |

use std::fs;
use std::path::Path;

use serde_json::{Map, Value};

use super::text;
use crate::harness::{Cluster, Dice};

const DEEPEST_TEXT: usize = 3;

pub struct Grammar {
    parts: Value,
    dice: Dice,
    /// How many texts are being expanded.
    depth: usize,
}

impl Grammar {
    pub fn read(cluster: &Cluster, name: &str, seed: u64) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/random");
        let file = fs::read_to_string(folder.join(name)).unwrap();
        Self {
            parts: cluster.parse(&file)[0]["parts"].take(),
            dice: Dice::new(seed),
            depth: 0,
        }
    }

    pub fn make(&mut self, name: &str) -> Value {
        let part = self.parts.get(name).expect(name).clone();
        self.expand(&part)
    }

    fn expand(&mut self, pattern: &Value) -> Value {
        if let Some(choices) = pattern["one"].as_array() {
            let choice = self.dice.below(choices.len());
            return self.expand(&choices[choice]);
        }
        if let Some(choices) = pattern["some"].as_array() {
            let mut chosen = choices.clone();
            chosen.retain(|_| self.dice.chance(40));
            return self.expand(&chosen.into());
        }
        if !pattern["text"].is_null() {
            let template = self.expand(&pattern["text"]);
            return self.expand_text(text(&template)).into();
        }
        match pattern {
            Value::Object(_) if pattern["use"].is_string() => self.make(text(&pattern["use"])),
            Value::Object(fields) => self.expand_fields(fields).into(),
            Value::Array(items) => items.iter().map(|item| self.expand(item)).collect(),
            scalar => scalar.clone(),
        }
    }

    fn expand_text(&mut self, template: &str) -> String {
        let mut pieces = template.split('@');
        let mut expanded = pieces.next().unwrap().to_owned();
        self.depth += 1;
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_lowercase() && c != '-');
            let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
            let leaf = format!("{name}-leaf");
            let is_last = self.depth >= DEEPEST_TEXT && !self.parts[&leaf].is_null();
            expanded += text(&self.make(if is_last { &leaf } else { name }));
            expanded += rest;
        }
        self.depth -= 1;
        expanded
    }

    fn expand_fields(&mut self, patterns: &Map<String, Value>) -> Map<String, Value> {
        let mut fields = Map::new();
        for (written, pattern) in patterns {
            let (key, percent) = written.split_once('?').unwrap_or((written, "100"));
            if !self.dice.chance(percent.parse().unwrap_or(33)) {
                continue;
            }
            match self.expand(pattern) {
                Value::Object(inner) if key == "with" => fields.extend(inner),
                value => drop(fields.insert(key.to_owned(), value)),
            }
        }
        fields
    }
}
