//! The packages and rules that policies hold, as far as can be told without running them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ast::{Branch, Callee, Collection, Definition, Expr, Term};
use super::metadata;
use super::rules::{Rule, Rules, Shape};
use crate::model::{Fields, Problem, Value};
use crate::yaml::Settings;

/// All the modules that declare one package.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Package {
    /// Without `data`.
    pub path: Vec<String>,
    pub metadata: Option<Settings>,
    pub rules: Vec<RuleInfo>,
}

/// One for each name. A repeated test is renamed `test_x#01`, as by `opa test`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleInfo {
    pub name: String,
    pub shape: Shape,
    pub file: String,
    pub line: usize,
    /// The file and line of a member that is visibly neither a string nor an object with `msg`.
    pub result_without_msg: Option<(String, usize)>,
    /// Its value is visibly no collection, as in `deny if { ... }`.
    pub is_scalar: bool,
}

/// The packages, in the order of their first modules.
pub fn packages(rules: &Rules, definitions: &[Vec<Definition>]) -> Result<Vec<Package>, Problem> {
    let mut packages = Vec::<Package>::new();
    let mut positions = BTreeMap::new();
    for module in &rules.modules {
        let metadata = metadata::of_package(module)?;
        let position = *positions.entry(&module.package).or_insert(packages.len());
        match packages.get_mut(position) {
            None => packages.push(Package {
                path: module.package.clone(),
                metadata,
                rules: Vec::new(),
            }),
            Some(package) if package.metadata.is_none() => package.metadata = metadata,
            Some(_) => {}
        }
    }
    let mut listed = BTreeSet::new();
    for (rule, definitions) in rules.all.iter().zip(definitions) {
        let package = &rules.modules[rule.module].package;
        if listed.insert((package, &definitions[0].name[0])) {
            let info = RuleInfo::new(rules, rule, definitions);
            packages[positions[package]].rules.push(info);
        }
    }
    Ok(packages)
}

impl RuleInfo {
    fn new(rules: &Rules, rule: &Rule, definitions: &[Definition]) -> Self {
        let name = &definitions[0].name;
        let result_without_msg = definitions
            .iter()
            .find(|definition| definition.is_member && lacks_msg(definition))
            .map(|found| (rules.modules[found.module].file.clone(), found.line));
        Self {
            name: name[0].clone(),
            // `a.b := 1` makes `a` an object.
            shape: if name.len() > 1 {
                Shape::Object
            } else {
                rule.shape
            },
            file: rules.modules[rule.module].file.clone(),
            line: rule.line,
            result_without_msg,
            is_scalar: rule.shape == Shape::Complete && definitions.iter().any(gives_scalar),
        }
    }
}

/// What a definition gives, seen through one assignment.
fn result_of(definition: &Definition) -> &Term {
    let Branch { value, body, .. } = &definition.branches[0];
    let assigned = body.iter().find_map(|statement| match &statement.expr {
        Expr::Assign(Term::Var(var), term) if value.var() == Some(*var) => Some(term),
        _ => None,
    });
    assigned.unwrap_or(value)
}

fn gives_scalar(definition: &Definition) -> bool {
    match result_of(definition) {
        Term::Const(value) => !matches!(value, Value::Set(_) | Value::Array(_)),
        Term::Call(Callee::Builtin(name), _) => name == "sprintf" || name == "concat",
        term => matches!(term, Term::Object(_)),
    }
}

fn lacks_msg(definition: &Definition) -> bool {
    match result_of(definition) {
        Term::Const(value) => value.text().is_none() && *value.field("msg") == Value::Undefined,
        Term::Object(fields) => fields
            .iter()
            .all(|(key, _)| key.text().is_some_and(|key| key != "msg")),
        Term::Array(_) | Term::Set(_) => true,
        Term::Comprehension(collection, ..) => *collection != Collection::Object,
        _ => false,
    }
}
