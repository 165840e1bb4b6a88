//! A linked program, with a pool of interpreters so that any thread can run it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use super::code::Code;
use super::session::{self, Worker};
use super::{Failure, FileCoverage, Host, Run};
use crate::model::{Problem, Value};

/// Preparing more text than this as it is needed would use up too much of a run's time limit.
const DEFERRED_BYTES: usize = 512 << 10;

fn worker(code: &Code) -> Result<Worker, Problem> {
    Worker::new(
        code,
        code.units
            .iter()
            .map(|unit| unit.text.lines.len())
            .sum::<usize>()
            > DEFERRED_BYTES,
    )
}

/// With the thread that last used it, whose core has it in its cache.
type Idle = (Option<ThreadId>, Worker);

pub struct Program {
    code: Arc<Code>,
    /// Each is built from the text. Clones would share reference counts, and threads would fight over them.
    idle: Mutex<Vec<Idle>>,
}

impl Program {
    pub(super) fn new(code: Code) -> Result<Self, Vec<Problem>> {
        let first = worker(&code)?;
        Ok(Self {
            code: Arc::new(code),
            idle: Mutex::new(vec![(None, first)]),
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_idle(&self, thread: ThreadId) -> Option<Worker> {
        let mut idle = self.idle();
        let position = |user| idle.iter().position(|(last, _)| *last == user);
        let chosen = position(Some(thread))
            .or_else(|| position(None))
            .or(idle.len().checked_sub(1))?;
        Some(idle.swap_remove(chosen).1)
    }

    /// The entries share the values of rules. A time-out is the last result: later entries have none.
    pub fn run(
        &self,
        input: &Value,
        entries: &[usize],
        host: Rc<dyn Host>,
        limit: Duration,
    ) -> Run {
        let thread = std::thread::current().id();
        match self
            .take_idle(thread)
            .map_or_else(|| worker(&self.code), Ok)
        {
            Ok(worker) => {
                let (run, worker) =
                    session::run(self.code.clone(), worker, input, entries, host, limit);
                self.idle()
                    .extend(worker.map(|worker| (Some(thread), worker)));
                run
            }
            Err(problem) => {
                let failed = |entry: &usize| {
                    (
                        *entry,
                        Err(Failure {
                            problem: problem.clone(),
                            timed_out: false,
                        }),
                    )
                };
                Run {
                    results: entries.iter().map(failed).collect(),
                    prints: Vec::new(),
                }
            }
        }
    }

    /// Builds interpreters now, so that this many threads need not wait for theirs.
    pub fn warm(&self, threads: usize) {
        let workers: Vec<_> = (0..threads)
            .flat_map(|_| Worker::new(&self.code, true))
            .collect();
        *self.idle() = workers.into_iter().map(|worker| (None, worker)).collect();
    }

    /// An expression's line is covered once it has been evaluated, and a head's once its body has held.
    pub fn coverage(&self) -> Vec<FileCoverage> {
        let mut lines = BTreeMap::<&str, BTreeMap<usize, bool>>::new();
        for ((module, line), hit) in &self.code.coverage {
            let file = lines
                .entry(&self.code.rules.modules[*module].file)
                .or_default();
            *file.entry(*line).or_default() |= hit.load(Ordering::Relaxed);
        }
        let files = lines.into_iter().map(|(file, lines)| {
            let those = |wanted| {
                lines
                    .iter()
                    .filter(|(_, hit)| **hit == wanted)
                    .map(|(line, _)| *line)
                    .collect()
            };
            FileCoverage {
                file: file.to_owned(),
                covered: those(true),
                missed: those(false),
            }
        });
        files.collect()
    }
}
