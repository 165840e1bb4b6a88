//! The authoring loop: scaffolding a rule, and running its tests.

mod cases;
mod results;
mod scaffold;
mod suite;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

pub use results::Results;
pub use scaffold::scaffold;

use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Harness, Options, Policies};
use crate::inventory::Inventory;
use crate::model::Problem;
use suite::Suite;

/// The YAML and JSON files under the paths that are tested.
pub struct TestFiles {
    files: Vec<PathBuf>,
    suites: Vec<Suite>,
    errors: Vec<Problem>,
}

impl TestFiles {
    pub fn find(paths: &[String]) -> Self {
        let (mut files, mut suites, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for listed in paths
            .iter()
            .flat_map(|path| crate::bundle::document_files(Path::new(path)))
        {
            listed.map_or_else(|problem| errors.push(problem), |file| files.push(file));
        }
        files.sort();
        files.dedup();
        for file in &files {
            suite::suites_in(file)
                .map_or_else(|problem| errors.push(problem), |found| suites.extend(found));
        }
        Self {
            files,
            suites,
            errors,
        }
    }

    /// The samples beside a Suite need not load as one set: they share names, and some are invalid on purpose.
    pub fn harness(
        &self,
        policies: Policies,
        config: impl Fn() -> Result<Config, Problem>,
        options: &Options,
    ) -> Result<Harness, Vec<Problem>> {
        let without_samples = (!self.suites.is_empty()).then(|| Policies {
            gatekeeper: Vec::new(),
            ..policies.clone()
        });
        match (
            Harness::for_tests(policies, config()?, options),
            without_samples,
        ) {
            (Err(problems), Some(rest)) => {
                Harness::for_tests(rest, config()?, options).map_err(|_| problems)
            }
            (harness, _) => harness,
        }
    }

    /// Runs the `test_` rules that the harness holds, the case files and the Suites.
    pub fn run(self, harness: &Harness, options: &Options, filter: Option<&Regex>) -> Results {
        let chosen = |name: &str| filter.is_none_or(|filter| filter.is_match(name));
        let inventory = Arc::new(Inventory::new(harness.engine.needs()));
        let context = Context::new(&inventory, EnforcementPoint::Check);
        let probes: Vec<usize> = harness
            .tests()
            .filter(|(_, name)| chosen(name))
            .map(|(probe, _)| probe)
            .collect();
        let tests = probes
            .par_iter()
            .map(|probe| harness.run_test(*probe, &context))
            .collect();
        let mut results = Results {
            tests,
            errors: self.errors,
            ..Results::default()
        };
        for ran in self
            .files
            .par_iter()
            .map(|file| cases::run(&harness.engine, file, &chosen))
            .collect::<Vec<_>>()
        {
            ran.map_or_else(
                |problems| results.errors.extend(problems),
                |tests| results.tests.extend(tests),
            );
        }
        results.tests.par_extend(
            self.suites
                .par_iter()
                .flat_map(|suite| suite.run(options, &chosen)),
        );
        results.errors.dedup();
        results
    }
}
