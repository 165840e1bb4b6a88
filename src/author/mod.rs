//! The authoring loop: scaffolding a rule, and running its tests.

mod assertion;
mod cases;
mod results;
mod scaffold;
mod suite;
mod suite_test;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

pub use results::Results;
pub use scaffold::scaffold;

use crate::bundle::document_files;
use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Harness, Options, Policies, TestResult};
use crate::inventory::Inventory;
use crate::model::Problem;
use suite::{Chosen, Suite};

/// The YAML and JSON files under the paths that are tested.
pub struct TestFiles {
    files: Vec<PathBuf>,
    suites: Vec<Suite>,
    errors: Vec<Problem>,
}

impl TestFiles {
    pub fn find(paths: &[String]) -> Self {
        let mut files = Vec::new();
        let mut errors = Vec::new();
        for path in paths {
            for listed in document_files(Path::new(path)) {
                match listed {
                    Ok(file) => files.push(file),
                    Err(problem) => errors.push(problem),
                }
            }
        }
        files.sort();
        files.dedup();
        let mut suites = Vec::new();
        for file in &files {
            match suite::suites_in(file) {
                Ok(found) => suites.extend(found),
                Err(problem) => errors.push(problem),
            }
        }
        Self {
            files,
            suites,
            errors,
        }
    }

    /// The samples beside a Suite need not load as one set: they share names, and some are invalid
    /// on purpose.
    pub fn harness(
        &self,
        policies: Policies,
        config: &Config,
        options: &Options,
    ) -> Result<Harness, Vec<Problem>> {
        let without_samples = (!self.suites.is_empty()).then(|| Policies {
            gatekeeper: Vec::new(),
            ..policies.clone()
        });
        match (
            Harness::for_tests(policies, config.clone(), options),
            without_samples,
        ) {
            (Err(problems), Some(rest)) => {
                Harness::for_tests(rest, config.clone(), options).map_err(|_| problems)
            }
            (harness, _) => harness,
        }
    }

    /// Runs the `test_` rules that the harness holds, the case files and the Suites.
    pub fn run(self, harness: &Harness, options: &Options, filter: Option<&Regex>) -> Results {
        self.run_chosen(harness, options, &|name| {
            filter.is_none_or(|filter| filter.is_match(name))
        })
    }

    fn run_chosen(self, harness: &Harness, options: &Options, chosen: Chosen) -> Results {
        let mut results = Results {
            tests: run_rego_tests(harness, chosen),
            errors: self.errors,
            ..Results::default()
        };
        let files = self.files.par_iter();
        let case_files: Vec<_> = files
            .map(|file| cases::run(&harness.engine, file, chosen))
            .collect();
        for case_file in case_files {
            match case_file {
                Ok(tests) => results.tests.extend(tests),
                Err(problems) => results.errors.extend(problems),
            }
        }
        let suites = self.suites.par_iter();
        let suite_results = suites.flat_map(|suite| suite.run(options, chosen));
        results.tests.par_extend(suite_results);
        results.errors.dedup();
        results
    }
}

fn run_rego_tests(harness: &Harness, chosen: Chosen) -> Vec<TestResult> {
    let inventory = Arc::new(Inventory::new(harness.engine.needs()));
    let context = Context::new(&inventory, EnforcementPoint::Check);
    let probes: Vec<usize> = harness
        .tests()
        .filter(|(_, name)| chosen(name))
        .map(|(probe, _)| probe)
        .collect();
    probes
        .par_iter()
        .map(|probe| harness.run_test(*probe, &context))
        .collect()
}
