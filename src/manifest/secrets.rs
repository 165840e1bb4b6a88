//! Tells which text may hold a Secret's values, so that no line of it is shown.
//!
//! The unit is the whole document. Anchors, a Template's parameters and flow style can put a value
//! on any of its lines, but never in another document.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Fields, Value};
use crate::yaml;

pub(super) const REDACTED: &str = "[redacted]";

/// Fields that only a Secret and Kustomize's generator of Secrets have.
const SECRET_FIELDS: [&str; 2] = ["stringData", "secretGenerator"];

/// Whether a document, given as its text and its value, holds a Secret anywhere in it.
pub(super) fn is_in_document(text: &str, value: &Value) -> bool {
    is_in_value(value) || is_spelled_out(text)
}

/// The ranges of a file's text that must not be shown, in order. A document that does not parse is
/// among them, since nothing says what it holds.
pub fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (range, syntax) in yaml::split(text) {
        let may_hold_secret = match yaml::read(text, range.clone(), syntax) {
            Ok(value) => is_in_document(&text[range.clone()], &value),
            Err(_) => true,
        };
        if may_hold_secret {
            ranges.push(without_separator(text, range));
        }
    }
    ranges
}

/// Leaves out the `---` that a document starts with, and the white space around its content.
fn without_separator(text: &str, range: Range<usize>) -> Range<usize> {
    let document = &text[range.clone()];
    let content = document.strip_prefix("---").unwrap_or(document);
    let start = range.end - content.trim_start().len();
    start..start + content.trim().len()
}

fn is_in_value(value: &Value) -> bool {
    is_secret(value)
        || value.items().iter().any(is_in_value)
        || value.entries().any(|(_, field)| is_in_value(field))
}

/// Takes in a Secret whose kind is misspelt or missing. A mere reference to one has no content.
fn is_secret(value: &Value) -> bool {
    let kind = value.field("kind").str().trim().as_bytes();
    let is_of_kind = kind
        .get(.."secret".len())
        .is_some_and(|start| start.eq_ignore_ascii_case(b"secret"));
    (is_of_kind && has_any(value, &["data", "items", "literals", "metadata"]))
        || has_any(value, &SECRET_FIELDS)
}

fn has_any(value: &Value, fields: &[&str]) -> bool {
    fields.iter().any(|field| !value.field(field).is_absent())
}

/// Finds a Secret that is in a comment, in a string such as a patch, or in text that is not YAML.
fn is_spelled_out(text: &str) -> bool {
    static KIND: LazyLock<Regex> = LazyLock::new(|| regex(r"kind\W+Secret"));
    static DATA: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|\W|\\n)data\W*:"));
    SECRET_FIELDS.iter().any(|field| text.contains(field))
        || (text.contains("Secret") && KIND.is_match(text) && DATA.is_match(text))
}

/// A parser's message about a document, without what it quotes of a Secret's text at `offset`.
pub(super) fn redact_syntax_error(message: &str, document: &str, offset: usize) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r"`(\S+)[`']"));
    if !is_spelled_out(document) {
        return message.to_owned();
    }
    let at_fault = document.get(offset..).unwrap_or_default();
    let redacted = QUOTED.replace_all(message, |found: &Captures| {
        if at_fault.starts_with(&found[1]) {
            REDACTED.to_owned()
        } else {
            found[0].to_owned()
        }
    });
    redacted.into_owned()
}

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(text: &str) -> Vec<&str> {
        let ranges = secret_ranges(text).into_iter();
        ranges.map(|range| &text[range]).collect()
    }

    #[test]
    fn a_secret_is_found_however_it_is_written() {
        for secret in [
            "kind:\n  Secret\ndata: {a: b}",
            "k: &k Secret\nkind: *k\ndata: {a: b}",
            "{\"kind\": \"\\u0053ecret\", \"data\": {}}",
            "kind: secret\ndata: {a: b}",
            "kind: SecretList\nitems: [{data: {a: b}}]",
            "kind: List\nitems: [{stringData: {a: b}}]",
            "secretGenerator: [{literals: [a=b]}]",
            "# kind: Secret\n# data: {a: b}",
            "patch: \"kind: Secret\\ndata: {a: b}\"",
            "a: [b",
        ] {
            let text = format!("a: 1\n---\n{secret}\n---\nz: 1\n");
            assert_eq!(hidden(&text), [secret]);
        }
    }

    #[test]
    fn a_reference_to_a_secret_hides_nothing() {
        let gateway = "metadata: {name: a}\nrefs: [{kind: Secret, name: tls}]\nsecretName: b\n";
        assert_eq!(hidden(gateway), [""; 0]);
    }
}
