//! What each rule refers to directly, and the graph of rules that this makes.

use std::collections::BTreeSet;

use super::ast::{Callee, DataPattern, Definition, Expr, Node, RuleId, Term, Var};
use super::builtins::{self, Builtin};
use super::rules::{Rule, Rules, Shape, overlaps};
use crate::model::Problem;

/// What one rule refers to directly.
#[derive(Debug, Default)]
pub struct Uses {
    pub rules: BTreeSet<RuleId>,
    pub host_functions: BTreeSet<String>,
    pub data_refs: Vec<DataPattern>,
    pub calls_unknown_function: bool,
    /// See `Reach::combined_input`.
    pub combined_input: bool,
    /// Its value can differ from one session to the next, whatever the rules that it uses do.
    pub varies: bool,
}

impl Uses {
    pub fn of(rules: &Rules, definitions: &[Definition]) -> Self {
        let mut uses = Self::default();
        for definition in definitions {
            let mut elements = BTreeSet::new();
            definition.walk(&mut |node, _| elements.extend(element_of_input(node)));
            definition.walk(&mut |node, _| uses.add_node(rules, node, &elements));
        }
        uses
    }

    /// `elements` are the variables that hold an element of `input`.
    fn add_node(&mut self, rules: &Rules, node: Node, elements: &BTreeSet<Var>) {
        match node {
            Node::Term(Term::Data(pattern)) => {
                self.rules.extend(rules.matching(pattern));
                self.data_refs.push(pattern.clone());
            }
            Node::Term(Term::Input) => self.varies = true,
            Node::Term(Term::Call(callee, _)) => self.add_call(callee),
            Node::Term(Term::Ref(base, keys)) => {
                self.combined_input |= match **base {
                    Term::Input => keys[0].text().is_none() && is_file_field(keys.get(1)),
                    Term::Var(var) => elements.contains(&var) && is_file_field(keys.first()),
                    _ => false,
                }
            }
            Node::Statement(statement) => {
                for mock in statement.mocks() {
                    self.add_call(mock);
                }
            }
            Node::Term(_) => {}
        }
    }

    fn add_call(&mut self, callee: &Callee) {
        match callee {
            Callee::Function(id) => {
                self.rules.insert(*id);
            }
            Callee::Builtin(name) if builtins::is_host(name) => {
                self.host_functions.insert(name.clone());
                self.varies = true;
            }
            Callee::Builtin(name) => {
                self.varies |= builtins::find(name).is_some_and(Builtin::varies);
            }
            Callee::Name(_) => self.calls_unknown_function = true,
            Callee::With(_) => {}
        }
    }
}

/// Whether the key is one that `conftest --combine` gives to each file.
fn is_file_field(key: Option<&Term>) -> bool {
    matches!(key.and_then(Term::text), Some("contents" | "path"))
}

/// The `x` of `some x in input` or `x := input[_]`.
fn element_of_input(node: Node) -> Option<Var> {
    let Node::Statement(statement) = node else {
        return None;
    };
    match &statement.expr {
        Expr::SomeIn { value, domain, .. } | Expr::Every { value, domain, .. } => {
            value.var().filter(|_| matches!(domain, Term::Input))
        }
        Expr::Assign(left, Term::Ref(base, keys)) | Expr::Unify(left, Term::Ref(base, keys)) => {
            match (&**base, &keys[..]) {
                (Term::Input, [key]) if key.text().is_none() => left.var(),
                _ => None,
            }
        }
        _ => None,
    }
}

/// These rules, and all that they use at any depth.
pub fn reachable(uses: &[Uses], mut pending: Vec<RuleId>) -> BTreeSet<RuleId> {
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(&uses[id].rules);
        }
    }
    seen
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotStarted,
    Started,
    Finished,
}

/// The rules, each after all that it uses. Recursion is the problem.
pub fn dependency_order(rules: &Rules, uses: &[Uses]) -> Result<Vec<RuleId>, Problem> {
    let mut order = Vec::new();
    let mut visits = vec![Visit::NotStarted; uses.len()];
    for root in 0..uses.len() {
        if visits[root] != Visit::NotStarted {
            continue;
        }
        visits[root] = Visit::Started;
        let mut stack = vec![(root, uses[root].rules.iter())];
        while let Some((id, rest)) = stack.last_mut() {
            let Some(&next) = rest.next() else {
                visits[*id] = Visit::Finished;
                order.push(*id);
                stack.pop();
                continue;
            };
            match visits[next] {
                Visit::Finished => {}
                Visit::Started => {
                    return Err(recursion(rules, stack.iter().map(|(id, _)| *id), next));
                }
                Visit::NotStarted => {
                    visits[next] = Visit::Started;
                    stack.push((next, uses[next].rules.iter()));
                }
            }
        }
    }
    Ok(order)
}

fn recursion(rules: &Rules, stack: impl Iterator<Item = RuleId>, repeated: RuleId) -> Problem {
    let cycle = stack.skip_while(|id| *id != repeated).chain([repeated]);
    let names: Vec<_> = cycle.map(|id| rules.all[id].name()).collect();
    let message = format!("recursion is not allowed: {}", names.join(" -> "));
    rules.problem_in(repeated, message)
}

/// Tests that are defined more than once. A rule that another one refers to is no test.
pub fn repeated_tests(
    rules: &Rules,
    definitions: &[Vec<Definition>],
    uses: &[Uses],
) -> Vec<RuleId> {
    (0..rules.all.len())
        .filter(|id| is_repeated_test(&rules.all[*id], &definitions[*id]))
        .filter(|id| !is_referred_to(&rules.all[*id].path, uses))
        .collect()
}

fn is_repeated_test(rule: &Rule, definitions: &[Definition]) -> bool {
    rule.is_test
        && rule.shape == Shape::Complete
        && definitions.len() > 1
        && definitions
            .iter()
            .all(|definition| definition.name.len() == 1 && !definition.is_default)
}

fn is_referred_to(path: &[String], uses: &[Uses]) -> bool {
    let mut patterns = uses.iter().flat_map(|uses| &uses.data_refs);
    patterns.any(|pattern| pattern.len() >= path.len() && overlaps(pattern, path))
}
