//! Holds a custom resource to the keywords of its definition's schema.

use std::collections::BTreeSet;
use std::time::Instant;

use super::decode::{Expected, is_base64, mistyped};
use super::fault::Cause;
use super::field::{Field, Walk, alternatives, quote};
use super::formats::{CIDR, IP_ADDRESS};
use crate::engine::raw::RawResults;
use crate::model::text::{did_you_mean, some_of};
use crate::model::{Fields, Value};
use crate::rego::go_matches;

const SEE_DEFINITION: &str = "See `kubectl explain`, or the definition's schema.";
/// So many values of an enum are named in a message.
const MOST_NAMED: usize = 12;

pub struct Constraints<'a> {
    until: Instant,
    /// For what could not be checked.
    raw: &'a mut RawResults,
}

impl<'a> Constraints<'a> {
    pub fn new(until: Instant, raw: &'a mut RawResults) -> Self {
        Self { until, raw }
    }

    pub fn check(&mut self, field: Field, schema: &Value) {
        if !schema.is_object() || !has_type(field, schema) || field.is_placeholder() {
            return;
        }
        enumerated(field, schema.field("enum").items());
        match field.value {
            Value::Array(_) => self.list(field, schema),
            Value::Number(_) => number(field, schema),
            Value::Object(_) => self.map(field, schema),
            Value::String(_) => self.string(field, schema),
            _ => {}
        }
        self.alternatives(field, schema);
    }

    fn skip(&mut self, reason: String) {
        if !self.raw.skips.contains(&reason) {
            self.raw.skips.push(reason);
        }
    }

    fn map(&mut self, map: Field, schema: &Value) {
        size(
            map,
            map.value.entries().count(),
            schema,
            "Properties",
            "keys",
        );
        if schema.field("x-kubernetes-embedded-resource").is_true() {
            map.get("apiVersion").required();
            map.get("kind").required();
        }
        for name in schema.field("required").items() {
            if *map.value.field(name.str()) == Value::Undefined {
                map.lacks(name.str());
            }
        }
        for (key, field) in map.entries() {
            let own = Some(schema.at(&["properties", key])).filter(|own| own.is_object());
            self.check(field, own.unwrap_or(schema.field("additionalProperties")));
        }
    }

    fn list(&mut self, list: Field, schema: &Value) {
        size(list, list.value.items().len(), schema, "Items", "items");
        let keys = schema.field("x-kubernetes-list-map-keys").items();
        let mut seen = BTreeSet::new();
        for item in list.items() {
            self.check(item, schema.field("items"));
            let identity: Vec<&Value> = match schema.field("x-kubernetes-list-type").str() {
                "set" => vec![item.value],
                "map" => keys.iter().map(|key| item.value.field(key.str())).collect(),
                _ => continue,
            };
            if !seen.insert(identity) {
                item.invalid(
                    "repeats an earlier item",
                    "Change or remove one of the two.",
                );
            }
        }
    }

    fn string(&mut self, field: Field, schema: &Value) {
        let text = field.str();
        size(field, text.chars().count(), schema, "Length", "characters");
        format(field, schema.field("format").str());
        let Some(pattern) = schema.field("pattern").text() else {
            return;
        };
        let time_left = self.until.saturating_duration_since(Instant::now());
        match go_matches(pattern, text, time_left) {
            Some(true) => {}
            Some(false) => {
                field.invalid(format!("does not match {}", quote(pattern)), SEE_DEFINITION)
            }
            None if Instant::now() >= self.until => self.raw.time_out(),
            None => self.skip(format!("it cannot apply the pattern {}", quote(pattern))),
        }
    }

    fn alternatives(&mut self, field: Field, schema: &Value) {
        for part in schema.field("allOf").items() {
            self.check(field, part);
        }
        let any = schema.field("anyOf").items();
        let one = schema.field("oneOf").items();
        let not = schema.field("not");
        if (any.is_empty() && one.is_empty() && !not.is_object()) || field.has_placeholder() {
            return;
        }
        let fitting = one.iter().filter(|part| self.fits(field, part)).count();
        if (!any.is_empty() && !any.iter().any(|part| self.fits(field, part)))
            || (!one.is_empty() && fitting == 0)
        {
            field.missing(
                "has none of the forms that its definition allows",
                SEE_DEFINITION,
            );
        } else if fitting > 1 || (not.is_object() && self.fits(field, not)) {
            field.invalid("has a form that its definition forbids", SEE_DEFINITION);
        }
    }

