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
mod input_use;
mod interpreter;
mod link;
mod metadata;
mod outline;
mod paths;
mod plan;
mod program;
mod resolve;
mod rules;
mod session;
mod syntax;
mod tree;
mod worker;

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::model::{Problem, Value};
use crate::yaml::Settings;
pub use capabilities::capabilities;
pub use host::Host;
use outline::Uses;
#[allow(unused_imports)]
pub use program::{FileCoverage, Program, Run};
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

/// What a rule uses, itself or through others.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub host_functions: BTreeSet<String>,
    /// Without `data`. `None` is a key that is not a constant.
    pub data_refs: Vec<Vec<Option<String>>>,
    /// It reads `input[_].contents` or `.path`, as policies for `conftest --combine` do.
    pub combined_input: bool,
    /// It reads `input.review`, as a ConstraintTemplate does.
    pub review_input: bool,
    /// It reads `input.parameters`, as a ConstraintTemplate does.
    #[allow(dead_code)]
    pub parameters_input: bool,
    /// It uses `input` in a way that a ConstraintTemplate would not.
    pub other_input: bool,
}

pub struct Link {
    pub data: Value,
    /// Each name, which starts with `moorline.`, and its number of arguments.
    pub host_functions: &'static [(&'static str, u8)],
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
        packages,
    })
}

impl Modules {
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    pub fn reach(&self, rule_path: &[String]) -> Reach {
        outline::reach(
            &self.uses,
            &self.definitions,
            self.rules.at_or_below(rule_path).collect(),
        )
    }

    pub fn link(self, link: Link) -> Result<Program, Vec<Problem>> {
        Program::new(link::link(self, link)?)
    }
}

#[cfg(test)]
mod tests;
