//! What outlives a session: regorus's interpreters, and the values of constant rules.
//!
//! Each worker is built from the program's text. Clones would share reference counts, and threads
//! would contend for those.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

use regorus::Engine;
use rustc_hash::FxHashMap;

use super::ast::RuleId;
use super::code::Code;
use super::interpreter::{self, ExtensionHandler};
use crate::model::{Problem, Value};

/// Preparing more text than this on demand would use up too much of an entry's time limit.
const MOST_DEFERRED_BYTES: usize = 512 << 10;

/// The interpreters that one session evaluates with.
#[derive(Default)]
pub struct Worker {
    /// By unit. A slot is empty while its interpreter is in use or has not been built.
    pub interpreters: Vec<Option<Box<Engine>>>,
    /// The values of rules that are the same for every input.
    pub constant_rules: FxHashMap<RuleId, Value>,
}

impl Worker {
    /// A worker that builds each interpreter on first use, unless the program is large.
    pub fn new(code: &Code, handler: ExtensionHandler) -> Result<Self, Problem> {
        let bytes: usize = code.units.iter().map(|unit| unit.text.lines.len()).sum();
        if bytes > MOST_DEFERRED_BYTES {
            return Self::prepared(code, handler);
        }
        Ok(Self::empty(code))
    }

    /// A worker whose interpreters are all ready.
    pub fn prepared(code: &Code, handler: ExtensionHandler) -> Result<Self, Problem> {
        let mut worker = Self::empty(code);
        for (id, unit) in code.units.iter().enumerate() {
            if !unit.text.lines.is_empty() {
                worker.interpreters[id] = Some(interpreter::prepared(code, id, handler)?);
            }
        }
        Ok(worker)
    }

    fn empty(code: &Code) -> Self {
        Self {
            interpreters: code.units.iter().map(|_| None).collect(),
            constant_rules: FxHashMap::default(),
        }
    }
}

struct IdleWorker {
    worker: Worker,
    /// The core of this thread is likely to have the worker in its cache.
    last_thread: Option<ThreadId>,
}

/// The workers that no session is using.
#[derive(Default)]
pub struct WorkerPool {
    idle: Mutex<Vec<IdleWorker>>,
}

impl WorkerPool {
    /// Puts these unused workers in place of the idle ones.
    pub fn replace(&self, workers: Vec<Worker>) {
        let unused = workers.into_iter().map(|worker| IdleWorker {
            worker,
            last_thread: None,
        });
        *self.lock() = unused.collect();
    }

    /// Prefers a worker that this thread used last, then an unused one, then any.
    pub fn take(&self) -> Option<Worker> {
        let thread = Some(std::thread::current().id());
        let mut idle = self.lock();
        let chosen = idle
            .iter()
            .position(|worker| worker.last_thread == thread)
            .or_else(|| idle.iter().position(|worker| worker.last_thread.is_none()))
            .or(idle.len().checked_sub(1))?;
        Some(idle.swap_remove(chosen).worker)
    }

    pub fn give_back(&self, worker: Worker) {
        let last_thread = Some(std::thread::current().id());
        self.lock().push(IdleWorker {
            worker,
            last_thread,
        });
    }

    fn lock(&self) -> MutexGuard<'_, Vec<IdleWorker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
