//! Evaluates rules for a session, and answers the extensions that their text calls.
//!
//! Each rule has an interpreter of its own, built when it is first needed. When a rule needs
//! another, regorus calls back, and the other rule is evaluated unless its value is cached. That
//! keeps caches and `with` in our hands, keeps regorus's limit on nesting from adding up, and
//! spares a short session from reading rules that it never comes to.

mod scope;
mod values;

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use regorus::Engine;
use regorus::utils::limits::ExecutionTimerConfig;

use super::budget::{self, Exceeded, Reservation};
use super::builtins::{self, Effects};
use super::code::{Callable, Code, Evaluated};
use super::host::Host;
use super::interpreter::{self, Extension};
use super::worker::Worker;
use crate::allocator::thread_balance;
use crate::model::limits::{MIB, NESTING};
use crate::model::{Fields, Problem, Value};
use scope::{Mock, Scope};

const STEPS_BETWEEN_CLOCK_READS: NonZeroU32 = NonZeroU32::new(64).unwrap();
/// A host function reports no work of its own, so the clock is read after every few calls.
const HOST_CALL_STEPS: usize = 4096;
/// An idle interpreter holds on to its last value, so one that has built more is not kept.
const MOST_IDLE_BYTES: isize = 4 * MIB as isize;

thread_local! {
    /// The evaluator that is running. regorus gives an extension nothing but its arguments.
    static CURRENT: RefCell<Option<Rc<Evaluator>>> = const { RefCell::new(None) };
}

/// Answers a call from regorus, on behalf of the evaluator that is running on this thread.
pub fn answer(extension: Extension, args: Vec<Value>) -> anyhow::Result<Value> {
    let Some(evaluator) = CURRENT.with_borrow(Clone::clone) else {
        anyhow::bail!("no evaluation is under way")
    };
    // regorus goes on to a function's other definitions after an error in one.
    if evaluator.problem.borrow().is_none() {
        match evaluator.extension(extension, args).and_then(within_memory) {
            Ok(value) => return Ok(value),
            Err(problem) => evaluator.problem.replace(Some(problem)),
        };
    }
    anyhow::bail!("stopped")
}

/// The state of a session. regorus calls back into it, so all that changes is in cells.
pub struct Evaluator {
    code: Arc<Code>,
    host: Rc<dyn Host>,
    worker: RefCell<Worker>,
    /// The entry that is being evaluated.
    entry: Cell<usize>,
    /// See `Host::group_of`.
    group: Cell<usize>,
    limit: Cell<Duration>,
    /// How many interpreters are waiting for another's answer.
    depth: Cell<usize>,
    /// The same for lookups of the index. Past their limit regorus takes over, and may still succeed.
    lookup_depth: Cell<usize>,
    /// The value that is being worked out holds for this entry only.
    depends_on_entry: Cell<bool>,
    scope: RefCell<Scope>,
    outer_scopes: RefCell<Vec<Scope>>,
    /// The arguments of the function that is about to run on its own interpreter.
    arguments: RefCell<Value>,
    /// The problem that an extension met, kept here while regorus unwinds.
    problem: RefCell<Option<Box<Problem>>>,
    effects: Effects,
    /// The memory that earlier entries have left in the cache.
    kept_memory: RefCell<Reservation>,
}

impl Evaluator {
    pub fn new(code: Arc<Code>, worker: Worker, input: &Value, host: Rc<dyn Host>) -> Self {
        Self {
            code,
            host,
            worker: RefCell::new(worker),
            entry: Cell::new(0),
            group: Cell::new(0),
            limit: Cell::new(Duration::ZERO),
            depth: Cell::new(0),
            lookup_depth: Cell::new(0),
            depends_on_entry: Cell::default(),
            scope: RefCell::new(Scope::new(input)),
            outer_scopes: RefCell::default(),
            arguments: RefCell::new(Value::Undefined),
            problem: RefCell::default(),
            effects: Effects::default(),
            kept_memory: RefCell::default(),
        }
    }

