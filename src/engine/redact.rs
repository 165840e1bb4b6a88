//! Keeps the values of a judged Secret out of whatever a policy says about it.

use std::cell::OnceCell;

use regex::{Regex, RegexBuilder};

use crate::model::text::shorten;
use crate::model::value::to_json;
use crate::model::{Fields, Value};

const HIDDEN: &str = "[redacted]";
/// Shorter values are hidden only as whole words, or a value such as `a` would take every message apart.
const HIDDEN_WITHIN_WORDS: usize = 4;

pub struct Secrets<'a> {
    holders: Vec<&'a Value>,
    /// Built on first use, since most Secrets get no finding. Absent if it would be too large.
    pattern: OnceCell<Option<Regex>>,
}

impl<'a> Secrets<'a> {
    pub fn of(input: &'a Value, request: &'a Value) -> Self {
        let combined = input.items().iter().map(|item| item.field("contents"));
        let objects = combined.chain([input, request.field("object"), request.field("oldObject")]);
        Self {
            holders: objects
                .filter(|object| object.field("kind").str() == "Secret")
                .collect(),
            pattern: OnceCell::new(),
        }
    }

    pub fn hide(&self, text: &str) -> String {
        if self.holders.is_empty() {
            return text.to_owned();
        }
        match self.pattern.get_or_init(|| self.pattern()) {
            Some(pattern) => pattern.replace_all(text, HIDDEN).into_owned(),
            None => format!("{HIDDEN}: the text may quote a large Secret"),
        }
    }

    /// As JSON, with every string, key and number hidden that needs to be.
    pub fn hide_in(&self, value: &Value) -> serde_json::Value {
        match value {
            _ if self.holders.is_empty() => to_json(value),
            Value::Array(_) | Value::Set(_) => {
                value.members().map(|member| self.hide_in(member)).collect()
            }
            Value::Object(fields) => fields
                .iter_sorted()
                .map(|(key, value)| (self.hide(&key.spelling()), self.hide_in(value)))
                .collect(),
            scalar => match self.hide(&scalar.spelling()) {
                same if same == scalar.spelling() => to_json(scalar),
                hidden => hidden.into(),
            },
        }
    }

    pub fn shown(&self, value: &Value) -> String {
        shorten(&self.hide(&to_json(value).to_string()), 120).into_owned()
    }

    pub fn in_result(&self, cause: &str, result: &Value) -> String {
        format!("{cause}, in the result {}", self.shown(result))
    }

    pub fn are_in(&self, value: &Value) -> bool {
        !self.holders.is_empty() && {
            let text = to_json(value).to_string();
            self.hide(&text) != text
        }
    }

    /// Each value as stored, decoded or encoded, as JSON would quote it, and line by line.
    fn pattern(&self) -> Option<Regex> {
        let values = |key| {
            self.holders
                .iter()
                .flat_map(move |secret| secret.field(key).entries())
                .map(|(_, value)| value.spelling())
        };
        let decoded = |text: &String| {
            data_encoding::BASE64_MIME
                .decode(text.replace('\n', "").as_bytes())
                .ok()
        };
        let mut forms: Vec<String> = values("data").chain(values("stringData")).collect();
        forms.extend(
            values("data")
                .filter_map(|text| Some(String::from_utf8_lossy(&decoded(&text)?).into_owned())),
        );
        forms
            .extend(values("stringData").map(|text| data_encoding::BASE64.encode(text.as_bytes())));
        for form in forms.clone() {
            forms.push(
                serde_json::Value::from(form.as_str())
                    .to_string()
                    .trim_matches('"')
                    .to_owned(),
            );
            forms.extend(
                form.lines()
                    .map(str::trim)
                    .filter(|line| line.len() >= HIDDEN_WITHIN_WORDS)
                    .map(str::to_owned),
            );
        }
        forms.retain(|form| !form.trim().is_empty());
        forms.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        forms.dedup();
        let alternative = |form: &String| match regex::escape(form) {
            short if form.len() < HIDDEN_WITHIN_WORDS => {
                format!(r"\b{{start-half}}{short}\b{{end-half}}")
            }
            long => long,
        };
        // The last alternative matches nothing, for a Secret with no values.
        let alternatives: Vec<String> = forms
            .iter()
            .map(alternative)
            .chain([r"[^\s\S]".to_owned()])
            .collect();
        RegexBuilder::new(&alternatives.join("|")).build().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_value_is_hidden() {
        let text = "{kind: Secret, data: {a: aHVudGVyMg==, e: ''}, stringData: {b: \"line one\\nline two\", pin: 'a'}}";
        let secret = crate::yaml::read_all(text).unwrap().remove(0);
        let hidden = Secrets::of(&secret, &Value::Undefined)
            .hide(r"aHVudGVyMg== hunter2! line one\nline two, line two; has a");
        assert_eq!(
            hidden,
            "[redacted] [redacted]! [redacted], [redacted]; has [redacted]"
        );
    }
}
