//! Where a reference into `data` gets its value, as far as that is known at load.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ast::{Callee, Definition, RuleId, Target, Term};
use super::rules::{Rules, Shape, constant_start, overlaps};
use crate::model::Value;

/// Each key of a reference is a level for regorus.
pub const MOST_KEYS: usize = 8;

pub enum Origin {
    Constant(Value),
    /// With the keys that follow the rule's name.
    Rule(RuleId, Vec<String>),
    /// It has to be put together.
    Document,
}

/// A part of `data` that has to be put together.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub path: Vec<String>,
    pub rules: Vec<RuleId>,
    /// From the path to each part that is an object even if it is empty.
    pub objects: Vec<Vec<String>>,
    /// It is this rule's value, and nothing else.
    pub sole_rule: Option<RuleId>,
}

pub struct Origins<'a> {
    rules: &'a Rules,
    data: &'a Value,
    /// What some `with` replaces.
    replaced: &'a [Target],
    /// Rules whose value is a constant.
    constant_rules: FxHashMap<RuleId, Value>,
}

impl<'a> Origins<'a> {
    /// `definitions` are by rule.
    pub fn new(
        rules: &'a Rules,
        definitions: &[Vec<Definition>],
        data: &'a Value,
        replaced: &'a [Target],
    ) -> Self {
        let constant_rules = (0..definitions.len())
            .filter(|id| rules.all[*id].shape == Shape::Complete)
            .filter_map(|id| Some((id, constant_value(&definitions[id])?.clone())));
        Self {
            rules,
            data,
            replaced,
            constant_rules: constant_rules.collect(),
        }
    }

    pub fn of(&self, pattern: &[Option<String>]) -> Origin {
        let path = constant_start(pattern);
        if is_replaced(self.replaced, pattern) || !self.rules.objects_below(&path).is_empty() {
            return Origin::Document;
        }
        let id = match self.rules.matching(pattern)[..] {
            [] => return Origin::Constant(at(self.data, &path).clone()),
            [id] => id,
            _ => return Origin::Document,
        };
        let Some(keys) = path.strip_prefix(&self.rules.all[id].path[..]) else {
            return Origin::Document;
        };
        match self.constant_rules.get(&id) {
            Some(value) => Origin::Constant(at(value, keys).clone()),
            None if keys.len() <= MOST_KEYS => Origin::Rule(id, keys.to_vec()),
            None => Origin::Document,
        }
    }

    /// What an `Origin::Document` is put together from.
    pub fn document(&self, pattern: &[Option<String>]) -> Document {
        let path = constant_start(pattern);
        let rules = self.rules.matching(pattern);
        let objects = self.rules.objects_below(&path);
        let is_alone = objects.is_empty()
            && self.rules.above(&path).next().is_none()
            && *at(self.data, &path) == Value::Undefined;
        let sole_rule = match rules[..] {
            [id] if is_alone && self.rules.all[id].path == path => Some(id),
            _ => None,
        };
        Document {
            path,
            rules,
            objects,
            sole_rule,
        }
    }

    /// Whether the term is a part of a data file, where a number finds the key that spells it.
    pub fn is_stored(&self, term: &Term) -> bool {
        matches!(term, Term::Data(pattern) if self.rules.matching(pattern).is_empty())
    }

    pub fn is_mocked(&self, callee: &Callee) -> bool {
        self.replaced
            .iter()
            .any(|target| matches!(target, Target::Function(real) if real == callee))
    }
}

/// Whether one of these targets of `with` changes what the pattern reads.
pub fn is_replaced(targets: &[Target], pattern: &[Option<String>]) -> bool {
    targets
        .iter()
        .any(|target| matches!(target, Target::Data(path) if overlaps(pattern, path)))
}

/// The value of a rule that is written `name := constant` and in no other way.
fn constant_value(definitions: &[Definition]) -> Option<&Value> {
    let [definition] = definitions else {
        return None;
    };
    match &definition.branches[..] {
        [branch] if branch.body.is_empty() => branch.value.constant(),
        _ => None,
    }
}

/// As a reference reads it: a key may also be a member of a set.
pub fn at<'a>(value: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(value, |value, key| &value[key.as_str()])
}
