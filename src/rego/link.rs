//! Checks and plans every rule, and writes those that the entries reach.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use super::checks::{self, Calls};
use super::code::{Code, Keep, Place, extension};
use super::emit::Emitter;
use super::tree::{Definition, Node, Target, Term};
use super::{Link, Modules, documents, outline, plan, spread};
use crate::model::{Fields, Problem, Value};

pub fn link(modules: Modules, link: Link) -> Result<Code, Vec<Problem>> {
    let Modules {
        rules,
        mut definitions,
        uses,
        ..
    } = modules;
    let order = checks::without_recursion(&rules, &uses)?;
    let patterns: Vec<Vec<_>> = link
        .entries
        .iter()
        .map(|path| path.iter().cloned().map(Some).collect())
        .collect();
    let reached = outline::reachable(
        &uses,
        patterns
            .iter()
            .flat_map(|pattern| rules.matching(pattern))
            .collect(),
    );
    let replaced = targets(reached.iter().flat_map(|id| &definitions[*id]));
    // A test that is not being run still shows that it means to supply what the policy lacks.
    let supplied = if link.tests {
        targets(definitions.iter().flatten())
    } else {
        replaced.clone()
    };

    let lines = Mutex::new(BTreeMap::<Place, usize>::new());
    let problems = spread(
        rules.all.iter().zip(&mut definitions).enumerate(),
        |(id, (rule, own))| {
            let (is_reached, mut problems) = (reached.contains(&id), Vec::new());
            if rule.is_test && !link.tests && !is_reached {
                return problems;
            }
            if is_reached && *link.data.at(&documents::keys(&rule.path)) != Value::Undefined {
                problems.push(rules.problem_in(
                    id,
                    format!("{} is both a rule and a value in a data file", rule.name()),
                ));
            }
            for definition in own {
                let module = definition.module;
                if is_reached {
                    problems.extend(checks::needs(&rules, &link, &supplied, definition));
                }
                let mut marker = |line| {
                    let mut lines = lines.lock().unwrap_or_else(PoisonError::into_inner);
                    let next = lines.len();
                    let index = *lines.entry((module, line)).or_insert(next);
                    Term::builtin(extension::COVER, vec![Term::Const(index.into())])
                };
                let checked = Calls {
                    rules: &rules,
                    link: &link,
                    module,
                }
                .check(definition);
                let planned = checked
                    .and_then(|()| plan::plan(definition, link.coverage.then_some(&mut marker)));
                problems.extend(
                    planned
                        .err()
                        .map(|mistake| rules.problem(module, mistake.line, mistake.message)),
                );
            }
            problems
        },
    );
    let mut problems = problems.concat();
    if !problems.is_empty() {
        problems.sort();
        problems.dedup();
        return Err(problems);
    }

    let (mut keep, mut varies) = (vec![Keep::Run; uses.len()], vec![false; uses.len()]);
    let mut emitter = Emitter::new(&rules, &link, &replaced);
    for id in order.into_iter().filter(|id| reached.contains(id)) {
        varies[id] = uses[id].varies || uses[id].rules.iter().any(|used| varies[*used]);
        if !varies[id] {
            keep[id] = Keep::Always;
        } else if definitions[id][0].is_call {
            keep[id] = Keep::Never;
        }
        emitter.rule(id, &definitions[id]);
    }
    let entries = patterns
        .iter()
        .map(|pattern| emitter.document(pattern))
        .collect();
    let (units, tables) = emitter.finish();
    let mut coverage: Vec<_> = lines
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_iter()
        .collect();
    coverage.sort_by_key(|(_, index)| *index);
    let coverage = coverage
        .into_iter()
        .map(|(place, _)| (place, AtomicBool::new(false)))
        .collect();
    Ok(Code {
        rules,
        data: link.data,
        tables,
        units,
        keep,
        entries,
        coverage,
    })
}

/// What any `with` replaces.
fn targets<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Vec<Target> {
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
