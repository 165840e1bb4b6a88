//! Evaluates the entries of a program on one input.
//!
//! An entry's value does not depend on which entries were evaluated before it, nor on whether they
//! failed or timed out. Entries share cached values, so the limits on time, memory and depth count
//! only the work that an entry has to do itself.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::code::Code;
use super::evaluator::{self, Evaluator};
use super::host::Host;
use super::worker::{Worker, WorkerPool};
use crate::model::{Problem, Value};

/// The outcome of evaluating one entry.
#[derive(Debug)]
pub struct Evaluation {
    pub value: Result<Value, Failure>,
    /// What `print` wrote. A rule that several entries share prints for the first of them only.
    pub prints: Vec<String>,
}

/// Why an entry has no value.
#[derive(Clone, Debug)]
pub struct Failure {
    pub problem: Problem,
    pub timed_out: bool,
}

/// One input, and the values that have been worked out for it. A session borrows a worker from its
/// program until it is dropped. Several sessions may be used in turn on one thread.
pub struct Session<'a> {
    pool: &'a WorkerPool,
    /// The problem is that no worker could be built, which fails every entry.
    evaluator: Result<Rc<Evaluator>, Problem>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        code: &Arc<Code>,
        pool: &'a WorkerPool,
        input: &Value,
        host: Rc<dyn Host>,
    ) -> Self {
        let worker = match pool.take() {
            Some(worker) => Ok(worker),
            None => Worker::new(code, evaluator::answer),
        };
        let evaluator =
            worker.map(|worker| Rc::new(Evaluator::new(code.clone(), worker, input, host)));
        Self { pool, evaluator }
    }

    /// Evaluates the entry at this index of `Link::entries`. The time limit counts from this call.
    /// An entry that timed out may be evaluated again with a longer limit.
    pub fn evaluate(&mut self, entry: usize, limit: Duration) -> Evaluation {
        self.evaluation(entry, None, limit)
    }

    /// What one definition contributes to an entry, numbered as by `Outline::reach_by_definition`.
    pub fn evaluate_definition(
        &mut self,
        entry: usize,
        definition: usize,
        limit: Duration,
    ) -> Evaluation {
        self.evaluation(entry, Some(definition), limit)
    }

    fn evaluation(&self, entry: usize, definition: Option<usize>, limit: Duration) -> Evaluation {
        match &self.evaluator {
            Ok(evaluator) => Evaluation {
                value: evaluator
                    .entry(entry, definition, limit)
                    .map_err(|problem| Failure {
                        timed_out: evaluator.is_time_out(&problem),
                        problem: *problem,
                    }),
                prints: evaluator.take_prints(),
            },
            Err(problem) => Evaluation {
                value: Err(Failure {
                    problem: problem.clone(),
                    timed_out: false,
                }),
                prints: Vec::new(),
            },
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Ok(evaluator) = &self.evaluator {
            self.pool.give_back(evaluator.take_worker());
        }
    }
}
