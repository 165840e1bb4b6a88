//! The one evaluation core: synchronous, free of I/O, and the same in every mode.

mod builtin;
mod catalog;
mod critical;
mod evaluate;
mod gatekeeper;
mod host;
mod load;
mod placer;
mod redact;
mod results;
mod testing;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use jiff::Timestamp;

pub use crate::rego::FileCoverage;
pub use builtin::{is_builtin_id, library};
pub use load::{Options, Policies};
pub use placer::{Impact, Placer, Question};
pub use testing::{Harness, TestResult, Verdict};

use crate::config::Config;
use crate::inventory::{Inventory, Needs};
use crate::model::{Finding, Problem, Suppressed, Value};
use crate::policy::{self, Rule};
use crate::rego::Program;
use catalog::Catalog;

pub struct Subject<'a> {
    pub object: &'a Value,
    /// Decides which of several objects of one identity a rule finds.
    pub file: Option<&'a Arc<Path>>,
    /// The AdmissionRequest.
    pub request: Option<&'a Value>,
}

pub struct Context<'a> {
    pub inventory: &'a Arc<Inventory>,
    pub now: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SkippedRule {
    pub rule: String,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Suppressed>,
    pub skipped: Vec<SkippedRule>,
    pub errors: Vec<Problem>,
    /// What policies passed to `print`.
    pub prints: Vec<String>,
    pub rules_run: usize,
}

impl Outcome {
    pub fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.suppressed.extend(other.suppressed);
        self.skipped.extend(other.skipped);
        self.errors.extend(other.errors);
        self.prints.extend(other.prints);
        self.rules_run += other.rules_run;
    }
}

pub struct Engine {
    catalog: Arc<Catalog>,
    program: Program,
    /// A notice for each rule that was loaded and cannot run.
    idle: Vec<String>,
    sources: Vec<PathBuf>,
    revision: Option<String>,
    time_limit: Duration,
    /// The entry behind [`Self::why_critical`].
    criticality: Option<usize>,
    /// How often each rule has run out of time. Absent in a webhook, where one request must not affect the next.
    time_outs: Option<Vec<AtomicU8>>,
}

impl Engine {
    /// The rules that run.
    pub fn rules(&self) -> &[Rule] {
        &self.catalog.rules
    }

    pub fn config(&self) -> &Config {
        &self.catalog.config
    }

    pub fn needs(&self) -> &Needs {
        &self.catalog.needs
    }

    /// The files and folders that policies, data and configuration came from.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }

    /// What the loaded bundles call themselves.
    pub fn revision(&self) -> Option<&str> {
        self.revision.as_deref()
    }

    pub fn has_combined_rules(&self) -> bool {
        self.rules().iter().any(|rule| rule.combined)
    }

    /// Prepares an interpreter for each of this many threads, so that no request waits for one.
    pub fn warm(&self, threads: usize) {
        self.program.warm(threads);
    }

    pub fn notices(&self, suppressed: &[Suppressed], now: Timestamp) -> Vec<String> {
        [
            self.idle.clone(),
            policy::notices(self.config(), self.rules(), suppressed, now),
        ]
        .concat()
    }
}

/// What `opa check`, Regal and editors need to know of our builtins.
pub fn capabilities() -> serde_json::Value {
    let public = host::functions().filter(|function| function.name != gatekeeper::FUNCTION);
    crate::rego::capabilities(&public.collect::<Vec<_>>())
}
