//! The texts that would give away a Secret's values: each value in every form that a rule gets by
//! decoding it, taking it apart or quoting it.
//!
//! A Secret counts wherever it is in an object, and even if the API server would refuse its shape.

use std::collections::BTreeSet;

use data_encoding::{BASE64, BASE64_MIME};

use crate::model::secret::{is_secret, stored_copies};
use crate::model::value::from_json;
use crate::model::{Fields, Value};
use crate::{rego, yaml};

/// Shorter values are hidden only as whole words, or the value `a` would take every message apart.
/// A piece of a value that is shorter is not hidden at all.
pub const SHORTEST_WITHIN_WORDS: usize = 4;

/// Every spelling of every value of the Secrets in these objects, sorted.
pub fn spellings(objects: &[&Value]) -> Vec<String> {
    let mut values = Values::default();
    for object in objects {
        values.find_secrets(object);
    }
    let mut spellings = values.0;
    // A rule may quote what it has marshalled, which escapes the escapes.
    for _ in 0..2 {
        let with_escapes = spellings.iter().filter(|text| may_be_escaped(text));
        let escaped: BTreeSet<_> = with_escapes.flat_map(|text| escaped(text)).collect();
        spellings.extend(escaped);
    }
    spellings.retain(|spelling| !spelling.trim().is_empty());
    spellings.into_iter().collect()
}

/// Values, both encoded and decoded, and their pieces.
#[derive(Default)]
struct Values(BTreeSet<String>);

impl Values {
    fn find_secrets(&mut self, value: &Value) {
        if is_secret(value) {
            self.add_secret(value);
        }
        for generator in value.field("secretGenerator").items() {
            for literal in scalars(generator.field("literals")) {
                let (_key, plain) = literal.split_once('=').unwrap_or(("", &literal));
                self.add_plain(plain);
            }
        }
        for child in children(value) {
            self.find_secrets(child);
        }
    }

    fn add_secret(&mut self, secret: &Value) {
        for encoded in scalars(secret.field("data")) {
            let unwrapped = encoded.replace(['\r', '\n'], "");
            if let Ok(bytes) = BASE64_MIME.decode(unwrapped.as_bytes()) {
                self.add(&String::from_utf8_lossy(&bytes));
            }
            self.add(&encoded);
        }
        for plain in scalars(secret.field("stringData")) {
            self.add_plain(&plain);
        }
        for (_, copy) in stored_copies(secret) {
            if let Ok(parsed) = serde_json::from_str(copy) {
                self.add_secret(&from_json(&parsed));
            }
            self.0.insert(copy.to_owned());
        }
    }

    fn add_plain(&mut self, plain: &str) {
        self.0.insert(BASE64.encode(plain.as_bytes()));
        self.add(plain);
    }

    /// A value is often a whole file, such as a key or a registry's login. So its lines are added
    /// too and, if it is JSON, its strings.
    fn add(&mut self, value: &str) {
        self.0.insert(value.to_owned());
        for line in value.lines().map(str::trim) {
            if line.len() >= SHORTEST_WITHIN_WORDS {
                self.0.insert(line.to_owned());
            }
        }
        if let Ok(parsed @ serde_json::Value::Object(_)) = serde_json::from_str(value) {
            self.add_strings(&from_json(&parsed));
        }
    }

    fn add_strings(&mut self, json: &Value) {
        if json.str().len() >= SHORTEST_WITHIN_WORDS {
            self.add(json.str());
        }
        for child in children(json) {
            self.add_strings(child);
        }
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.entries().map(|(_, field)| field);
    value.items().iter().chain(fields)
}

/// The text of each string, number and boolean in a value, at any depth. Keys are no secret.
fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::Array(_) | Value::Object(_) => children(value).flat_map(scalars).collect(),
        Value::Null | Value::Undefined => Vec::new(),
        scalar => vec![scalar.spelling()],
    }
}

fn may_be_escaped(text: &str) -> bool {
    text.contains(|c| !matches!(c, ' '..='~') || "\"\\<>&".contains(c))
}

/// What stands between the quotation marks in JSON, and from `json.marshal`, `yaml.marshal` and
/// `sprintf`.
fn escaped(text: &str) -> [String; 4] {
    let json = serde_json::Value::from(text).to_string();
    let quoted = [
        json.clone(),
        rego::go_escaped(json),
        yaml::write::quoted(text),
        rego::go_quoted(text, '"', false),
    ];
    quoted.map(|quoted| quoted[1..quoted.len() - 1].to_owned())
}
