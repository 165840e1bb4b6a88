//! Rego with OPA's answers.
//!
//! Policies are parsed (`syntax`), their names resolved (`resolve`), checked (`checks`) and put in an order that binds
//! each variable before its use (`plan`). What the entries reach is then written (`emit`) in the small
//! part of Rego on which regorus and OPA agree, and regorus evaluates that (`session`). Rule caches, `with` and
//! builtins reach it as extensions.

mod builtins;
mod cache;
mod capabilities;
mod checks;
mod code;
mod documents;
mod emit;
mod evaluator;
mod host;
mod interpreter;
mod link;
mod metadata;
mod outline;
mod paths;
mod plan;
mod program;
mod reach;
mod reads;
mod resolve;
mod rules;
mod session;
mod syntax;
mod tree;
mod worker;

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::model::{Problem, Value};
use crate::yaml::Settings;
pub use capabilities::capabilities;
pub use host::{Host, HostFunction, Type};
use outline::Uses;
#[allow(unused_imports)]
pub use program::{FileCoverage, Program, Run};
use reach::Analysis;
pub use reach::Reach;
use reads::Summary;
#[allow(unused_imports)]
pub use reads::{Read, Root};
use rules::Rules;
#[allow(unused_imports)]
pub use session::{Evaluation, Failure, Session};
use tree::Definition;

#[derive(Clone, Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    /// Added to reported lines, for Rego that is embedded in YAML.
    pub lines_before: usize,
    /// The packages of sources that share one, and their references to each other, move under `data.<namespace>`.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Package {
    /// Without `data`.
    pub path: Vec<String>,
    pub metadata: Option<Settings>,
    pub rules: Vec<RuleInfo>,
}

/// One for each name. A repeated test is renamed `test_x#01`, as by `opa test`.
#[derive(Clone, Debug)]
pub struct RuleInfo {
    pub name: String,
    pub shape: Shape,
    pub file: String,
    pub line: usize,
    /// The file and line of a set member that is visibly neither a string nor an object with `msg`.
    pub result_without_msg: Option<(String, usize)>,
    /// Its value is visibly no collection, as in `deny if { ... }`.
    pub is_scalar: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Set,
    Complete,
    Object,
    Function,
}

pub struct Link {
    pub data: Value,
    pub host_functions: Vec<HostFunction>,
    /// The package path and name of each rule that can be run.
    pub entries: Vec<Vec<String>>,
    pub coverage: bool,
    /// Checks `test_` rules that no entry reaches, and allows the builtins that only tests may call.
    pub tests: bool,
}

pub struct Modules {
    rules: Rules,
    /// By rule, as `uses` is.
    definitions: Vec<Vec<Definition>>,
    uses: Vec<Uses>,
    summaries: OnceLock<Vec<Summary>>,
    packages: Vec<Package>,
}

/// Maps on all cores if the caller is on the pool, whose threads have the stack for it.
fn spread<T: Send, R: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    match rayon::current_thread_index() {
        Some(_) => items
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(work)
            .collect(),
        None => items.map(work).collect(),
    }
}

pub fn parse(sources: Vec<Source>) -> Result<Modules, Vec<Problem>> {
    let (mut modules, mut definitions, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    let parsed = spread(sources.iter().enumerate(), |(index, source)| {
        syntax::module(source, index)
    });
    for (source, parsed) in sources.iter().zip(parsed) {
        match parsed {
            Ok((mut module, own)) => {
                module.package.splice(..0, source.namespace.clone());
                modules.push(module);
                definitions.extend(own);
            }
            Err(mistake) => problems.push(Problem::at(&source.file, mistake.line, mistake.message)),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let (mut rules, mut definitions) = Rules::group(modules, definitions)?;
    let unresolved = spread(definitions.iter_mut().flatten(), |definition| {
        let mistake = resolve::resolve(&rules, definition).err()?;
        Some(rules.problem(definition.module, mistake.line, mistake.message))
    });
    problems.extend(unresolved.into_iter().flatten());
    if !problems.is_empty() {
        return Err(problems);
    }
    let uses_of =
        |rules: &Rules, all: &[Vec<Definition>]| spread(all.iter(), |own| Uses::of(rules, own));
    let mut uses = uses_of(&rules, &definitions);
    let repeated = outline::repeated_tests(&rules, &definitions, &uses);
    if !repeated.is_empty() {
        repeated
            .into_iter()
            .for_each(|id| rules.split_test(id, &mut definitions));
        uses = uses_of(&rules, &definitions);
    }
    let packages = outline::packages(&rules, &definitions)?;
    Ok(Modules {
        rules,
        definitions,
        uses,
        summaries: OnceLock::new(),
        packages,
    })
}

impl Modules {
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// What the rules at this path and below it use.
    pub fn reach(&self, rule_path: &[String]) -> Reach {
        let ids = self.rules.at_or_below(rule_path).collect();
        self.analysis().reach_of_rules(ids)
    }

    /// What each definition of a set rule uses, in the order of [`Session::evaluate_definition`].
    /// A rule of any other shape counts as one definition.
    #[allow(dead_code)]
    pub fn reach_by_definition(&self, rule_path: &[String]) -> Vec<Reach> {
        let Some(id) = self.rules.plain_set(rule_path) else {
            return vec![self.reach(rule_path)];
        };
        let analysis = self.analysis();
        self.definitions[id]
            .iter()
            .map(|definition| analysis.reach_of_definition(definition))
            .collect()
    }

    fn analysis(&self) -> Analysis<'_> {
        let summaries = self.summaries.get_or_init(|| {
            // Linking refuses recursion, so then any order will do.
            let order = checks::without_recursion(&self.rules, &self.uses)
                .unwrap_or_else(|_| (0..self.uses.len()).collect());
            reads::summarise_all(&self.rules, &self.definitions, order)
        });
        Analysis {
            rules: &self.rules,
            uses: &self.uses,
            summaries,
        }
    }

    pub fn link(self, link: Link) -> Result<Program, Vec<Problem>> {
        Program::new(link::link(self, link)?)
    }
}

#[cfg(test)]
mod tests;
