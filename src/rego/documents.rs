//! Puts values together: a rule's from its definitions, and a part of `data` from rules, data files
//! and `with`. Two values for one key are an error, as in OPA.

use std::collections::BTreeMap;

use super::ast::RuleId;
use super::code::{Code, Evaluated, SourceLine};
use super::interpreter::KEY_CONFLICT;
use super::origin::{Document, at};
use super::rules::{Rules, Shape};
use crate::model::value::{self, Object, Set, with_field};
use crate::model::{Fields, Problem, Value};

pub fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

/// The value of a set rule, from the array that each of its definitions gives.
pub fn set(parts: &[Value]) -> Value {
    value::set(parts.iter().flat_map(Fields::items).cloned())
}

/// An object that is being built.
enum Node {
    Value(Value),
    Members(Set),
    Fields(BTreeMap<Value, Node>),
}

impl Node {
    /// A node that this path, which ends in a value, can be inserted into.
    fn new(path: &[Value], is_member: bool) -> Self {
        match path {
            [_] if is_member => Self::Members(Set::new()),
            [value] => Self::Value(value.clone()),
            _ => Self::Fields(BTreeMap::new()),
        }
    }

    /// The path ends in the value. False on a conflict.
    fn insert(&mut self, path: &[Value], is_member: bool) -> bool {
        match (self, path) {
            (Self::Value(known), [value]) => !is_member && known == value,
            (Self::Members(members), [value]) if is_member => {
                members.insert(value.clone());
                true
            }
            (Self::Fields(fields), [key, rest @ ..]) if !rest.is_empty() => {
                let child = fields.entry(key.clone());
                child
                    .or_insert_with(|| Self::new(rest, is_member))
                    .insert(rest, is_member)
            }
            _ => false,
        }
    }

    fn into_value(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Members(members) => members.into_value(),
            Self::Fields(fields) => value::object(
                fields
                    .into_iter()
                    .map(|(key, node)| (key, node.into_value())),
            ),
        }
    }
}

/// The value of an object rule, from the array that each of its definitions gives.
pub fn object(code: &Code, id: RuleId, parts: &[Value]) -> Evaluated {
    let mut root = Node::Fields(BTreeMap::new());
    for (part, paths) in code.units[id].parts.iter().zip(parts) {
        for path in paths.items() {
            if !root.insert(path.items(), part.is_member) {
                let SourceLine { module, line } = part.source_line;
                return Err(Box::new(code.rules.problem(module, line, KEY_CONFLICT)));
            }
        }
    }
    Ok(root.into_value())
}

/// `old` with `new` added at the path, or nothing if they disagree.
fn merged(old: Value, path: &[String], new: Value) -> Option<Value> {
    if let [key, rest @ ..] = path {
        let mut fields = into_fields(old)?;
        merge_field(&mut fields, key.as_str().into(), rest, new)?;
        return Some(fields.into_value());
    }
    match (old, new) {
        (Value::Undefined, only) | (only, Value::Undefined) => Some(only),
        (old @ Value::Object(_), Value::Object(new)) => {
            let mut fields = into_fields(old)?;
            for (key, value) in new.iter() {
                merge_field(&mut fields, key.clone(), &[], value.clone())?;
            }
            Some(fields.into_value())
        }
        (Value::Set(old), Value::Set(new)) => Some(old.union(&new).into_value()),
        (old, new) => (old == new).then_some(old),
    }
}

fn merge_field(fields: &mut Object, key: Value, path: &[String], new: Value) -> Option<()> {
    let old = fields.remove(&key).unwrap_or(Value::Undefined);
    let child = merged(old, path, new)?;
    if !matches!(child, Value::Undefined) {
        fields.insert(key, child);
    }
    Some(())
}

fn into_fields(value: Value) -> Option<Object> {
    match value {
        Value::Object(fields) => Some(std::sync::Arc::unwrap_or_clone(fields)),
        Value::Undefined => Some(Object::new()),
        _ => None,
    }
}

/// The value of a document. `replaced` has the paths that `with` has replaced, and their values.
pub fn assemble(
    code: &Code,
    document: &Document,
    replaced: &[(Vec<String>, Value)],
    rule_value: impl Fn(RuleId) -> Evaluated,
) -> Evaluated {
    let rules = &code.rules;
    let path = &document.path[..];
    let mut whole = at(&code.data, path).clone();
    for below in &document.objects {
        if !at(&whole, below).is_object() {
            whole = with_field(&whole, &keys(below), Value::new_object());
        }
    }
    for &id in &document.rules {
        let own = &rules.all[id].path;
        if replaced.iter().any(|(target, _)| own.starts_with(target)) {
            continue;
        }
        let value = rule_value(id)?;
        // Inside an object that another rule builds, one that gives nothing leaves no trace.
        if gives_nothing(rules.all[id].shape, &value) && rules.above(own).next().is_some() {
            continue;
        }
        check_not_inside_a_value(rules, id, &rule_value)?;
        let added = match path.strip_prefix(&own[..]) {
            Some(rest) => merged(whole, &[], at(&value, rest).clone()),
            None => merged(whole, &own[path.len()..], value),
        };
        whole = added.ok_or_else(|| rules.problem_in(id, KEY_CONFLICT))?;
    }
    for (target, value) in replaced {
        if let Some(rest) = path.strip_prefix(&target[..]) {
            whole = at(value, rest).clone();
        } else if let Some(rest) = target.strip_prefix(path) {
            whole = with_field(&whole, &keys(rest), value.clone());
        }
    }
    Ok(whole)
}

fn gives_nothing(shape: Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Set, Value::Set(members)) => members.is_empty(),
        (Shape::Object, Value::Object(fields)) => fields.is_empty(),
        _ => matches!(value, Value::Undefined),
    }
}

/// No rule can add to an object that another rule gives as a value.
fn check_not_inside_a_value(
    rules: &Rules,
    id: RuleId,
    rule_value: impl Fn(RuleId) -> Evaluated,
) -> Result<(), Box<Problem>> {
    let path = &rules.all[id].path;
    for outer in rules.above(path) {
        let below = &path[rules.all[outer].path.len()..];
        let keys = rules.all[outer].keys;
        if below.len() > keys && *at(&rule_value(outer)?, &below[..keys]) != Value::Undefined {
            return Err(Box::new(rules.problem_in(id, KEY_CONFLICT)));
        }
    }
    Ok(())
}
