//! Checks and plans every rule, and writes those that the entries reach.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use super::ast::{Compiled, Definition, Node, RuleId, Target, Term, exact_pattern};
use super::code::{Caching, Code, SourceLine, extension};
use super::emit::Emitter;
use super::index::{IndexedRule, Indexer};
use super::options::Link;
use super::origin::Origins;
use super::parallel::parallel_map;
use super::requirements::Provided;
use super::rules::Rules;
use super::uses::{self, Uses};
use super::{checks, documents, plan};
use crate::model::{Fields, Problem, Value};

/// `definitions` and `uses` are by rule.
pub fn link(
    rules: Rules,
    mut definitions: Vec<Vec<Definition>>,
    uses: &[Uses],
    link: Link,
) -> Result<Code, Vec<Problem>> {
    let mut order = uses::dependency_order(&rules, uses)?;
    let entries: Vec<_> = link
        .entries
        .iter()
        .map(|path| exact_pattern(path))
        .collect();
    let entry_rules = entries.iter().flat_map(|pattern| rules.matching(pattern));
    let reached = uses::reachable(uses, entry_rules.collect());
    order.retain(|id| reached.contains(id));

    let replaced = with_targets(reached.iter().flat_map(|id| &definitions[*id]));
    // A test that is not being run still shows that it means to supply what the policy lacks.
    let supplied = if link.tests {
        with_targets(definitions.iter().flatten())
    } else {
        replaced.clone()
    };
    let provided = Provided {
        rules: &rules,
        link: &link,
        replaced: &supplied,
    };
    let coverage = CoverageMarkers::default();
    let problems = parallel_map(definitions.iter_mut().enumerate(), |(id, own)| {
        compile_rule(&provided, &coverage, id, own, reached.contains(&id))
    });
    let mut problems = problems.concat();
    if !problems.is_empty() {
        problems.sort();
        problems.dedup();
        return Err(problems);
    }

    let origins = Origins::new(&rules, &definitions, &link.data, &replaced);
    let mut emitter = Emitter::new(&rules, &link, &origins);
    for id in &order {
        emitter.rule(*id, &definitions[*id]);
    }
    let entries = entries
        .iter()
        .map(|entry| emitter.document(entry))
        .collect();
    let (units, tables) = emitter.finish();
    let indexer = Indexer {
        origins: &origins,
        link: &link,
        documents: &tables.documents,
    };
    let index = parallel_map(definitions.iter().enumerate(), |(id, own)| {
        if reached.contains(&id) {
            indexer.rule(own).into()
        } else {
            IndexedRule::default().into()
        }
    });
    Ok(Code {
        caching: caching(&order, &definitions, uses),
        rules,
        data: link.data,
        tables,
        units,
        index,
        entries,
        coverage: coverage.into_table(),
    })
}

/// Checks and plans the definitions of one rule.
fn compile_rule(
    provided: &Provided,
    coverage: &CoverageMarkers,
    id: RuleId,
    definitions: &mut [Definition],
    is_reached: bool,
) -> Vec<Problem> {
    let Provided { rules, link, .. } = provided;
    let rule = &rules.all[id];
    let mut problems = Vec::new();
    if rule.is_test && !link.tests && !is_reached {
        return problems;
    }
    if is_reached && *link.data.at(&documents::keys(&rule.path)) != Value::Undefined {
        let message = format!("{} is both a rule and a value in a data file", rule.name());
        problems.push(rules.problem_in(id, message));
    }
    for definition in definitions {
        if is_reached {
            problems.extend(provided.unmet(definition));
        }
        if let Err(error) = compile_definition(rules, link, coverage, definition) {
            problems.push(rules.problem(definition.module, error.line, error.message));
        }
    }
    problems
}

fn compile_definition(
    rules: &Rules,
    link: &Link,
    coverage: &CoverageMarkers,
    definition: &mut Definition,
) -> Compiled {
    checks::check_calls(rules, link, definition)?;
    if !link.coverage {
        return plan::plan(definition, None);
    }
    let module = definition.module;
    plan::plan(
        definition,
        Some(&|line| coverage.marker(SourceLine::new(module, line))),
    )
}

/// How long each rule's value may be kept. `order` has each rule after those that it uses.
fn caching(order: &[RuleId], definitions: &[Vec<Definition>], uses: &[Uses]) -> Vec<Caching> {
    let mut caching = vec![Caching::PerSession; uses.len()];
    for &id in order {
        let mut used = uses[id].rules.iter();
        if !uses[id].varies && used.all(|used| caching[*used] == Caching::Forever) {
            caching[id] = Caching::Forever;
        } else if definitions[id][0].is_call {
            caching[id] = Caching::Never;
        }
    }
    caching
}

/// What any `with` in these definitions replaces.
fn with_targets<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Vec<Target> {
    let mut targets = Vec::new();
    for definition in definitions {
        definition.walk(&mut |node, _| {
            let Node::Statement(statement) = node else {
                return;
            };
            for with in &statement.with {
                if !targets.contains(&with.target) {
                    targets.push(with.target.clone());
                }
            }
        });
    }
    targets
}

/// Numbers the lines that count for coverage.
#[derive(Default)]
struct CoverageMarkers(Mutex<BTreeMap<SourceLine, usize>>);

impl CoverageMarkers {
    /// A term that records that this line was reached.
    fn marker(&self, line: SourceLine) -> Term {
        let mut indexes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let next = indexes.len();
        let index = *indexes.entry(line).or_insert(next);
        Term::builtin(extension::COVER, vec![Term::Const(index.into())])
    }

    fn into_table(self) -> Vec<(SourceLine, AtomicBool)> {
        let indexes = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut lines: Vec<_> = indexes.into_iter().collect();
        lines.sort_by_key(|(_, index)| *index);
        lines
            .into_iter()
            .map(|(line, _)| (line, AtomicBool::new(false)))
            .collect()
    }
}
