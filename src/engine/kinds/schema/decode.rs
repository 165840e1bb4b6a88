//! The server's first step: strict decoding into the kind's types. It finds unknown fields, values
//! of the wrong type, and values that an enum lacks.

use super::built_in::{self, Property, Shape, Type};
use super::fault::Cause;
use super::field::Field;
use super::placeholder::{is_placeholder, stands_for_scalar};
use super::spelling::slip_for;
use crate::model::text::did_you_mean;
use crate::model::{Fields, Quantity, Value};

const SCHEMA_TYPE: &str = "apiextensions.v1.JSONSchemaProps";

/// How much the server looks at, in the part of the object that is being decoded.
#[derive(Clone, Copy)]
pub struct Decoder {
    refuses_unknown_fields: bool,
    checks_enums: bool,
}

impl Decoder {
    pub const STRICT: Self = Self {
        refuses_unknown_fields: true,
        checks_enums: true,
    };

    pub fn decode(self, field: Field, shape: &Shape) {
        match (shape, field.value) {
            (Shape::Any, _) | (_, Value::Null | Value::Undefined) => {}
            (Shape::Object(own), Value::Object(_)) => self.object(field, own),
            (Shape::List(item), Value::Array(_)) => {
                field.items().for_each(|own| self.decode(own, item));
            }
            (Shape::Map(value), Value::Object(_)) => {
                field.entries().for_each(|(_, own)| self.decode(own, value));
            }
            (Shape::Subschema, Value::Object(_)) => {
                let lenient = Self {
                    refuses_unknown_fields: false,
                    ..self
                };
                lenient.decode(field, &built_in::shape_of(SCHEMA_TYPE));
            }
            (Shape::Enum(values), Value::String(_)) if self.checks_enums => {
                enumerated(field, values);
            }
            (Shape::Quantity, Value::String(text)) if !is_quantity(text) => field.invalid(
                format!("is {}, which is not a quantity", field.quoted()),
                "Use a number with m, k, M, G, T or Ki, Mi, Gi, Ti. Letter case matters, and \
                 there is no B.",
            ),
            (Shape::Bytes, Value::String(text)) if !is_base64(text) => field.invalid(
                "is not base64",
                "Encode it. A Secret takes plain text under stringData.",
            ),
            (Shape::Time, Value::String(text)) if text.parse::<jiff::Timestamp>().is_err() => {
                field.invalid("is not a time", "Write it as 2006-01-02T15:04:05Z.");
            }
            _ if holds(shape, field.value) => {}
            _ => mistyped(field, expected(shape)),
        }
    }

    fn object(self, field: Field, own: &'static Type) {
        for (key, child) in field.entries() {
            match own.property(key) {
                Some(property) if is_in_version(child, property, own) => {
                    self.within(key).decode(child, &property.shape);
                }
                None if self.refuses_unknown_fields => unknown(child, key, own),
                _ => {}
            }
        }
    }

    /// A status is decoded, and then dropped before it is validated.
    fn within(self, key: &str) -> Self {
        Self {
            checks_enums: self.checks_enums && key != "status",
            ..self
        }
    }
}

/// Reports a field that the version in use does not have yet, or has no longer.
fn is_in_version(field: Field, property: &Property, own: &Type) -> bool {
    let lifetime = &property.lifetime;
    let Some(version) = field.version() else {
        // A type that is gone as a whole is the concern of `removed-api`.
        if let Some(end) = lifetime.end()
            && own
                .properties()
                .iter()
                .any(|it| it.lifetime.end().is_none())
        {
            let text = format!("is no longer a field in Kubernetes {end}");
            field.report(Cause::Uncertain, text, "Remove it, or give --kube-version.");
        }
        return true;
    };
    let help = match (lifetime.starts_after(version), lifetime.end()) {
        (Some(start), _) => format!("Remove it, or upgrade: {start} has it."),
        (_, Some(end)) if end <= version => "Remove it: only earlier versions have it.".to_owned(),
        _ => return true,
    };
    let text = format!("is not a field in Kubernetes {version}");
    field.report(Cause::Unknown(None), text, help);
    false
}

fn unknown(field: Field, key: &str, own: &Type) {
    if is_placeholder(key) {
        return;
    }
    let names = own.properties().iter().map(|property| property.name);
    let text = format!("is not a field of {}", own.name());
    if let Some(meant) = slip_for(key, names.clone()) {
        return misspelt(field, &text, meant);
    }
    if let Some(home) = home_below(key, own) {
        let help = format!("Move it into {home}.");
        return field.report(Cause::Unknown(None), text, help);
    }
    let hint = did_you_mean(key, names);
    let newest = built_in::newest();
    let is_covered = field.version().is_some_and(|version| version <= newest);
    // Kubernetes' fields are in camel case, and a kind never gains one beside `spec`.
    let may_be_newer = key.starts_with(|c: char| c.is_ascii_lowercase())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && own.property("metadata").is_none()
        && own.name() != "ObjectMeta";
    if may_be_newer && !is_covered {
        let text = format!("{text} up to Kubernetes {newest}{hint}");
        let help = "Check its spelling and its indentation, unless a later version has it.";
        field.report(Cause::Uncertain, text, help);
    } else {
        let help = "Check its spelling and its indentation, or remove it.";
        field.report(Cause::Unknown(None), text + &hint, help);
    }
}

