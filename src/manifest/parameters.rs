//! Fills in the parameters of an OpenShift Template as `oc process` does, up to a limit on the
//! bytes added. A parameter without a value stays as it is written.

use std::collections::HashMap;

use crate::model::limits::ALIAS_BYTES;
use crate::model::value::{array, object};
use crate::model::{Fields, Value};
use crate::yaml;

pub(super) struct Parameters<'a> {
    values: HashMap<&'a str, String>,
    /// How many more bytes substitution may add.
    budget: usize,
}

impl<'a> Parameters<'a> {
    pub fn of(template: &'a Value) -> Self {
        let mut values = HashMap::new();
        for parameter in template.field("parameters").items() {
            let value = parameter.field("value");
            if !value.is_absent() {
                values.insert(parameter.field("name").str(), value.spelling());
            }
        }
        Self {
            values,
            budget: ALIAS_BYTES,
        }
    }

    /// `None` once the limit is passed.
    pub fn fill(&mut self, value: &Value) -> Option<Value> {
        match value {
            Value::String(text) if text.contains("${") => self.fill_string(text),
            Value::Array(_) => {
                let mut items = Vec::new();
                for item in value.items() {
                    items.push(self.fill(item)?);
                }
                Some(array(items))
            }
            Value::Object(_) => {
                let mut fields = Vec::new();
                for (key, value) in value.entries() {
                    fields.push((self.substitute(key)?, self.fill(value)?));
                }
                Some(object(fields))
            }
            other => Some(other.clone()),
        }
    }

    /// `${{NAME}}` alone stands for a number, a boolean or any other JSON.
    fn fill_string(&mut self, text: &str) -> Option<Value> {
        let filled = self.substitute(text)?;
        let may_be_json = text.starts_with("${{") && text.ends_with("}}");
        if may_be_json && let Ok(value) = yaml::json::read(filled.as_bytes()) {
            return Some(value);
        }
        Some(filled.into())
    }

    fn substitute(&mut self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if let Some((name, rest)) = split_reference(part)
                && let Some(value) = self.values.get(name)
            {
                self.budget = self.budget.checked_sub(value.len())?;
                filled.extend([value, rest]);
            } else {
                filled.extend(["${", part]);
            }
        }
        Some(filled)
    }
}

/// Splits the text after a `${` into the parameter's name and what follows the closing braces.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    match text.strip_prefix('{') {
        Some(text) => text.split_once("}}"),
        None => text.split_once('}'),
    }
}
