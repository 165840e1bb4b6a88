//! Runs entries on the interpreter.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::{Duration, Instant};

use regorus::Engine;
use regorus::utils::limits::ExecutionTimerConfig;

use super::{Failure, FileCoverage, Host, Link, Modules, Run};
use crate::model::{Problem, Value};

thread_local! {
    static HOST: RefCell<Option<(Rc<dyn Host>, usize)>> = const { RefCell::new(None) };
}

pub struct Program {
    engine: Engine,
    entries: Vec<String>,
}

impl Program {
    pub(super) fn new(modules: Modules, link: Link) -> Result<Self, Vec<Problem>> {
        let mut engine = Engine::new();
        engine.set_strict_builtin_errors(false);
        engine.set_gather_prints(true);
        for source in modules.sources {
            engine.set_rego_v0(!source.text.contains(" if ") && !source.text.contains(" contains "));
            engine.add_policy(source.file.clone(), source.text).map_err(|e| Problem::in_file(source.file, e))?;
        }
        engine.add_data(link.data).map_err(Problem::new)?;
        for (name, arity) in link.host_functions {
            let call = move |args: Vec<Value>| {
                let (host, entry) = HOST.with_borrow(Clone::clone).ok_or_else(|| anyhow::anyhow!("no host"))?;
                host.call(name, entry, &args).map_err(anyhow::Error::msg)
            };
            engine.add_extension(name.to_string(), *arity, Box::new(call)).map_err(Problem::new)?;
        }
        engine.eval_query("true".into(), false).map_err(Problem::new)?;
        Ok(Self { engine, entries: link.entries.iter().map(|path| format!("data.{}", path.join("."))).collect() })
    }

    pub fn run(&self, input: &Value, entries: &[usize], host: Rc<dyn Host>, limit: Duration) -> Run {
        let (mut engine, start) = (self.engine.clone(), Instant::now());
        engine.set_input(input.clone());
        engine.set_execution_timer_config(ExecutionTimerConfig { limit, check_interval: NonZeroU32::MIN });
        let results = entries.iter().map(|entry| {
            HOST.set(Some((host.clone(), *entry)));
            let result = engine.eval_rule(self.entries[*entry].clone());
            (
                *entry,
                result.map_err(|error| Failure { problem: Problem::new(error), timed_out: start.elapsed() > limit }),
            )
        });
        let results = results.collect();
        HOST.set(None);
        Run { results, prints: engine.take_prints().unwrap_or_default() }
    }

    pub fn warm(&self, _threads: usize) {}

    pub fn coverage(&self) -> Vec<FileCoverage> {
        Vec::new()
    }
}

pub fn capabilities(host_functions: &[(&str, u8)]) -> serde_json::Value {
    serde_json::json!({"builtins": host_functions.iter().map(|(name, _)| serde_json::json!({"name": name})).collect::<Vec<_>>()})
}
