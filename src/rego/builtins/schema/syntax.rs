//! Checks that a schema is one that OPA would compile, and follows its references.

use std::collections::BTreeSet;

use crate::model::{Fields, Value};
use crate::rego::builtins::answer::{Answer, OrUndefined, fatal, integer, require, texts};
use crate::rego::builtins::bounds::{room_for_depth, size};
use crate::rego::builtins::numbers::float;
use crate::rego::builtins::{regex, sets, url};

const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];
/// The keywords that count beside a `$ref`.
const BESIDE_REFERENCE: [&str; 6] = ["$ref", "$id", "id", "definitions", "title", "description"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Draft {
    Four,
    Six,
    Seven,
    Any,
}

pub struct Schema<'a> {
    pub root: &'a Value,
    draft: Draft,
}

impl<'a> Schema<'a> {
    pub fn checked(root: &'a Value) -> Answer<Self> {
        let name = match root.field("$schema") {
            Value::Undefined => "",
            name => name.text().defined()?,
        };
        let draft = match name
            .trim_end_matches('#')
            .strip_prefix("http://json-schema.org/")
        {
            Some("draft-04/schema") => Draft::Four,
            Some("draft-06/schema") => Draft::Six,
            Some("draft-07/schema") => Draft::Seven,
            _ => Draft::Any,
        };
        let schema = Self { root, draft };
        Checker::new(&schema).check_all()?;
        Ok(schema)
    }

    fn knows(&self, keyword: &str) -> bool {
        match keyword {
            "const" | "contains" | "propertyNames" | "$id" => self.draft >= Draft::Six,
            "if" | "then" | "else" => self.draft >= Draft::Seven,
            "id" => matches!(self.draft, Draft::Four | Draft::Any),
            _ => true,
        }
    }

    /// The value of a keyword in a part of the schema, if it is there and the draft has it.
    pub fn keyword(&self, part: &'a Value, name: &str) -> Option<&'a Value> {
        Some(part.field(name)).filter(|value| **value != Value::Undefined && self.knows(name))
    }

    /// The part that a `$ref` points to.
    pub fn resolve(&self, reference: &str) -> Answer<&'a Value> {
        let pointer = reference.strip_prefix('#');
        let Some(pointer) = pointer.filter(|own| own.is_empty() || own.starts_with('/')) else {
            return Err(fatal("a $ref must be # or start with #/"));
        };
        let mut part = self.root;
        for key in url::decoded(pointer).defined()?.split('/').skip(1) {
            part = match part {
                Value::Array(items) => items
                    .as_slice()
                    .get(key.parse::<usize>().defined()?)
                    .defined()?,
                _ => part.field(&key.replace("~1", "/").replace("~0", "~")),
            };
        }
        Ok(part)
    }
}

struct Checker<'a> {
    schema: &'a Schema<'a>,
    references: BTreeSet<&'a str>,
    /// The parts that references lead to, and that have not been checked as such.
    pending: Vec<&'a Value>,
    has_inner_id: bool,
}

impl<'a> Checker<'a> {
    fn new(schema: &'a Schema<'a>) -> Self {
        Self {
            schema,
            references: BTreeSet::new(),
            pending: vec![schema.root],
            has_inner_id: false,
        }
    }

    fn check_all(mut self) -> Answer<()> {
        while let Some(part) = self.pending.pop() {
            self.part(part, 0)?;
        }
        if self.has_inner_id && !self.references.is_empty() {
            return Err(fatal(
                "a schema with a $ref may have an id at its root only",
            ));
        }
        Ok(())
    }

