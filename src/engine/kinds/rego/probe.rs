//! Rego that is evaluated for its value and is no rule: a test, a query, or a question of our own.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::engine::builtin::CRITICALITY_PACKAGE;
use crate::engine::catalog::Catalog;
use crate::engine::host::RuleHost;
use crate::engine::kinds::entrypoint::{Entrypoint, Entrypoints, is_of_template};
use crate::engine::subject::{Context, Subject};
use crate::rego::{Evaluation, Modules, Outline, Package, Program, RuleInfo, Shape};

pub const QUERY_PACKAGE: &str = "moorline_query";

/// Which probes to link beside the rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probes {
    None,
    Tests,
    Query,
}

#[derive(Clone)]
pub struct Probe {
    pub entrypoint: Entrypoint,
    /// The rule that it tests, whose parameters and declarations it gets.
    rule: Option<usize>,
}

impl Probes {
    /// `rule_packages` has the package of each rule that runs.
    pub fn find(
        self,
        modules: &Modules,
        rule_packages: &[&str],
        entrypoints: &mut Entrypoints,
    ) -> Vec<Probe> {
        let mut probes = Vec::new();
        for package in modules
            .packages()
            .iter()
            .filter(|package| !is_of_template(package))
        {
            for info in package
                .rules
                .iter()
                .filter(|info| self.include(package, info))
            {
                let name = package.path.join(".");
                let tested = name.trim_end_matches("_test");
                let rule = rule_packages.iter().position(|own| *own == tested);
                probes.push(Probe::new(package, info, rule, entrypoints));
            }
        }
        probes
    }

    fn include(self, package: &Package, info: &RuleInfo) -> bool {
        match self {
            _ if info.shape == Shape::Function => false,
            Self::None => false,
            Self::Tests => info.name.starts_with("test_") || info.name.starts_with("todo_test_"),
            Self::Query => package.path == [QUERY_PACKAGE],
        }
    }
}

impl Probe {
    /// The question why a DaemonSet is critical, if its module was loaded.
    pub fn criticality(modules: &Modules, entrypoints: &mut Entrypoints) -> Option<Self> {
        let mut packages = modules.packages().iter();
        let package = packages.find(|package| package.path == CRITICALITY_PACKAGE)?;
        Some(Self::new(
            package,
            package.rules.first()?,
            None,
            entrypoints,
        ))
    }

    fn new(
        package: &Package,
        info: &RuleInfo,
        rule: Option<usize>,
        entrypoints: &mut Entrypoints,
    ) -> Self {
        let mut entrypoint = Entrypoint::new(package, info);
        entrypoints.register(&mut entrypoint);
        Self { entrypoint, rule }
    }

    pub fn name(&self) -> String {
        format!("data.{}", self.entrypoint.path.join("."))
    }

    pub fn evaluate(
        &self,
        program: &Program,
        catalog: &Arc<Catalog>,
        subject: &Subject,
        context: &Context,
        limit: Duration,
    ) -> Evaluation {
        let host = RuleHost::new(catalog, subject, context);
        host.set_rule(self.rule);
        let mut session = program.session(subject.object, Rc::new(host));
        self.entrypoint.evaluate_within(&mut session, limit)
    }
}
