//! Refuses a rule that will be evaluated and needs a builtin that is refused, or missing data.

use super::ast::{Callee, Definition, Node, Target, Term};
use super::builtins;
use super::options::Link;
use super::origin::is_replaced;
use super::rules::{Rules, constant_start};
use crate::model::text::did_you_mean;
use crate::model::{Fields, Problem, Value};

/// What a program has to offer to its rules.
pub struct Provided<'a> {
    pub rules: &'a Rules,
    pub link: &'a Link,
    /// What some `with` replaces.
    pub replaced: &'a [Target],
}

impl Provided<'_> {
    /// A problem for each thing that the definition needs and is not given.
    pub fn unmet(&self, definition: &Definition) -> Vec<Problem> {
        let mut problems = Vec::new();
        definition.walk(&mut |node, line| {
            if let Some(message) = self.unmet_by(node) {
                problems.push(self.rules.problem(definition.module, line, message));
            }
        });
        problems
    }

    fn unmet_by(&self, node: Node) -> Option<String> {
        match node {
            Node::Term(Term::Call(callee, _)) => self.refusal(callee),
            Node::Statement(statement) => statement.mocks().find_map(|mock| self.refusal(mock)),
            Node::Term(Term::Data(pattern)) if !self.has_data(pattern) => {
                let name = format!("data.{}", constant_start(pattern).join("."));
                let known: Vec<_> = self.rules.all.iter().map(|rule| rule.name()).collect();
                let hint = did_you_mean(&name, known.iter().map(String::as_str));
                Some(format!("no policy or data file provides {name}{hint}"))
            }
            Node::Term(_) => None,
        }
    }

    fn refusal(&self, callee: &Callee) -> Option<String> {
        let Callee::Builtin(name) = callee else {
            return None;
        };
        let refusal = builtins::find(name)?.refusal(self.link.tests)?;
        let is_mocked =
            self.link.tests && self.replaced.contains(&Target::Function(callee.clone()));
        (!is_mocked).then_some(refusal)
    }

    fn has_data(&self, pattern: &[Option<String>]) -> bool {
        if !self.rules.matching(pattern).is_empty() {
            return true;
        }
        let path = constant_start(pattern);
        let mut packages = self.rules.modules.iter().map(|module| &module.package);
        self.is_in_data_file(&path)
            || packages.any(|package| package.starts_with(&path))
            || is_replaced(self.replaced, pattern)
    }

    /// Only the first key below `data`, or below a package, has to be there. The keys inside a data
    /// file are often optional.
    fn is_in_data_file(&self, path: &[String]) -> bool {
        let packages = self.rules.modules.iter().map(|module| &module.package);
        let depth = packages
            .filter(|package| path.len() > package.len() && path.starts_with(package))
            .map(Vec::len)
            .max()
            .unwrap_or(0);
        let required: Vec<_> = path.iter().take(depth + 1).map(String::as_str).collect();
        *self.link.data.at(&required) != Value::Undefined
    }
}