    /// The value of an entry, or what one of its definitions contributes to that.
    pub fn entry(
        self: &Rc<Self>,
        entry: usize,
        definition: Option<usize>,
        limit: Duration,
    ) -> Evaluated {
        self.begin_entry(entry, limit);
        let document = self.code.entries[entry];
        let outer = CURRENT.replace(Some(self.clone()));
        let result = budget::with_limits(limit, &mut self.kept_memory.borrow_mut(), || {
            within_limits(match definition {
                Some(definition) => self.definition(document, definition)?,
                None => self.document(document)?,
            })
        });
        CURRENT.set(outer);
        result.map_err(|problem| self.located_in_document(problem, document))
    }

    pub fn take_prints(&self) -> Vec<String> {
        self.effects.prints.take()
    }

    /// Nothing can be evaluated afterwards.
    pub fn take_worker(&self) -> Worker {
        self.worker.take()
    }

    pub fn is_time_out(&self, problem: &Problem) -> bool {
        problem.message == self.time_out_message()
    }

    /// Clears whatever the previous entry left behind, however that entry ended.
    fn begin_entry(&self, entry: usize, limit: Duration) {
        self.entry.set(entry);
        self.limit.set(limit);
        self.depth.set(0);
        self.lookup_depth.set(0);
        self.depends_on_entry.take();
        self.problem.take();
        while !self.outer_scopes.borrow().is_empty() {
            self.leave_scope();
        }
        let group = self.host.group_of(entry);
        if self.group.replace(group) != group {
            self.scope.borrow_mut().cache.forget_entry_values();
        }
    }

    /// Puts a problem that names no file at the document's first rule.
    fn located_in_document(&self, mut problem: Box<Problem>, document: usize) -> Box<Problem> {
        if problem.file.is_none()
            && let Some(id) = self.code.tables.documents[document].rules.first()
        {
            *problem = self.code.rules.problem_in(*id, &problem.message);
        }
        problem
    }

    fn time_out_message(&self) -> String {
        Exceeded::Time(self.limit.get()).to_string()
    }

    fn extension(&self, extension: Extension, mut args: Vec<Value>) -> Evaluated {
        match extension {
            Extension::Callable(callable) => self.call(callable, &args),
            Extension::Rule => self.rule(index(&args[0])),
            Extension::Document => self.document(index(&args[0])),
            Extension::Constant => Ok(self.code.tables.constants[index(&args[0])].clone()),
            Extension::Call => self.call_or_mock(index(&args[0]), args[1].items()),
            Extension::Argument => Ok(self.arguments.borrow().items()[index(&args[0])].clone()),
            Extension::Enter => {
                self.enter_scope(index(&args[0]), args[1].items());
                Ok(Value::Null)
            }
            Extension::Leave => {
                self.leave_scope();
                Ok(args.swap_remove(1))
            }
            Extension::Input => Ok(self.input()),
            Extension::Cover => {
                let (_, is_covered) = &self.code.coverage[index(&args[0])];
                is_covered.store(true, Ordering::Relaxed);
                Ok(true.into())
            }
        }
    }

    /// Runs a rule or function on its own interpreter, or one definition of a set or an object.
    fn run_unit(&self, unit: usize, part: Option<usize>) -> Evaluated {
        let Ok(limit) = budget::time_left() else {
            return self.fail(unit, None, self.time_out_message());
        };
        if self.depth.get() >= NESTING {
            let message =
                format!("rules depend on each other deeper than the limit of {NESTING} levels");
            return self.fail(unit, None, message);
        }
        let mut engine = self.take_interpreter(unit)?;
        engine.set_input(self.input());
        engine.set_execution_timer_config(ExecutionTimerConfig {
            limit,
            check_interval: STEPS_BETWEEN_CLOCK_READS,
        });
        self.depth.set(self.depth.get() + 1);
        let balance = thread_balance();
        let result = engine.eval_rule(interpreter::entry(part));
        let is_large = thread_balance().wrapping_sub(balance) > MOST_IDLE_BYTES;
        self.depth.set(self.depth.get() - 1);
        // After an error an interpreter may be in any state, so it is not used again.
        match (result, self.problem.take()) {
            (Ok(value), None) => {
                if !is_large {
                    // The input is freed with its session, while it is still in the core's cache.
                    engine.set_input(Value::Undefined);
                    self.worker.borrow_mut().interpreters[unit] = Some(engine);
                }
                Ok(value)
            }
            (result, Some(problem)) if problem.file.is_none() => {
                self.fail(unit, result.as_ref().err(), problem.message)
            }
            (_, Some(problem)) => Err(problem),
            (Err(error), None) if error.is::<regorus::LimitError>() => {
                self.fail(unit, None, self.time_out_message())
            }
            (Err(error), None) => self.fail(unit, Some(&error), interpreter::cause(&error)),
        }
    }

