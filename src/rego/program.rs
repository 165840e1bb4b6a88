//! A linked program, with a pool of interpreters so that any thread can evaluate it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once};

use super::code::Code;
use super::evaluator;
use super::host::Host;
use super::session::Session;
use super::worker::{Worker, WorkerPool};
use crate::model::{Problem, Value};

/// Policies that are ready to be evaluated.
pub struct Program {
    code: Arc<Code>,
    pool: WorkerPool,
    warmed: Once,
}

/// The lines of one file that evaluations have and have not come to.
#[derive(Clone, Debug, PartialEq)]
pub struct FileCoverage {
    pub file: String,
    pub covered: Vec<usize>,
    pub missed: Vec<usize>,
}

impl Program {
    pub(super) fn new(code: Code) -> Result<Self, Vec<Problem>> {
        let pool = WorkerPool::default();
        pool.replace(vec![Worker::new(&code, evaluator::answer)?]);
        Ok(Self {
            code: Arc::new(code),
            pool,
            warmed: Once::new(),
        })
    }

    /// Starts evaluating entries on this input. It is cheap when a worker is idle.
    pub fn session(&self, input: &Value, host: Rc<dyn Host>) -> Session<'_> {
        Session::new(&self.code, &self.pool, input, host)
    }

    /// Builds interpreters now, so that this many threads need not wait for theirs. A second call
    /// does nothing.
    pub fn warm(&self, threads: usize) {
        let workers = (0..threads).flat_map(|_| Worker::prepared(&self.code, evaluator::answer));
        self.warmed
            .call_once(|| self.pool.replace(workers.collect()));
    }

    /// An expression's line is covered once it has been evaluated, and a head's line once the
    /// rule's body has held.
    pub fn coverage(&self) -> Vec<FileCoverage> {
        let mut files = BTreeMap::<&str, BTreeMap<usize, bool>>::new();
        for (source, is_covered) in &self.code.coverage {
            let file = &self.code.rules.modules[source.module].file;
            let lines = files.entry(file).or_default();
            *lines.entry(source.line).or_default() |= is_covered.load(Ordering::Relaxed);
        }
        files
            .into_iter()
            .map(|(file, lines)| FileCoverage::new(file, lines))
            .collect()
    }
}

impl FileCoverage {
    /// Adds what another program made of the same file.
    pub fn merge(&mut self, other: Self) {
        let missed = self.missed.iter().chain(&other.missed);
        let covered = self.covered.iter().chain(&other.covered);
        let lines = missed
            .map(|line| (*line, false))
            .chain(covered.map(|line| (*line, true)));
        *self = Self::new(&other.file, lines.collect());
    }

    fn new(file: &str, lines: BTreeMap<usize, bool>) -> Self {
        let (covered, missed) = lines.keys().partition(|line| lines[line]);
        Self {
            file: file.to_owned(),
            covered,
            missed,
        }
    }
}
