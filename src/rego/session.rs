//! One run of a program on one input.
//!
//! Each rule has an interpreter of its own, built when it is first needed. When a rule needs another, regorus calls
//! back, and unless the value is known the other is evaluated. That keeps caches and `with` in our hands, keeps
//! regorus's limit on nesting from adding up, and spares a short run from reading rules that it never comes to.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use regorus::Engine;
use regorus::utils::limits::ExecutionTimerConfig;
use rustc_hash::FxHashMap;

use super::builtins::{self, Effects};
use super::code::{Callable, Change, Code, Keep};
use super::tree::RuleId;
use super::{Failure, Host, Run, Shape, documents, interpreter};
use crate::model::limits::NESTING;
use crate::model::value::with_field;
use crate::model::{Fields, Problem, Value};

const STEPS_BETWEEN_CLOCK_READS: NonZeroU32 = NonZeroU32::new(64).unwrap();

thread_local! {
    /// Extensions are given nothing but their arguments.
    static CURRENT: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
}

/// A problem has no file until the interpreter that met it has said where.
pub type Evaluated = Result<Value, Box<Problem>>;

/// What one thread keeps from run to run.
pub struct Worker {
    /// By unit. One that is in use is taken out.
    idle: Vec<Option<Box<Engine>>>,
    /// Rules that depend on nothing that changes.
    lasting: FxHashMap<RuleId, Value>,
}

impl Worker {
    pub fn new(code: &Code, is_prepared: bool) -> Result<Self, Problem> {
        let is_wanted = |id: usize| is_prepared && !code.units[id].text.lines.is_empty();
        let prepare = |id| is_wanted(id).then(|| interpreter::prepared(code, id));
        let idle = (0..code.units.len())
            .map(|id| prepare(id).transpose())
            .collect::<Result<_, _>>()?;
        Ok(Self {
            idle,
            lasting: FxHashMap::default(),
        })
    }
}

#[derive(Clone)]
enum Mock {
    Result(Value),
    Callable(usize),
}

/// What `with` changes, and the values that hold under it.
struct Scope {
    input: Value,
    data: Rc<Vec<(Vec<String>, Value)>>,
    mocks: Vec<(usize, Mock)>,
    rules: FxHashMap<RuleId, Value>,
    documents: FxHashMap<usize, Value>,
}

pub struct Session {
    pub code: Arc<Code>,
    host: Rc<dyn Host>,
    worker: RefCell<Worker>,
    limit: Duration,
    start: Instant,
    entry: Cell<usize>,
    depth: Cell<usize>,
    scope: RefCell<Scope>,
    outer_scopes: RefCell<Vec<Scope>>,
    arguments: RefCell<Value>,
    /// What an extension met, while regorus unwinds.
    problem: RefCell<Option<Box<Problem>>>,
    effects: Effects,
}

pub fn run(
    code: Arc<Code>,
    worker: Worker,
    input: &Value,
    entries: &[usize],
    host: Rc<dyn Host>,
    limit: Duration,
) -> (Run, Option<Worker>) {
    let (data, mocks, rules, documents) = Default::default();
    let session = Rc::new(Session {
        code,
        host,
        worker: RefCell::new(worker),
        limit,
        start: Instant::now(),
        entry: Cell::new(0),
        depth: Cell::new(0),
        scope: RefCell::new(Scope {
            input: input.clone(),
            data,
            mocks,
            rules,
            documents,
        }),
        outer_scopes: RefCell::default(),
        arguments: RefCell::new(Value::Undefined),
        problem: RefCell::default(),
        effects: Effects::default(),
    });
    let outer = CURRENT.replace(Some(session.clone()));
    let mut results = Vec::with_capacity(entries.len());
    for entry in entries {
        let result = session.evaluate_entry(*entry);
        let timed_out = result.as_ref().is_err_and(|failure| failure.timed_out);
        results.push((*entry, result));
        if timed_out {
            break;
        }
    }
    CURRENT.set(outer);
    let prints = session.effects.prints.take();
    (
        Run { results, prints },
        Rc::into_inner(session).map(|session| session.worker.into_inner()),
    )
}

impl Session {
    /// Answers a call from regorus.
    pub fn serve(answer: impl FnOnce(&Self) -> Evaluated) -> anyhow::Result<Value> {
        let Some(session) = CURRENT.with_borrow(Clone::clone) else {
            anyhow::bail!("no evaluation is under way")
        };
        // regorus goes on to a function's other definitions after an error in one.
        if session.problem.borrow().is_none() {
            match answer(&session) {
                Ok(value) => return Ok(value),
                Err(problem) => session.problem.replace(Some(problem)),
            };
        }
        anyhow::bail!("stopped")
    }

    fn evaluate_entry(&self, entry: usize) -> Result<Value, Failure> {
        self.entry.set(entry);
        let index = self.code.entries[entry];
        let value = self
            .document(index)
            .and_then(|value| match builtins::measure(&value) {
                Ok(_) => Ok(value),
                Err(excess) => Err(Box::new(Problem::new(format!("its result is {excess}")))),
            });
        value.map_err(|mut problem| {
            while !self.outer_scopes.borrow().is_empty() {
                self.leave(Value::Undefined);
            }
            if let (None, Some(id)) = (
                &problem.file,
                self.code.tables.documents[index].rules.first(),
            ) {
                *problem = self.code.rules.problem_in(*id, &problem.message);
            }
            Failure {
                timed_out: problem.message == self.time_out(),
                problem: *problem,
            }
        })
    }

    fn time_out(&self) -> String {
        format!(
            "evaluation took longer than the time limit of {:?}",
            self.limit
        )
    }