    fn take_interpreter(&self, unit: usize) -> Result<Box<Engine>, Problem> {
        let idle = self.worker.borrow_mut().interpreters[unit].take();
        match idle {
            Some(engine) => Ok(engine),
            None => interpreter::build(&self.code, unit, answer),
        }
    }

    fn fail(&self, unit: usize, error: Option<&anyhow::Error>, message: String) -> Evaluated {
        let problem = interpreter::locate(&self.code, unit, error, message);
        Err(Box::new(problem))
    }

    fn call(&self, callable: Callable, args: &[Value]) -> Evaluated {
        let result = match callable {
            Callable::Builtin(builtin) => builtin.call(args, &self.effects),
            Callable::Host(name, _) => self.call_host(name.0, args),
            Callable::Function(unit) => {
                self.arguments.replace(args.to_vec().into());
                return self.run_unit(unit, None);
            }
        };
        result.map_err(|message| Box::new(Problem::new(message)))
    }

    fn call_host(&self, name: &str, args: &[Value]) -> Result<Value, String> {
        self.note_dependence(self.host.depends_on_entry(name));
        let answer = self.host.call(name, self.entry.get(), args)?;
        budget::spend(HOST_CALL_STEPS).map_err(|limit| limit.to_string())?;
        Ok(answer)
    }

    fn call_or_mock(&self, callable: usize, args: &[Value]) -> Evaluated {
        let callables = &self.code.tables.callables;
        let mock = self.scope.borrow().mock_of(callable);
        match mock {
            None => self.call(callables[callable], args),
            Some(Mock::Result(value)) => Ok(value),
            // A mock can call the function that it stands for, so it runs with no mocks in force.
            Some(Mock::Callable(mock)) => {
                let mocks = std::mem::take(&mut self.scope.borrow_mut().mocks);
                let result = self.call(callables[mock], args);
                self.scope.borrow_mut().mocks = mocks;
                result
            }
        }
    }

    /// Applies the `with` modifiers at this index of `Tables::scopes`, given their values.
    fn enter_scope(&self, index: usize, values: &[Value]) {
        let changes = &self.code.tables.scopes[index];
        let inner = self.scope.borrow().changed(changes, values);
        let outer = self.scope.replace(inner);
        self.outer_scopes.borrow_mut().push(outer);
    }

    fn leave_scope(&self) {
        if let Some(outer) = self.outer_scopes.borrow_mut().pop() {
            self.scope.replace(outer);
        }
    }

    fn input(&self) -> Value {
        self.scope.borrow().input.clone()
    }
}

/// A number that the emitter wrote, such as an index into a table.
fn index(value: &Value) -> usize {
    value.as_u64().map_or(0, |index| index as usize)
}

fn exceeded(limit: Exceeded) -> Box<Problem> {
    Box::new(Problem::new(limit.to_string()))
}

fn within_memory(value: Value) -> Evaluated {
    budget::reserve(0).map_err(exceeded)?;
    Ok(value)
}

/// The last step may have taken an evaluation past a limit, and then its result does not count.
fn within_limits(result: Value) -> Evaluated {
    budget::check().map_err(exceeded)?;
    match builtins::measure(&result) {
        Ok(_) => Ok(result),
        Err(excess) => Err(Box::new(Problem::new(format!("its result is {excess}")))),
    }
}