pub fn misspelt(field: Field, text: &str, meant: &str) {
    let text = format!("{text}; did you mean `{meant}`?");
    let cause = Cause::Unknown(Some(meant.to_owned()));
    field.report(cause, text, format!("Spell it {meant}."));
}

/// The field of this type that has a field of this name, for one that is indented too little.
fn home_below(key: &str, own: &Type) -> Option<&'static str> {
    let mut properties = own.properties().iter();
    let home = properties.find(|property| {
        let inner = property.shape.element_type();
        property.name != "status" && inner.is_some_and(|inner| inner.property(key).is_some())
    });
    home.map(|property| property.name)
}

fn enumerated(field: Field, values: &str) {
    let text = field.str();
    if values.split('|').any(|value| value == text) {
        return;
    }
    let newest = built_in::newest();
    let is_newer = field.version().is_some_and(|version| version > newest);
    if is_newer && !text.is_empty() && slip_for(text, values.split('|')).is_none() {
        let text = format!("cannot be {} up to Kubernetes {newest}", field.quoted());
        field.report(Cause::Uncertain, text, "Check that your version has it.");
    } else {
        field.one_of(&Vec::from_iter(values.split('|')));
    }
}

fn holds(shape: &Shape, value: &Value) -> bool {
    let is_int32 = value.as_i64().is_ok_and(|int| i32::try_from(int).is_ok());
    match (shape, value) {
        (Shape::Int32 | Shape::IntOrString, Value::Number(_)) => is_int32,
        (Shape::Int64, Value::Number(_)) => value.as_i64().is_ok(),
        (Shape::Number | Shape::Quantity, Value::Number(_)) => true,
        (Shape::Boolean, Value::Bool(_)) | (Shape::Subschema, _) => true,
        // Go also reads bytes from a list of numbers.
        (Shape::Bytes, Value::Array(_)) => value.items().iter().all(|byte| byte.as_u8().is_ok()),
        (Shape::Bytes | Shape::Enum(_) | Shape::IntOrString, Value::String(_)) => true,
        (Shape::Quantity | Shape::String | Shape::Time, Value::String(_)) => true,
        _ => false,
    }
}

/// What a field should hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Boolean,
    Integer,
    IntegerOrString,
    List,
    Map,
    Number,
    Quantity,
    String,
}

fn expected(shape: &Shape) -> Expected {
    match shape {
        Shape::Boolean => Expected::Boolean,
        Shape::Int32 | Shape::Int64 => Expected::Integer,
        Shape::IntOrString => Expected::IntegerOrString,
        Shape::List(_) => Expected::List,
        Shape::Any | Shape::Map(_) | Shape::Object(_) | Shape::Subschema => Expected::Map,
        Shape::Number => Expected::Number,
        Shape::Quantity => Expected::Quantity,
        Shape::Bytes | Shape::Enum(_) | Shape::String | Shape::Time => Expected::String,
    }
}

/// The value is never quoted, since it may be a secret that stands in the wrong place.
pub fn mistyped(field: Field, expected: Expected) {
    let is_placeholder = match expected {
        Expected::List | Expected::Map => field.is_placeholder(),
        _ => stands_for_scalar(field.value),
    };
    if is_placeholder {
        return field.report(Cause::Placeholder, "", "");
    }
    let found = match field.value {
        Value::Array(_) => "a list",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::Object(_) => "a map",
        Value::String(_) => "a string",
        _ => "null",
    };
    let (wanted, help) = match (expected, field.value) {
        (Expected::String, Value::Bool(_) | Value::Number(_)) => (
            "a string",
            "Put it in quotes. YAML reads bare yes, on, true and digits as booleans and numbers.",
        ),
        (Expected::String, _) => ("a string", "Give one piece of text."),
        (Expected::Boolean, _) => ("a boolean", "Write true or false, without quotes."),
        (Expected::Integer | Expected::IntegerOrString, Value::Number(_)) => (
            "a whole number in the field's range",
            "Leave out the fraction, or use a smaller number.",
        ),
        (Expected::Integer, _) => ("a whole number", "Write digits, without quotes or a unit."),
        (Expected::IntegerOrString, _) => ("a whole number or a string", "Give one value."),
        (Expected::Number, _) => ("a number", "Write it without quotes or a unit."),
        (Expected::Quantity, _) => ("a quantity", "Give one amount, such as 500m or 1Gi."),
        (Expected::List, _) => ("a list", "Start each entry with a dash."),
        (Expected::Map, _) => ("a map", "Write `key: value` lines, with no dash."),
    };
    field.report(Cause::Mistyped, format!("is {found}, not {wanted}"), help);
}

/// The server reads a unit with no digits as zero.
fn is_quantity(text: &str) -> bool {
    Quantity::parse(text).is_some()
        || (!text.is_empty() && Quantity::parse(&format!("0{text}")).is_some())
}

/// As Go reads it: padded, and with line breaks anywhere.
pub fn is_base64(text: &str) -> bool {
    let text = text.replace(['\r', '\n'], "");
    let digits = text.trim_end_matches('=');
    text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}
