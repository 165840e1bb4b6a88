//! Policies that are parsed and resolved. They can be asked what they hold and use, and be linked.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::ast::{Callee, DataPattern, Definition, Module, Node, Term};
use super::code::Code;
use super::host::{HostFunction, Type};
use super::options::{Link, Source};
use super::outline::{self, Package};
use super::parallel::parallel_map;
use super::program::Program;
use super::reach::{Analysis, Reach};
use super::reads::{self, Summary};
use super::rules::Rules;
use super::uses::{self, Uses};
use super::{builtins, link, resolve, syntax};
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

/// What can be asked of modules before they run.
pub trait Outline: Sync {
    fn packages(&self) -> &[Package];

    /// What the rules at this path and below it use.
    fn reach(&self, rule_path: &[String]) -> Reach;

    /// What each definition of a set rule uses, in the order of `Session::evaluate_definition`.
    /// A rule of any other shape counts as one definition.
    fn reach_by_definition(&self, rule_path: &[String]) -> Vec<Reach>;
}

impl Outline for Modules {
    fn packages(&self) -> &[Package] {
        &self.packages
    }

    fn reach(&self, rule_path: &[String]) -> Reach {
        let ids = self.rules.at_or_below(rule_path).collect();
        self.analysis().reach_of_rules(ids)
    }

    fn reach_by_definition(&self, rule_path: &[String]) -> Vec<Reach> {
        let Some(id) = self.rules.plain_set(rule_path) else {
            return vec![self.reach(rule_path)];
        };
        let analysis = self.analysis();
        self.definitions[id]
            .iter()
            .map(|definition| analysis.reach_of_definition(definition))
            .collect()
    }
}

impl Modules {
    /// Every reference into `data`, by any rule.
    pub fn data_refs(&self) -> impl Iterator<Item = &DataPattern> {
        self.uses.iter().flat_map(|uses| &uses.data_refs)
    }

    /// Whether any rule calls a function that does not exist, which linking would refuse.
    pub fn call_unknown_function(&self) -> bool {
        self.uses.iter().any(|uses| uses.calls_unknown_function)
    }

    /// A declaration for each host function, with as many parameters as its calls have arguments.
    pub(super) fn called_host_functions(&self) -> Vec<HostFunction> {
        let mut arities = BTreeMap::new();
        for definition in self.definitions.iter().flatten() {
            definition.walk(&mut |node, _| {
                if let Node::Term(Term::Call(Callee::Builtin(name), args)) = node
                    && builtins::is_host(name)
                {
                    arities.insert(name, args.len());
                }
            });
        }
        let declared = arities.into_iter().map(|(name, arity)| HostFunction {
            name: name.clone().leak(),
            parameters: vec![Type::Any; arity].leak(),
            result: Type::Any,
        });
        declared.collect()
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
        Program::new(self.code(link)?)
    }

    pub(super) fn code(self, link: Link) -> Result<Code, Vec<Problem>> {
        link::link(self.rules, self.definitions, &self.uses, link)
    }
}
