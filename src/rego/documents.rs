//! Puts values together: a rule's from its definitions, and a part of `data` from rules, files and `with`.

use std::collections::BTreeMap;

use super::Shape;
use super::code::{Code, Document, Evaluated};
use super::interpreter::KEY_CONFLICT;
use super::rules::{Rule, Rules};
use super::tree::RuleId;
use crate::model::value::{self, Object, Set, with_field};
use crate::model::{Fields, Value};

pub fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

/// As a reference reads it: a key may also be a member of a set.
pub fn at<'a>(value: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(value, |value, key| &value[key.as_str()])
}

pub fn set(definitions: &Value) -> Value {
    value::set(definitions.items().iter().flat_map(Fields::items).cloned())
}

/// The members that one definition gives. The emitter puts a `null` before the first.
pub fn members_of(definitions: &Value, definition: usize) -> Value {
    value::set(definitions[definition + 1].items().iter().cloned())
}

enum Node {
    Value(Value),
    Members(Set),
    Fields(BTreeMap<Value, Node>),
}

impl Node {
    /// The path ends in the value. False on a conflict.
    fn insert(&mut self, path: &[Value], is_member: bool) -> bool {
        match (self, path) {
            (Self::Value(known), [value]) => !is_member && known == value,
            (Self::Members(members), [value]) if is_member => {
                members.insert(value.clone());
                true
            }
            (Self::Fields(fields), [key, rest @ ..]) if !rest.is_empty() => {
                let empty = || match rest {
                    [_] if is_member => Self::Members(Set::new()),
                    [value] => Self::Value(value.clone()),
                    _ => Self::Fields(BTreeMap::new()),
                };
                fields
                    .entry(key.clone())
                    .or_insert_with(empty)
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

pub fn object(rules: &Rules, definitions: &Value) -> Evaluated {
    let mut root = Node::Fields(BTreeMap::new());
    for definition in definitions.items() {
        if let [is_member, module, line, paths] = definition.items()
            && !paths
                .items()
                .iter()
                .all(|path| root.insert(path.items(), is_member.is_true()))
        {
            let [module, line] =
                [module, line].map(|number| number.as_u64().unwrap_or_default() as usize);
            return Err(Box::new(rules.problem(module, line, KEY_CONFLICT)));
        }
    }
    Ok(root.into_value())
}

/// `old` with `new` added at the path, or nothing if they disagree.
fn merged(old: Value, path: &[String], new: Value) -> Option<Value> {
    let fields_of = |value| match value {
        Value::Object(fields) => Some(std::sync::Arc::unwrap_or_clone(fields)),
        Value::Undefined => Some(Object::new()),
        _ => None,
    };
    let add = |fields: &mut Object, key: Value, path, new| {
        let child = merged(fields.remove(&key).unwrap_or(Value::Undefined), path, new)?;
        if !matches!(child, Value::Undefined) {
            fields.insert(key, child);
        }
        Some(())
    };
    match (old, path, new) {
        (old, [key, rest @ ..], new) => {
            let mut fields = fields_of(old)?;
            add(&mut fields, key.as_str().into(), rest, new).map(|()| fields.into_value())
        }
        (Value::Undefined, [], only) | (only, [], Value::Undefined) => Some(only),
        (old @ Value::Object(_), [], Value::Object(new)) => {
            let mut fields = fields_of(old)?;
            new.iter()
                .try_for_each(|(key, value)| add(&mut fields, key.clone(), &[], value.clone()))?;
            Some(fields.into_value())
        }
        (Value::Set(old), [], Value::Set(new)) => Some(old.union(&new).into_value()),
        (old, [], new) => (old == new).then_some(old),
    }
}

pub fn assemble(
    code: &Code,
    document: &Document,
    replaced: &[(Vec<String>, Value)],
    rule: impl Fn(RuleId) -> Evaluated,
) -> Evaluated {
    let path = &document.path[..];
    let mut whole = at(&code.data, path).clone();
    for below in &document.objects {
        if !at(&whole, below).is_object() {
            whole = with_field(&whole, &keys(below), Value::new_object());
        }
    }
    for id in &document.rules {
        let own = &code.rules.all[*id].path;
        if replaced.iter().any(|(target, _)| own.starts_with(target)) {
            continue;
        }
        let value = rule(*id)?;
        // Inside an object that another rule builds, one that gives nothing leaves no trace.
        let is_empty = match (code.rules.all[*id].shape, &value) {
            (Shape::Set, Value::Set(members)) => members.is_empty(),
            (Shape::Object, Value::Object(fields)) => fields.is_empty(),
            _ => matches!(value, Value::Undefined),
        };
        if is_empty && code.rules.above(own).next().is_some() {
            continue;
        }
        // No rule can add to an object that another gives as a value.
        for outer in code.rules.above(own) {
            let Rule {
                path: start, keys, ..
            } = &code.rules.all[outer];
            if own.len() > start.len() + keys
                && *at(&rule(outer)?, &own[start.len()..][..*keys]) != Value::Undefined
            {
                return Err(Box::new(code.rules.problem_in(*id, KEY_CONFLICT)));
            }
        }
        let added = match path.strip_prefix(&own[..]) {
            Some(rest) => merged(whole, &[], at(&value, rest).clone()),
            None => merged(whole, &own[path.len()..], value),
        };
        whole = added.ok_or_else(|| code.rules.problem_in(*id, KEY_CONFLICT))?;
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
