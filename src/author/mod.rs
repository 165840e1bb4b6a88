//! The authoring loop: scaffolding a rule, and running its tests.

mod cases;
mod results;
mod scaffold;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

pub use results::Results;
pub use scaffold::scaffold;

use crate::engine::{Context, Harness};
use crate::inventory::Inventory;

/// Runs the `test_` rules that the harness holds, and the case files under `paths`.
pub fn run_tests(harness: &Harness, paths: &[String], filter: Option<&Regex>) -> Results {
    let chosen = |name: &str| filter.is_none_or(|filter| filter.is_match(name));
    let inventory = Arc::new(Inventory::new(harness.engine.needs()));
    let context = Context { inventory: &inventory, now: jiff::Timestamp::now() };
    let probes: Vec<usize> = harness.probes().filter(|(_, name)| chosen(name)).map(|(probe, _)| probe).collect();
    let mut results = Results {
        tests: probes.par_iter().map(|probe| harness.run_test(*probe, &context)).collect(),
        ..Results::default()
    };

    let mut files = Vec::new();
    for listed in paths.iter().flat_map(|path| crate::bundle::document_files(Path::new(path))) {
        listed.map_or_else(|problem| results.errors.push(problem), |file| files.push(file));
    }
    files.sort();
    files.dedup();
    for ran in files.par_iter().map(|file| cases::run(&harness.engine, file, &chosen)).collect::<Vec<_>>() {
        ran.map_or_else(|problems| results.errors.extend(problems), |tests| results.tests.extend(tests));
    }
    results
}
