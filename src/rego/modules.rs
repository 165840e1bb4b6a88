//! Policies that are parsed and resolved. They can be asked what they hold and use, and be linked.

use std::sync::OnceLock;

use super::ast::{Definition, Module};
use super::options::{Link, Source};
use super::outline::{self, Package};
use super::parallel::parallel_map;
use super::program::Program;
use super::reach::{Analysis, Reach};
use super::reads::{self, Summary};
use super::rules::Rules;
use super::uses::{self, Uses};
use super::{link, resolve, syntax};
use crate::model::Problem;

/// A set of modules in which every name is known to stand for something.
pub struct Modules {
    rules: Rules,
    /// By rule, as `uses` and `summaries` are.
    definitions: Vec<Vec<Definition>>,
    uses: Vec<Uses>,
    summaries: OnceLock<Vec<Summary>>,
    packages: Vec<Package>,
}

/// Gives all the problems of the first stage that has any.
pub fn parse(sources: Vec<Source>) -> Result<Modules, Vec<Problem>> {
    let (modules, definitions) = parse_each(&sources)?;
    let (mut rules, mut definitions) = Rules::group(modules, definitions)?;
    resolve_each(&rules, &mut definitions)?;
    let mut uses = uses_of_each(&rules, &definitions);
    let repeated = uses::repeated_tests(&rules, &definitions, &uses);
    if !repeated.is_empty() {
        for id in repeated {
            rules.split_test(id, &mut definitions);
        }
        uses = uses_of_each(&rules, &definitions);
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

fn parse_each(sources: &[Source]) -> Result<(Vec<Module>, Vec<Definition>), Vec<Problem>> {
    let mut modules = Vec::new();
    let mut definitions = Vec::new();
    let mut problems = Vec::new();
    let parsed = parallel_map(sources.iter().enumerate(), |(index, source)| {
        syntax::parse_module(source, index)
    });
    for (source, parsed) in sources.iter().zip(parsed) {
        match parsed {
            Ok((mut module, own)) => {
                module.package.splice(..0, source.namespace.clone());
                modules.push(module);
                definitions.extend(own);
            }
            Err(error) => problems.push(Problem::at(&source.file, error.line, error.message)),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok((modules, definitions))
}

fn resolve_each(rules: &Rules, definitions: &mut [Vec<Definition>]) -> Result<(), Vec<Problem>> {
    let unresolved = parallel_map(definitions.iter_mut().flatten(), |definition| {
        let error = resolve::resolve(rules, definition).err()?;
        Some(rules.problem(definition.module, error.line, error.message))
    });
    let problems: Vec<_> = unresolved.into_iter().flatten().collect();
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok(())
}

fn uses_of_each(rules: &Rules, definitions: &[Vec<Definition>]) -> Vec<Uses> {
    parallel_map(definitions.iter(), |own| Uses::of(rules, own))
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

    /// What each definition of a set rule uses, in the order of `Session::evaluate_definition`.
    /// A rule of any other shape counts as one definition.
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
            let order = uses::dependency_order(&self.rules, &self.uses)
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
        Program::new(link::link(self.rules, self.definitions, &self.uses, link)?)
    }
}