    fn fits(&mut self, field: Field, schema: &Value) -> bool {
        let trial = Walk::new(None);
        self.check(trial.root(field.value), schema);
        trial.take_faults().is_empty()
    }
}

/// Reports a value of another type. Nothing more is to be checked of it, nor of a null.
fn has_type(field: Field, schema: &Value) -> bool {
    let is_integer = field.int().is_some();
    let is_string = field.value.text().is_some();
    let is_list = matches!(field.value, Value::Array(_));
    let (holds, expected) = match schema.field("type").str() {
        _ if field.value.is_absent() && schema.field("nullable").is_true() => return false,
        _ if schema.field("x-kubernetes-int-or-string").is_true() => {
            (is_integer || is_string, Expected::IntegerOrString)
        }
        "array" => (is_list, Expected::List),
        "boolean" => (matches!(field.value, Value::Bool(_)), Expected::Boolean),
        "integer" => (is_integer, Expected::Integer),
        "number" => (matches!(field.value, Value::Number(_)), Expected::Number),
        "object" => (field.value.is_object(), Expected::Map),
        // The server does not look at the type of a list that stands for a string with a format.
        "string" if is_list && schema.field("format").text().is_some() => {
            field.report(Cause::Uncertain, "is a list, not a string", SEE_DEFINITION);
            return false;
        }
        "string" => (is_string, Expected::String),
        _ => return !field.value.is_absent(),
    };
    if !holds {
        mistyped(field, expected);
    }
    holds
}

fn enumerated(field: Field, values: &[Value]) {
    if values.is_empty() || values.contains(field.value) {
        return;
    }
    let words: Vec<String> = values.iter().map(Fields::spelling).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let hint = did_you_mean(field.str(), words.iter().copied());
    let help = if words.len() <= MOST_NAMED {
        format!("Use {}.", alternatives(&words))
    } else {
        format!("Use one of {}.", some_of(&words, words.len()))
    };
    field.invalid(format!("cannot be {}{hint}", field.quoted()), help);
}

/// Checks the keywords `min` and `max` with this ending.
fn size(field: Field, size: usize, schema: &Value, ending: &str, unit: &str) {
    for (keyword, bound) in schema.entries() {
        let Some((side, bound)) = keyword.strip_suffix(ending).zip(bound.as_u64().ok()) else {
            continue;
        };
        match side {
            "max" if size as u64 > bound => {
                field.invalid(format!("has more than {bound} {unit}"), "Shorten it.");
            }
            "min" if (size as u64) < bound => {
                let text = format!("has {size} {unit}, and needs {bound}");
                field.report(Cause::Missing, text, SEE_DEFINITION);
            }
            _ => {}
        }
    }
}

fn number(field: Field, schema: &Value) {
    let Ok(number) = field.value.as_f64() else {
        return;
    };
    let bounds = [
        ("minimum", "exclusiveMinimum", -1.0, "below"),
        ("maximum", "exclusiveMaximum", 1.0, "above"),
    ];
    for (keyword, exclusive, sign, side) in bounds {
        let Ok(bound) = schema.field(keyword).as_f64() else {
            continue;
        };
        if (number - bound) * sign > 0.0 {
            field.invalid(
                format!("is {side} the {keyword} of {bound}"),
                SEE_DEFINITION,
            );
        } else if number == bound && schema.field(exclusive).is_true() {
            field.invalid(format!("cannot be {bound} itself"), SEE_DEFINITION);
        }
    }
    if let Some((whole, factor)) = field.int().zip(schema.field("multipleOf").as_i64().ok())
        && whole.checked_rem(factor).is_some_and(|rest| rest != 0)
    {
        field.invalid(format!("is not a multiple of {factor}"), SEE_DEFINITION);
    }
}

/// The server knows more formats than these, and passes over those that it does not know.
fn format(field: Field, name: &str) {
    let text = field.str();
    let holds = match name {
        "byte" => is_base64(text),
        "cidr" => (CIDR.accepts)(text),
        "date" => text.parse::<jiff::civil::Date>().is_ok(),
        "date-time" | "datetime" => text.parse::<jiff::Timestamp>().is_ok(),
        "ipv4" => (IP_ADDRESS.accepts)(text) && text.contains('.'),
        "ipv6" => (IP_ADDRESS.accepts)(text) && text.contains(':'),
        _ => true,
    };
    if !holds {
        field.invalid(format!("is not in the format {name}"), SEE_DEFINITION);
    }
}
