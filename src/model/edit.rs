//! What a fix does to an object, apart from how a file spells it.

use std::fmt;

use serde::{Serialize, Serializer};

use super::value::{Json, array, to_json, with_field};
use super::{FieldPath, Fields, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Set,
    Append,
    Remove,
    /// Gives the last key of the path the name in `value`.
    Rename,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Edit {
    pub op: Operation,
    pub path: FieldPath,
    #[serde(serialize_with = "as_json", skip_serializing_if = "is_undefined")]
    pub value: Value,
}

fn as_json<S: Serializer>(value: &Value, out: S) -> Result<S::Ok, S::Error> {
    Json(value).serialize(out)
}

fn is_undefined(value: &Value) -> bool {
    matches!(value, Value::Undefined)
}

impl Edit {
    pub fn from_value(edit: &Value) -> Result<Self, String> {
        let path = FieldPath::from_value(edit.field("path"))
            .filter(|path| !path.0.is_empty())
            .ok_or("an edit needs a `path`: a list of keys and indexes")?;
        let (op, value) = match (edit.field("op").str(), edit.field("value")) {
            ("remove", _) => (Operation::Remove, &Value::Undefined),
            ("set" | "append" | "rename", Value::Undefined) => {
                return Err("this edit needs a `value`".into());
            }
            ("set", value) => (Operation::Set, value),
            ("append", value) => (Operation::Append, value),
            ("rename", value @ Value::String(_)) => (Operation::Rename, value),
            _ => {
                return Err("an edit's `op` is set, append, remove or rename (to a string)".into());
            }
        };
        // Sets become arrays here, so that the intended object compares equal to the one read back.
        let value = if is_undefined(value) {
            Value::Undefined
        } else {
            super::value::from_json(&to_json(value))
        };
        Ok(Self { op, path, value })
    }

    /// The object after this edit, or why it cannot be made.
    pub fn apply(&self, object: &Value) -> Result<Value, String> {
        let old = object.follow(&self.path);
        let steps = &self.path.0[..];
        match (self.op, steps.split_last()) {
            (Operation::Set, _) => replace(object, steps, self.value.clone()),
            (Operation::Append, _) if old.is_absent() || old.as_array().is_ok() => replace(
                object,
                steps,
                array(old.items().iter().chain([&self.value]).cloned()),
            ),
            (Operation::Append, _) => Err(format!("{} is not a list", self.path)),
            _ if is_undefined(old) => Err(format!("{} is not there", self.path)),
            (Operation::Remove, _) => replace(object, steps, Value::Undefined),
            (Operation::Rename, Some((Step::Key(_), parent))) => {
                let target = FieldPath(parent.to_vec()).key(self.value.str());
                if !is_undefined(object.follow(&target)) {
                    return Err(format!("{target} is there already"));
                }
                replace(
                    &replace(object, steps, Value::Undefined)?,
                    &target.0,
                    old.clone(),
                )
            }
            (Operation::Rename, _) => Err(format!("{} is not a key", self.path)),
        }
    }
}

fn replace(value: &Value, steps: &[Step], new: Value) -> Result<Value, String> {
    match steps.split_first() {
        None => Ok(new),
        Some((Step::Key(key), rest)) if value.is_object() || value.is_absent() => Ok(with_field(
            value,
            &[key],
            replace(value.field(key), rest, new)?,
        )),
        Some((Step::Index(index), rest)) if *index < value.items().len() => {
            let mut items = value.items().to_vec();
            match replace(&items[*index], rest, new)? {
                Value::Undefined => drop(items.remove(*index)),
                item => items[*index] = item,
            }
            Ok(items.into())
        }
        Some(_) => Err("the path does not fit the object".into()),
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let path = &self.path;
        let value = to_json(&self.value);
        match self.op {
            Operation::Set => write!(out, "set {path} to {value}"),
            Operation::Append => write!(out, "add {value} to {path}"),
            Operation::Remove => write!(out, "remove {path}"),
            Operation::Rename => write!(out, "rename {path} to {}", self.value.str()),
        }
    }
}
