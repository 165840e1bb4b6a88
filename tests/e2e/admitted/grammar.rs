//! Makes random objects from a file in `testdata/random`. Its `parts` are values, in which:
//!
//! | this | becomes |
//! |---|---|
//! | `{one: [A, B]}` | A or B |
//! | `{some: [A, B]}` | A list with each of them, or without |
//! | `{use: NAME}` | That part |
//! | `key?: A` | The field, one time in three. `key?5` is five times in a hundred |
//! | `with: A` | The fields of A, in the object that holds this one |

use std::fs;
use std::path::Path;

use serde_json::{Map, Value};

use super::text;
use crate::harness::{Cluster, Dice};

pub struct Grammar {
    parts: Value,
    dice: Dice,
}

impl Grammar {
    pub fn read(cluster: &Cluster, name: &str, seed: u64) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/random");
        let file = fs::read_to_string(folder.join(name)).unwrap();
        Self {
            parts: cluster.parse(&file)[0]["parts"].take(),
            dice: Dice::new(seed),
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
        match pattern {
            Value::Object(_) if pattern["use"].is_string() => self.make(text(&pattern["use"])),
            Value::Object(fields) => self.expand_fields(fields).into(),
            Value::Array(items) => items.iter().map(|item| self.expand(item)).collect(),
            scalar => scalar.clone(),
        }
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
