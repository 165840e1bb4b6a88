//! What can be told of policies without running them.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{Rules, overlaps};
use super::tree::*;
use super::{Package, RuleInfo, Shape, builtins, metadata};
use crate::model::{Fields, Problem, Value};

/// What one rule refers to directly.
#[derive(Debug, Default)]
pub struct Uses {
    pub rules: BTreeSet<RuleId>,
    pub host_functions: BTreeSet<String>,
    pub data_refs: Vec<Pattern>,
    /// See `Reach::combined_input`.
    pub combined_input: bool,
    /// Its value can differ from one run to the next, whatever the rules that it uses do.
    pub varies: bool,
}

impl Uses {
    pub fn of(rules: &Rules, definitions: &[Definition]) -> Self {
        let mut uses = Self::default();
        for definition in definitions {
            let mut elements = BTreeSet::new();
            definition.walk(&mut |node, _| elements.extend(element_of_input(node)));
            definition.walk(&mut |node, _| uses.note(rules, node, &elements));
        }
        uses
    }

    fn note(&mut self, rules: &Rules, node: Node, elements: &BTreeSet<Var>) {
        let is_file_field =
            |key: Option<&Term>| matches!(key.and_then(Term::text), Some("contents" | "path"));
        match node {
            Node::Term(Term::Data(pattern)) => {
                self.rules.extend(rules.matching(pattern));
                self.data_refs.push(pattern.clone());
            }
            Node::Term(Term::Input) => self.varies = true,
            Node::Term(Term::Call(callee, _)) => self.call(callee),
            Node::Term(Term::Ref(base, keys)) => {
                self.combined_input |= match **base {
                    Term::Input => keys[0].text().is_none() && is_file_field(keys.get(1)),
                    Term::Var(var) => elements.contains(&var) && is_file_field(keys.first()),
                    _ => false,
                }
            }
            Node::Statement(statement) => {
                for with in &statement.with {
                    if let Replacement::Function(mock) = &with.replacement {
                        self.call(mock);
                    }
                }
            }
            Node::Term(_) => {}
        }
    }

    fn call(&mut self, callee: &Callee) {
        match callee {
            Callee::Function(id) => drop(self.rules.insert(*id)),
            Callee::Builtin(name) if builtins::is_host(name) => {
                self.host_functions.insert(name.clone());
                self.varies = true;
            }
            Callee::Builtin(name) => {
                self.varies |= builtins::find(name).is_some_and(|builtin| builtin.varies())
            }
            _ => {}
        }
    }
}

/// Tests that are defined more than once. A rule that another one names is no test, whatever it is called.
pub fn repeated_tests(
    rules: &Rules,
    definitions: &[Vec<Definition>],
    uses: &[Uses],
) -> Vec<RuleId> {
    let is_named = |path: &[String]| {
        let mut patterns = uses.iter().flat_map(|uses| &uses.data_refs);
        patterns.any(|pattern| pattern.len() >= path.len() && overlaps(pattern, path))
    };
    let is_repeated = |id: &RuleId| {
        let (rule, own) = (&rules.all[*id], &definitions[*id]);
        let is_plain =
            |definition: &Definition| definition.name.len() == 1 && !definition.is_default;
        rule.is_test
            && rule.shape == Shape::Complete
            && own.len() > 1
            && own.iter().all(is_plain)
            && !is_named(&rule.path)
    };
    (0..rules.all.len()).filter(is_repeated).collect()
}

/// The `x` of `some x in input` or `x := input[_]`.
fn element_of_input(node: Node) -> Option<Var> {
    let Node::Statement(statement) = node else {
        return None;
    };
    match &statement.claim {
        Claim::Member {
            value: Term::Var(var),
            domain: Term::Input,
            ..
        }
        | Claim::Every {
            value: Term::Var(var),
            domain: Term::Input,
            ..
        } => Some(*var),
        Claim::Assign(Term::Var(var), Term::Ref(base, keys))
        | Claim::Unify(Term::Var(var), Term::Ref(base, keys)) => {
            matches!((&**base, &keys[..]), (Term::Input, [key]) if key.text().is_none())
                .then_some(*var)
        }
        _ => None,
    }
}

pub fn reachable(uses: &[Uses], mut pending: Vec<RuleId>) -> BTreeSet<RuleId> {
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(&uses[id].rules);
        }
    }
    seen
}

pub fn packages(rules: &Rules, definitions: &[Vec<Definition>]) -> Result<Vec<Package>, Problem> {
    let (mut packages, mut positions) = (Vec::<Package>::new(), BTreeMap::new());
    for module in &rules.modules {
        let package = Package {
            path: module.package.clone(),
            metadata: metadata::of_package(module)?,
            rules: Vec::new(),
        };
        let position = *positions.entry(&module.package).or_insert(packages.len());
        match packages.get_mut(position) {
            None => packages.push(package),
            Some(first) if first.metadata.is_none() && package.metadata.is_some() => {
                *first = package
            }
            Some(_) => {}
        }
    }
    let mut listed = BTreeSet::new();
    for (rule, definitions) in rules.all.iter().zip(definitions) {
        let (module, name) = (&rules.modules[rule.module], &definitions[0].name);
        if listed.insert((&module.package, &name[0])) {
            let without_msg = definitions
                .iter()
                .find(|definition| definition.is_member && lacks_msg(definition));
            packages[positions[&module.package]].rules.push(RuleInfo {
                name: name[0].clone(),
                shape: if name.len() > 1 {
                    Shape::Object
                } else {
                    rule.shape
                },
                file: module.file.clone(),
                line: rule.line,
                result_without_msg: without_msg
                    .map(|found| (rules.modules[found.module].file.clone(), found.line)),
                is_scalar: rule.shape == Shape::Complete && definitions.iter().any(gives_scalar),
            });
        }
    }
    Ok(packages)
}

/// What a definition gives, seen through one assignment.
fn given(definition: &Definition) -> &Term {
    let Branch { value, body, .. } = &definition.branches[0];
    let assigned = body
        .iter()
        .find_map(|statement| match (&statement.claim, value) {
            (Claim::Assign(Term::Var(var), term), Term::Var(result)) if var == result => Some(term),
            _ => None,
        });
    assigned.unwrap_or(value)
}

fn gives_scalar(definition: &Definition) -> bool {
    match given(definition) {
        Term::Const(value) => !matches!(value, Value::Set(_) | Value::Array(_)),
        Term::Call(super::tree::Callee::Builtin(name), _) => name == "sprintf" || name == "concat",
        term => matches!(term, Term::Object(_)),
    }
}

fn lacks_msg(definition: &Definition) -> bool {
    match given(definition) {
        Term::Const(value) => value.text().is_none() && *value.field("msg") == Value::Undefined,
        Term::Object(fields) => fields
            .iter()
            .all(|(key, _)| key.text().is_some_and(|key| key != "msg")),
        Term::Array(_) | Term::Set(_) | Term::Collect(Collection::Array | Collection::Set, ..) => {
            true
        }
        _ => false,
    }
}
