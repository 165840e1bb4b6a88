//! What an OpenAPI schema demands of one value, apart from its fields and items.

use regex::Regex;

use crate::model::value::to_json;
use crate::model::{Fields, Value};

pub fn check_type(schema: &Value, value: &Value) -> Result<(), String> {
    let is_whole = value.as_i64().is_ok() || value.as_u64().is_ok();
    let (fits, wanted) = match schema.field("type").str() {
        _ if schema.field("x-kubernetes-int-or-string").is_true() => {
            (is_whole || value.text().is_some(), "an integer or a string")
        }
        "string" => (value.text().is_some(), "a string"),
        "integer" => (is_whole, "an integer"),
        "number" => (matches!(value, Value::Number(_)), "a number"),
        "boolean" => (matches!(value, Value::Bool(_)), "true or false"),
        "array" => (matches!(value, Value::Array(_)), "a list"),
        "object" => (value.is_object(), "a mapping"),
        _ => (true, ""),
    };
    if fits {
        Ok(())
    } else {
        Err(format!("must be {wanted}"))
    }
}

pub fn check_bounds(schema: &Value, value: &Value) -> Result<(), String> {
    let allowed = schema.field("enum");
    if !allowed.items().is_empty() && !allowed.items().contains(value) {
        return Err(format!("must be one of {}", to_json(allowed)));
    }
    match value {
        Value::String(text) => {
            check_pattern(schema, text)?;
            check_size(schema, text.chars().count(), "minLength", "maxLength")
        }
        Value::Array(items) => check_size(schema, items.len(), "minItems", "maxItems"),
        Value::Object(fields) => check_size(schema, fields.len(), "minProperties", "maxProperties"),
        Value::Number(_) => check_number(schema, float(value).unwrap_or_default()),
        _ => Ok(()),
    }
}

fn check_pattern(schema: &Value, text: &str) -> Result<(), String> {
    let Some(pattern) = schema.field("pattern").text() else {
        return Ok(());
    };
    match Regex::new(pattern) {
        Ok(regex) if regex.is_match(text) => Ok(()),
        Ok(_) => Err(format!("must match {pattern}")),
        Err(_) => Err(format!("has a pattern that cannot be read: {pattern}")),
    }
}

fn check_size(schema: &Value, size: usize, least: &str, most: &str) -> Result<(), String> {
    let size = size as f64;
    check_bound(schema, least, |bound| size < bound)?;
    check_bound(schema, most, |bound| size > bound)
}

fn check_number(schema: &Value, number: f64) -> Result<(), String> {
    check_bound(schema, "minimum", |bound| {
        number < bound || (number == bound && schema.field("exclusiveMinimum").is_true())
    })?;
    check_bound(schema, "maximum", |bound| {
        number > bound || (number == bound && schema.field("exclusiveMaximum").is_true())
    })?;
    check_bound(schema, "multipleOf", |step| {
        let steps = number / step;
        (steps - steps.round()).abs() > 1e-9
    })
}

fn check_bound(schema: &Value, key: &str, is_broken: impl Fn(f64) -> bool) -> Result<(), String> {
    match float(schema.field(key)) {
        Some(bound) if is_broken(bound) => Err(format!("breaks the schema's {key} of {bound}")),
        _ => Ok(()),
    }
}

fn float(value: &Value) -> Option<f64> {
    matches!(value, Value::Number(_)).then(|| to_json(value).as_f64())?
}