    fn evaluate(&self, unit: usize) -> Evaluated {
        let failed = |error, message| {
            Err(Box::new(interpreter::locate(
                &self.code, unit, error, message,
            )))
        };
        let Some(limit) = self.limit.checked_sub(self.start.elapsed()) else {
            return failed(None, self.time_out());
        };
        if self.depth.get() >= NESTING {
            return failed(
                None,
                format!("rules depend on each other deeper than the limit of {NESTING} levels"),
            );
        }
        let idle = self.worker.borrow_mut().idle[unit].take();
        let mut engine = idle.map_or_else(|| interpreter::build(&self.code, unit), Ok)?;
        engine.set_input(self.input());
        engine.set_execution_timer_config(ExecutionTimerConfig {
            limit,
            check_interval: STEPS_BETWEEN_CLOCK_READS,
        });
        self.depth.set(self.depth.get() + 1);
        let result = engine.eval_rule(interpreter::ENTRY.to_owned());
        self.depth.set(self.depth.get() - 1);
        // After an error an interpreter may be in any state, so it is not used again.
        match (&result, self.problem.take()) {
            (Ok(value), None) => {
                self.worker.borrow_mut().idle[unit] = Some(engine);
                Ok(value.clone())
            }
            (_, Some(problem)) if problem.file.is_none() => {
                failed(result.as_ref().err(), problem.message)
            }
            (_, Some(problem)) => Err(problem),
            (Err(error), None) if error.is::<regorus::LimitError>() => {
                failed(None, self.time_out())
            }
            (Err(error), None) => failed(Some(error), interpreter::cause(error)),
        }
    }

    pub fn rule(&self, id: RuleId) -> Evaluated {
        if let Some(value) = self.scope.borrow().rules.get(&id) {
            return Ok(value.clone());
        }
        let keep = self.code.keep[id];
        let is_lasting = keep == Keep::Always && self.outer_scopes.borrow().is_empty();
        if is_lasting && let Some(value) = self.worker.borrow().lasting.get(&id) {
            return Ok(value.clone());
        }
        let value = self.evaluate(id)?;
        let value = match self.code.rules.all[id].shape {
            Shape::Set => documents::set(&value),
            Shape::Object => documents::object(&self.code.rules, &value)?,
            Shape::Complete | Shape::Function => value,
        };
        if is_lasting {
            self.worker.borrow_mut().lasting.insert(id, value.clone());
        } else if keep != Keep::Never {
            self.scope.borrow_mut().rules.insert(id, value.clone());
        }
        Ok(value)
    }

    pub fn document(&self, index: usize) -> Evaluated {
        if let Some(value) = self.scope.borrow().documents.get(&index) {
            return Ok(value.clone());
        }
        let (document, replaced) = (
            &self.code.tables.documents[index],
            self.scope.borrow().data.clone(),
        );
        let value = documents::assemble(&self.code, document, &replaced, |id| self.rule(id))?;
        if document.rules.len() != 1 {
            self.scope
                .borrow_mut()
                .documents
                .insert(index, value.clone());
        }
        Ok(value)
    }

    pub fn call(&self, callable: Callable, args: &[Value]) -> Evaluated {
        match callable {
            Callable::Builtin(builtin) => builtin.call(args, &self.effects),
            Callable::Host(name, _) => self.host.call(name, self.entry.get(), args),
            Callable::Function(id) => {
                self.arguments.replace(args.to_vec().into());
                return self.evaluate(id);
            }
        }
        .map_err(|message| Box::new(Problem::new(message)))
    }

    pub fn call_or_mock(&self, index: usize, args: &Value) -> Evaluated {
        let mock = self
            .scope
            .borrow()
            .mocks
            .iter()
            .rfind(|(real, _)| *real == index)
            .map(|(_, mock)| mock.clone());
        match mock {
            None => self.call(self.code.tables.callables[index], args.items()),
            Some(Mock::Result(value)) => Ok(value),
            // A mock can call the function that it stands for.
            Some(Mock::Callable(mock)) => {
                let mocks = std::mem::take(&mut self.scope.borrow_mut().mocks);
                let result = self.call(self.code.tables.callables[mock], args.items());
                self.scope.borrow_mut().mocks = mocks;
                result
            }
        }
    }

    pub fn argument(&self, index: usize) -> Value {
        self.arguments.borrow().items()[index].clone()
    }

    pub fn input(&self) -> Value {
        self.scope.borrow().input.clone()
    }

    pub fn enter(&self, index: usize, values: &[Value]) -> Value {
        let mut scope = {
            let Scope {
                input, data, mocks, ..
            } = &*self.scope.borrow();
            let (rules, documents) = Default::default();
            Scope {
                input: input.clone(),
                data: data.clone(),
                mocks: mocks.clone(),
                rules,
                documents,
            }
        };
        let mut values = values.iter().cloned();
        let mut next = || values.next().unwrap_or(Value::Undefined);
        for change in &self.code.tables.scopes[index] {
            match change {
                Change::Input(path) => {
                    scope.input = with_field(&scope.input, &documents::keys(path), next())
                }
                Change::Data(path) => Rc::make_mut(&mut scope.data).push((path.clone(), next())),
                Change::Result(real) => scope.mocks.push((*real, Mock::Result(next()))),
                Change::Mock(real, mock) => scope.mocks.push((*real, Mock::Callable(*mock))),
            }
        }
        self.outer_scopes
            .borrow_mut()
            .push(self.scope.replace(scope));
        Value::Null
    }

    pub fn leave(&self, result: Value) -> Value {
        if let Some(outer) = self.outer_scopes.borrow_mut().pop() {
            self.scope.replace(outer);
        }
        result
    }

    pub fn cover(&self, index: usize) -> Value {
        self.code.coverage[index].1.store(true, Ordering::Relaxed);
        true.into()
    }
}