    fn part(&mut self, part: &'a Value, depth: usize) -> Answer<()> {
        room_for_depth(depth)?;
        if let Value::Bool(_) = part {
            return require(self.schema.draft >= Draft::Six);
        }
        require(part.is_object())?;
        let is_reference = self.schema.keyword(part, "$ref").is_some();
        for (keyword, value) in part.entries() {
            if self.schema.knows(keyword) && (!is_reference || BESIDE_REFERENCE.contains(&keyword))
            {
                self.plain_keyword(part, keyword, value)?;
                for inner in subschemas(keyword, value)? {
                    self.part(inner, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    /// Checks all of a keyword's value but the schemas in it.
    fn plain_keyword(&mut self, part: &'a Value, keyword: &str, value: &'a Value) -> Answer<()> {
        let is_valid = match keyword {
            "$ref" => return self.reference(value.text().defined()?),
            "id" | "$id" => {
                self.has_inner_id |= !std::ptr::eq(part, self.schema.root);
                value.text().is_some()
            }
            "title" | "description" | "format" => value.text().is_some(),
            "type" => is_distinct(value)? && type_names(value)?.iter().all(|n| TYPES.contains(n)),
            "pattern" => regex::compiled(value.text().defined()?).map(|_| true)?,
            "patternProperties" => {
                let mut patterns = value.entries().map(|(pattern, _)| pattern);
                return patterns.try_for_each(|pattern| regex::compiled(pattern).map(drop));
            }
            "multipleOf" => float(value) > 0.0,
            "minimum" | "maximum" => value.as_number().is_ok(),
            "exclusiveMinimum" => self.is_exclusive_bound(value, part.field("minimum")),
            "exclusiveMaximum" => self.is_exclusive_bound(value, part.field("maximum")),
            "minLength" => is_lower_bound(value, part.field("maxLength"))?,
            "minProperties" => is_lower_bound(value, part.field("maxProperties"))?,
            "maxLength" | "maxProperties" | "minItems" | "maxItems" => integer(value)? >= 0,
            "uniqueItems" => value.as_bool().is_ok(),
            "required" => value.as_array().is_ok() && texts(value).is_ok() && is_distinct(value)?,
            "enum" => value.as_array().is_ok() && is_distinct(value)?,
            "dependencies" => value.entries().all(|(_, needed)| texts(needed).is_ok()),
            _ => true,
        };
        require(is_valid)
    }

    fn reference(&mut self, reference: &'a str) -> Answer<()> {
        if self.references.insert(reference) {
            self.pending.push(self.schema.resolve(reference)?);
        }
        Ok(())
    }

    /// In draft 4 it is a flag on the plain bound, and later a bound itself.
    fn is_exclusive_bound(&self, value: &Value, plain: &Value) -> bool {
        match (value, self.schema.draft) {
            (Value::Bool(_), Draft::Four | Draft::Any) => *plain != Value::Undefined,
            (Value::Number(_), draft) => draft != Draft::Four,
            _ => false,
        }
    }
}

fn subschemas<'a>(keyword: &str, value: &'a Value) -> Answer<Vec<&'a Value>> {
    Ok(match (keyword, value) {
        ("additionalProperties" | "additionalItems", Value::Bool(_)) => Vec::new(),
        ("items", Value::Array(_)) | ("allOf" | "anyOf" | "oneOf", _) => {
            value.as_array().defined()?.iter().collect()
        }
        ("definitions" | "properties" | "patternProperties", _) => {
            value.as_object().defined()?.values().collect()
        }
        ("dependencies", _) => {
            let each = value.as_object().defined()?.values();
            each.filter(|needed| needed.as_array().is_err()).collect()
        }
        ("additionalProperties" | "additionalItems" | "items" | "contains", _)
        | ("propertyNames" | "not" | "if" | "then" | "else", _) => vec![value],
        _ => Vec::new(),
    })
}

/// The value of `type` is a name or an array of names.
pub fn type_names(value: &Value) -> Answer<Vec<&str>> {
    match value {
        Value::Array(_) => texts(value),
        _ => Ok(vec![value.text().defined()?]),
    }
}

fn is_distinct(list: &Value) -> Answer<bool> {
    Ok(size(&sets::set_of(list.items())?) == list.items().len())
}

fn is_lower_bound(least: &Value, most: &Value) -> Answer<bool> {
    Ok((0..=most.as_i64().unwrap_or(i64::MAX)).contains(&integer(least)?))
}
