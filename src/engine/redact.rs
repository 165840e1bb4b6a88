//! Keeps the values of a judged Secret out of whatever a rule says about it.
//!
//! A value is found in each of its [`spellings`], and so is the start of a long value that was cut
//! short. A rule that turns a value into something else, such as its hash, is not seen through.

use std::cell::OnceCell;

use super::spellings::{SHORTEST_WITHIN_WORDS, spellings};
use super::subject::{Input, Subject};
use crate::model::text::shorten;
use crate::model::value::to_json;
use crate::model::{Edit, FieldPath, Fields, Step, Value};

const REDACTED: &str = "[redacted]";
/// So much of the start of a value is hidden even where the rest does not follow.
const SHORTEST_PREFIX: usize = 24;
const EXCERPT_BYTES: usize = 120;

pub struct Redactor<'a> {
    /// The objects that rules see whole. Each may be a Secret, or hold some.
    objects: Vec<&'a Value>,
    /// Every spelling of every value, sorted. Built on first use: most objects get no finding.
    spellings: OnceCell<Vec<String>>,
}

impl<'a> Redactor<'a> {
    pub fn new(subject: &Subject<'a>) -> Self {
        let combined = match subject.input {
            Input::Combined(objects) => objects.items(),
            _ => &[],
        };
        let combined = combined.iter().map(|item| item.field("contents"));
        let objects = combined.chain([subject.object]).chain(subject.old_object());
        Self {
            objects: objects.collect(),
            spellings: OnceCell::new(),
        }
    }

    pub fn text(&self, text: String) -> String {
        if self.spellings().is_empty() {
            return text;
        }
        let mut redacted = String::new();
        let mut start = 0;
        while let Some(next) = text[start..].chars().next() {
            match self.secret_length(&text, start) {
                Some(length) => {
                    redacted.push_str(REDACTED);
                    start += length;
                }
                None => {
                    redacted.push(next);
                    start += next.len_utf8();
                }
            }
        }
        redacted
    }

    /// As JSON, with every string, key and number redacted that needs to be.
    pub fn json(&self, value: &Value) -> serde_json::Value {
        match value {
            _ if self.spellings().is_empty() => to_json(value),
            Value::Array(_) | Value::Set(_) => {
                value.members().map(|item| self.json(item)).collect()
            }
            Value::Object(fields) => fields
                .iter_sorted()
                .map(|(key, value)| (self.text(key.spelling()), self.json(value)))
                .collect(),
            scalar if self.is_in(&scalar.spelling()) => self.text(scalar.spelling()).into(),
            scalar => to_json(scalar),
        }
    }

    /// The start of a value, for an error message.
    pub fn excerpt(&self, value: &Value) -> String {
        shorten(&self.json(value).to_string(), EXCERPT_BYTES).into_owned()
    }

    /// Keys that the object has are left alone: in `password: password`, the key is no secret.
    pub fn path(&self, mut path: FieldPath, object: &Value) -> FieldPath {
        if self.spellings().is_empty() {
            return path;
        }
        let mut reached = object;
        for step in &mut path.0 {
            reached = reached.follow(&FieldPath(vec![step.clone()]));
            let spelling = match step {
                Step::Key(key) => key.clone(),
                Step::Index(index) => index.to_string(),
            };
            if *reached == Value::Undefined && self.is_in(&spelling) {
                *step = Step::Key(self.text(spelling));
            }
        }
        path
    }

    /// All of the edits, or none if one holds a value: a redacted edit would write the wrong thing.
    pub fn edits(&self, edits: Vec<Edit>, object: &Value) -> Vec<Edit> {
        let are_safe = self.spellings().is_empty()
            || edits.iter().all(|edit| {
                self.path(edit.path.clone(), object) == edit.path
                    && self.json(&edit.value) == to_json(&edit.value)
            });
        if are_safe { edits } else { Vec::new() }
    }

    fn spellings(&self) -> &[String] {
        self.spellings.get_or_init(|| spellings(&self.objects))
    }

    fn is_in(&self, text: &str) -> bool {
        let mut starts = text.char_indices();
        starts.any(|(start, _)| self.secret_length(text, start).is_some())
    }

    /// The length of the longest value that starts here.
    fn secret_length(&self, text: &str, start: usize) -> Option<usize> {
        let spellings = self.spellings();
        let rest = &text[start..];
        let shared = longest_shared_prefix(spellings, rest);
        if shared >= SHORTEST_PREFIX {
            return Some(shared);
        }
        (1..=shared).rev().find(|length| {
            let Some(candidate) = rest.get(..*length) else {
                return false;
            };
            spellings
                .binary_search_by(|own| own.as_str().cmp(candidate))
                .is_ok()
                && (*length >= SHORTEST_WITHIN_WORDS || is_whole_word(text, start, *length))
        })
    }
}

/// In a sorted list, the string that shares the most with `text` is next to where `text` would go.
fn longest_shared_prefix(sorted: &[String], text: &str) -> usize {
    let position = sorted.partition_point(|own| own.as_str() < text);
    let neighbours = sorted.iter().skip(position.saturating_sub(1)).take(2);
    let lengths = neighbours.map(|own| {
        let pairs = own.bytes().zip(text.bytes());
        pairs.take_while(|(own, other)| own == other).count()
    });
    text.floor_char_boundary(lengths.max().unwrap_or_default())
}

fn is_whole_word(text: &str, start: usize, length: usize) -> bool {
    let before = text[..start].chars().next_back();
    let after = text[start + length..].chars().next();
    let mut neighbours = before.into_iter().chain(after);
    !neighbours.any(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(secret: &str, text: &str) -> String {
        let secret = crate::yaml::read_all(secret).unwrap().remove(0);
        Redactor::new(&Subject::new(&secret)).text(text.to_owned())
    }

    #[test]
    fn every_spelling_of_a_value_is_hidden() {
        let secret = r#"{kind: Secret, data: {a: aHVudGVyMg==, e: ''},
            stringData: {b: "line one\nline two", pin: 'a', tag: '<é>x'}}"#;
        assert_eq!(
            redacted(
                secret,
                r"aHVudGVyMg== hunter2! line one\nline two, line two; has a"
            ),
            "[redacted] [redacted]! [redacted], [redacted]; has [redacted]"
        );
        assert_eq!(redacted(secret, r"\u003cé\u003ex <è"), "[redacted] <è");
    }

    #[test]
    fn a_value_is_found_behind_a_longer_one_that_starts_alike() {
        let secret = "{kind: Secret, stringData: {a: open, b: opened, c: opens}}";
        assert_eq!(redacted(secret, "opener opened"), "[redacted]er [redacted]");
    }

    #[test]
    fn a_value_that_was_cut_short_is_hidden() {
        let secret = "{kind: Secret, stringData: {a: abcdefghijklmnopqrstuvwxyz0123456789}}";
        assert_eq!(
            redacted(secret, "got abcdefghijklmnopqrstuvwxyz..."),
            "got [redacted]..."
        );
    }

    #[test]
    fn a_string_in_a_value_of_json_is_hidden_and_its_key_is_not() {
        let secret = r#"{kind: Secret, stringData: {a: '{"login": {"password": "hunter2"}}'}}"#;
        assert_eq!(redacted(secret, "password hunter2"), "password [redacted]");
    }

    #[test]
    fn an_old_value_in_an_annotation_is_hidden() {
        let secret = r#"{kind: Secret, metadata: {annotations:
            {kapp.k14s.io/original: '{"data":{"p":"aHVudGVyMg=="}}'}}}"#;
        assert_eq!(redacted(secret, "was hunter2"), "was [redacted]");
    }
}
