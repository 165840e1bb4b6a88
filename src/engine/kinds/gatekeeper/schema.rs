//! Defaults and checks a constraint's parameters, as the API server does for a custom resource.

use crate::model::text::did_you_mean;
use crate::model::value::{array, object, to_json};
use crate::model::{FieldPath, Fields, Value};

/// A field, and what is wrong with it.
type Breach = (FieldPath, String);

#[derive(Clone, Copy)]
pub struct Schema {
    /// Whether a field that the schema does not name may stay. The API server would refuse it or drop it.
    pub keeps_unknown: bool,
}

impl Schema {
    /// The value with its defaults. A mapping that is missing stays so, and its fields get none.
    pub fn apply(self, schema: &Value, value: &Value, at: &FieldPath) -> Result<Value, Breach> {
        let value = match value {
            Value::Null if schema.field("nullable").is_true() => return Ok(Value::Null),
            Value::Null | Value::Undefined => schema.field("default"),
            given => given,
        };
        if value.is_absent() || !schema.is_object() {
            return Ok(value.clone());
        }
        check_type(schema, value).map_err(|cause| (at.clone(), cause))?;
        let value = match value {
            Value::Object(_) => self.fields(schema, value, at)?,
            Value::Array(_) => {
                let item = |(index, item)| {
                    self.member(schema.field("items"), item, at.clone().index(index))
                };
                array(
                    value
                        .items()
                        .iter()
                        .enumerate()
                        .map(item)
                        .collect::<Result<Vec<_>, _>>()?,
                )
            }
            scalar => scalar.clone(),
        };
        check_bounds(schema, &value).map_err(|cause| (at.clone(), cause))?;
        check_alternatives(schema, &value, at)?;
        Ok(value)
    }

    fn member(self, schema: &Value, item: &Value, at: FieldPath) -> Result<Value, Breach> {
        match self.apply(schema, item, &at)? {
            Value::Undefined if schema.field("type").is_absent() => Ok(Value::Null),
            Value::Undefined => Err((at, "must not be null".to_owned())),
            item => Ok(item),
        }
    }

    fn fields(self, schema: &Value, value: &Value, at: &FieldPath) -> Result<Value, Breach> {
        let (named, others) = (
            schema.field("properties"),
            schema.field("additionalProperties"),
        );
        let is_open = self.keeps_unknown
            || others.is_true()
            || schema
                .field("x-kubernetes-preserve-unknown-fields")
                .is_true();
        let mut fields = Vec::new();
        for (key, given) in value
            .entries()
            .filter(|(key, _)| named.field(key).is_absent())
        {
            if !others.is_object() && (!is_open || *others == Value::Bool(false)) {
                let hint = did_you_mean(key, named.entries().map(|(key, _)| key));
                return Err((
                    at.clone().key(key),
                    format!("is not in the template's schema{hint}"),
                ));
            }
            let kept = if others.is_object() {
                self.apply(others, given, &at.clone().key(key))?
            } else {
                given.clone()
            };
            fields.push((key, kept));
        }
        for (key, own) in named.entries().filter(|(_, own)| !own.is_absent()) {
            fields.push((
                key,
                self.apply(own, value.field(key), &at.clone().key(key))?,
            ));
        }
        let value = object(fields);
        match schema
            .field("required")
            .items()
            .iter()
            .find(|key| *value.field(key.str()) == Value::Undefined)
        {
            Some(key) => Err((at.clone().key(key.str()), "is required".to_owned())),
            None => Ok(value),
        }
    }
}

fn check_type(schema: &Value, value: &Value) -> Result<(), String> {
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

fn check_bounds(schema: &Value, value: &Value) -> Result<(), String> {
    let allowed = schema.field("enum");
    if !allowed.items().is_empty() && !allowed.items().contains(value) {
        return Err(format!("must be one of {}", to_json(allowed)));
    }
    if let (Some(pattern), Some(text)) = (schema.field("pattern").text(), value.text()) {
        let pattern = regex::Regex::new(pattern)
            .map_err(|_| format!("has a pattern that cannot be read: {pattern}"))?;
        if !pattern.is_match(text) {
            return Err(format!("must match {pattern}"));
        }
    }
    let (size, least, most) = match value {
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems"),
        Value::Object(fields) => (fields.len() as f64, "minProperties", "maxProperties"),
        Value::Number(_) => (float(value).unwrap_or_default(), "minimum", "maximum"),
        _ => return Ok(()),
    };
    let is_open = |key| matches!(value, Value::Number(_)) && schema.field(key).is_true();
    let breaks = |key: &str, is_past: &dyn Fn(f64) -> bool| match float(schema.field(key))
        .filter(|bound| is_past(*bound))
    {
        Some(bound) => Err(format!("breaks the schema's {key} of {bound}")),
        None => Ok(()),
    };
    breaks(least, &|bound| {
        size < bound || (size == bound && is_open("exclusiveMinimum"))
    })?;
    breaks(most, &|bound| {
        size > bound || (size == bound && is_open("exclusiveMaximum"))
    })?;
    breaks("multipleOf", &|step| {
        matches!(value, Value::Number(_)) && (size / step - (size / step).round()).abs() > 1e-9
    })
}

fn float(value: &Value) -> Option<f64> {
    matches!(value, Value::Number(_)).then(|| to_json(value).as_f64())?
}

fn check_alternatives(schema: &Value, value: &Value, at: &FieldPath) -> Result<(), Breach> {
    let check = |part: &Value| {
        Schema {
            keeps_unknown: true,
        }
        .apply(part, value, at)
        .map(drop)
    };
    schema.field("allOf").items().iter().try_for_each(check)?;
    let fitting = |key| {
        Some(schema.field(key).items())
            .filter(|parts| !parts.is_empty())
            .map(|parts| parts.iter().filter(|part| check(part).is_ok()).count())
    };
    let broken = [
        ("anyOf", fitting("anyOf") == Some(0)),
        ("oneOf", fitting("oneOf").is_some_and(|count| count != 1)),
        (
            "not",
            schema.field("not").is_object() && check(schema.field("not")).is_ok(),
        ),
    ];
    broken
        .iter()
        .find(|(_, broken)| *broken)
        .map_or(Ok(()), |(key, _)| {
            Err((at.clone(), format!("breaks the schema's {key}")))
        })
}
