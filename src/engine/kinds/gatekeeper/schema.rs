//! Defaults and checks a constraint's parameters, as the API server does for a custom resource.

use super::bounds::{check_bounds, check_type};
use crate::model::text::did_you_mean;
use crate::model::value::{array, object};
use crate::model::{FieldPath, Fields, Value};

const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
/// For the parts of `allOf` and its like, which name only the fields that they are about.
const PARTIAL: Schema = Schema {
    keeps_unknown: true,
};

/// A field, and what is wrong with it.
type Breach = (FieldPath, String);

#[derive(Clone, Copy)]
pub struct Schema {
    /// Whether a field that the schema does not name may stay. The API server would refuse it or
    /// drop it.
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
            Value::Array(_) => self.items(schema.field("items"), value, at)?,
            scalar => scalar.clone(),
        };
        check_bounds(schema, &value).map_err(|cause| (at.clone(), cause))?;
        check_alternatives(schema, &value, at)?;
        Ok(value)
    }

    fn items(self, schema: &Value, list: &Value, at: &FieldPath) -> Result<Value, Breach> {
        let mut items = Vec::new();
        for (index, item) in list.items().iter().enumerate() {
            let at = at.clone().index(index);
            items.push(match self.apply(schema, item, &at)? {
                Value::Undefined if schema.field("type").is_absent() => Value::Null,
                Value::Undefined => return Err((at, "must not be null".to_owned())),
                item => item,
            });
        }
        Ok(array(items))
    }

    fn fields(self, schema: &Value, value: &Value, at: &FieldPath) -> Result<Value, Breach> {
        let named = schema.field("properties");
        let mut fields = Vec::new();
        for (key, given) in value.entries() {
            if named.field(key).is_absent() {
                fields.push((key, self.unnamed_field(schema, key, given, at)?));
            }
        }
        for (key, own) in named.entries().filter(|(_, own)| !own.is_absent()) {
            let field = self.apply(own, value.field(key), &at.clone().key(key))?;
            fields.push((key, field));
        }
        let value = object(fields);
        for key in schema.field("required").items() {
            if *value.field(key.str()) == Value::Undefined {
                return Err((at.clone().key(key.str()), "is required".to_owned()));
            }
        }
        Ok(value)
    }

    /// A field that the `properties` of its parent's schema leave out.
    fn unnamed_field(
        self,
        schema: &Value,
        key: &str,
        given: &Value,
        parent: &FieldPath,
    ) -> Result<Value, Breach> {
        let at = parent.clone().key(key);
        let may_stay = match schema.field("additionalProperties") {
            own @ Value::Object(_) => return self.apply(own, given, &at),
            Value::Bool(allowed) => *allowed,
            _ => self.keeps_unknown || schema.field(PRESERVE_UNKNOWN).is_true(),
        };
        if may_stay {
            return Ok(given.clone());
        }
        let names = schema.field("properties").entries().map(|(name, _)| name);
        let hint = did_you_mean(key, names);
        Err((at, format!("is not in the template's schema{hint}")))
    }
}

fn check_alternatives(schema: &Value, value: &Value, at: &FieldPath) -> Result<(), Breach> {
    for part in schema.field("allOf").items() {
        PARTIAL.apply(part, value, at)?;
    }
    let any_of = schema.field("anyOf").items();
    let one_of = schema.field("oneOf").items();
    let not = schema.field("not");
    let broken = if !any_of.is_empty() && count_fitting(any_of, value, at) == 0 {
        "anyOf"
    } else if !one_of.is_empty() && count_fitting(one_of, value, at) != 1 {
        "oneOf"
    } else if not.is_object() && PARTIAL.apply(not, value, at).is_ok() {
        "not"
    } else {
        return Ok(());
    };
    Err((at.clone(), format!("breaks the schema's {broken}")))
}

fn count_fitting(parts: &[Value], value: &Value, at: &FieldPath) -> usize {
    let fitting = parts
        .iter()
        .filter(|part| PARTIAL.apply(part, value, at).is_ok());
    fitting.count()
}
