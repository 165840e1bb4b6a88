//! The builtins: regorus's where they give OPA's answers, and our own elsewhere. `table` lists them all.

mod collections;
mod encoding;
mod format;
mod kinds;
mod network;
mod numbers;
mod patterns;
mod strings;
mod table;
mod text;
mod times;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::LazyLock;

use regorus::unstable::{BUILTINS, Expr, Ref, Source, Span};
use rustc_hash::FxHashMap;

use crate::model::limits::{
    BUILTIN_BYTES, BUILTIN_ITEMS, BUILTIN_STEPS, EVALUATION_BYTES, MIB, NESTING,
};
use crate::model::{Fields, Value};
pub use encoding::go_escaped;
pub use kinds::TypeSet;
pub use text::quoted as go_quoted;

const MOST_ARGUMENTS: usize = 4;
/// Smaller results cannot add up to much before the time limit.
const LARGE_RESULT: usize = 16 << 10;

pub struct Builtin {
    pub name: &'static str,
    /// The arguments' kinds, and then the result's.
    signature: [TypeSet; MOST_ARGUMENTS + 1],
    arity: usize,
    how: How,
}

#[derive(Clone, Copy)]
enum How {
    Own(fn(&[Value]) -> Answer),
    Regorus,
    Effect(fn(&[Value], &Effects) -> Answer),
    InTests(fn(&[Value]) -> Answer),
    /// With the reason.
    Refused(&'static str),
}

/// Why a call has no value.
enum Stop {
    /// Bad arguments, which OPA does not count as an error.
    Undefined,
    Fatal(String),
}

type Answer<T = Value> = Result<T, Stop>;

trait OrUndefined<T> {
    fn defined(self) -> Answer<T>;
}

impl<T> OrUndefined<T> for Option<T> {
    fn defined(self) -> Answer<T> {
        self.ok_or(Stop::Undefined)
    }
}

impl<T, E> OrUndefined<T> for Result<T, E> {
    fn defined(self) -> Answer<T> {
        self.ok().defined()
    }
}

/// What the calls of one run leave behind.
#[derive(Default)]
pub struct Effects {
    pub prints: RefCell<Vec<String>>,
    now: OnceCell<i64>,
    built_bytes: Cell<usize>,
}

impl Effects {
    /// Gives the next entry the whole budget for large values.
    pub fn reset_memory_budget(&self) {
        self.built_bytes.set(0);
    }

    fn spend(&self, bytes: usize) -> Answer<()> {
        self.built_bytes.set(self.built_bytes.get() + bytes);
        if self.built_bytes.get() <= EVALUATION_BYTES {
            return Ok(());
        }
        Err(Stop::Fatal(format!(
            "the evaluation has built more than the limit of {} MiB",
            EVALUATION_BYTES / MIB
        )))
    }
}

pub fn is_host(name: &str) -> bool {
    name.starts_with("moorline.")
}

pub fn is_function(name: &str) -> bool {
    is_host(name) || name == "print" || find(name).is_some()
}

/// Those that a policy can name.
pub fn all() -> impl Iterator<Item = &'static Builtin> {
    table::TABLE
        .iter()
        .filter(|builtin| !builtin.name.starts_with("internal."))
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> = LazyLock::new(|| {
        table::TABLE
            .iter()
            .map(|builtin| (builtin.name, builtin))
            .collect()
    });
    BY_NAME.get(name).copied()
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Builtin {
    pub fn arity(&self) -> usize {
        self.arity
    }

    pub fn params(&self) -> &[TypeSet] {
        &self.signature[..self.arity]
    }

    pub fn result(&self) -> TypeSet {
        self.signature[self.arity]
    }

    /// The same call has to be made again in each run.
    pub fn varies(&self) -> bool {
        matches!(self.how, How::Effect(_))
    }

    pub fn refusal(&self, in_tests: bool) -> Option<String> {
        match self.how {
            How::Refused(reason) => Some(format!("{} is not available: {reason}", self.name)),
            How::InTests(_) if !in_tests => {
                Some(format!("{} is available only in tests", self.name))
            }
            _ => None,
        }
    }

    pub fn call(&self, args: &[Value], effects: &Effects) -> Result<Value, String> {
        if !args
            .iter()
            .zip(self.params())
            .all(|(arg, wanted)| TypeSet::of(arg).overlaps(*wanted))
        {
            return Ok(Value::Undefined);
        }
        let answer = match self.how {
            How::Own(call) | How::InTests(call) => call(args),
            How::Regorus => borrowed(self.name, args),
            How::Effect(call) => call(args, effects),
            How::Refused(_) => return Err(self.refusal(true).unwrap_or_default()),
        };
        match answer.and_then(|value| self.account(&value, effects).map(|()| value)) {
            Ok(value) => Ok(value),
            Err(Stop::Undefined) => Ok(Value::Undefined),
            Err(Stop::Fatal(reason)) => Err(format!(
                "{}: {reason}",
                self.name.trim_start_matches("internal.")
            )),
        }
    }

    fn account(&self, result: &Value, effects: &Effects) -> Answer<()> {
        let bytes = match result {
            // These hand over a value that was there already.
            _ if self.result() == TypeSet::ANY => 0,
            Value::String(text) => room_for_bytes(text.len()).map(|()| text.len())?,
            _ => room_for_items(size(result)).map(|()| size(result) * size_of::<Value>())?,
        };
        if bytes < LARGE_RESULT {
            Ok(())
        } else {
            effects.spend(bytes)
        }
    }
}

/// Calls regorus's builtin of this name.
fn borrowed(name: &str, args: &[Value]) -> Answer {
    thread_local! {
        /// It wants places to point at in its errors.
        static PLACES: Option<(Span, Vec<Ref<Expr>>)> = Source::from_contents(String::new(), "_".to_owned()).ok().map(|source| {
            let span = Span { source, line: 1, col: 1, start: 0, end: 1 };
            let place = Ref::new(Expr::Null { span: span.clone(), value: Value::Null, eidx: 0 });
            (span, vec![place; MOST_ARGUMENTS])
        });
    }
    PLACES.with(|places| {
        let ((span, places), (call, _)) = places
            .as_ref()
            .zip(BUILTINS.get(name))
            .ok_or_else(|| Stop::Fatal("regorus lacks it".to_owned()))?;
        call(span, &places[..args.len()], args, false).map_err(|error| {
            match error.root_cause().to_string() {
                cause if cause.contains("nesting limit") => {
                    Stop::Fatal("its argument is nested too deeply".to_owned())
                }
                _ => Stop::Undefined,
            }
        })
    })
}

fn size(collection: &Value) -> usize {
    match collection {
        Value::Array(items) => items.len(),
        Value::Set(members) => members.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    }
}

fn too_long() -> String {
    format!("longer than the limit of {} MiB", BUILTIN_BYTES / MIB)
}

fn too_many() -> String {
    format!("larger than the limit of {BUILTIN_ITEMS} items")
}

fn room_for_bytes(bytes: usize) -> Answer<()> {
    if bytes <= BUILTIN_BYTES {
        Ok(())
    } else {
        Err(Stop::Fatal(format!("the result would be {}", too_long())))
    }
}

fn room_for_items(items: usize) -> Answer<()> {
    if items <= BUILTIN_ITEMS {
        Ok(())
    } else {
        Err(Stop::Fatal(format!("the result would be {}", too_many())))
    }
}

/// The time limit is not looked at during a call.
fn time_for_pairs(these: usize, those: usize) -> Answer<()> {
    if these.saturating_mul(those) <= BUILTIN_STEPS {
        return Ok(());
    }
    Err(Stop::Fatal(format!(
        "it would take more than the limit of {BUILTIN_STEPS} steps"
    )))
}

/// Whether a value is small enough to be written out. Parts that are shared can make a small one stand for a vast one.
/// Gives the number of items in it.
pub fn measure(value: &Value) -> Result<usize, String> {
    // A policy may wrap the deepest manifest in something of its own.
    const DEEPEST: usize = 2 * NESTING;
    fn add(value: &Value, depth: usize, totals: &mut (usize, usize)) -> Result<(), String> {
        *totals = (totals.0 + size(value), totals.1 + value.str().len());
        match value {
            _ if totals.0 > BUILTIN_ITEMS => Err(too_many()),
            _ if totals.1 > BUILTIN_BYTES => Err(too_long()),
            _ if depth > DEEPEST => {
                Err(format!("nested deeper than the limit of {DEEPEST} levels"))
            }
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(key, value)| [key, value])
                .try_for_each(|part| add(part, depth + 1, totals)),
            _ => value
                .members()
                .try_for_each(|member| add(member, depth + 1, totals)),
        }
    }
    let mut totals = (0, 0);
    add(value, 0, &mut totals).map(|()| totals.0)
}

fn measured(value: &Value) -> Answer<&Value> {
    items_in(value).map(|_| value)
}

fn items_in(argument: &Value) -> Answer<usize> {
    measure(argument).map_err(|excess| Stop::Fatal(format!("its argument is {excess}")))
}

fn integer(value: &Value) -> Answer<i64> {
    value.as_i64().defined()
}

/// The members of a collection, which all have to be strings.
fn texts(collection: &Value) -> Answer<Vec<&str>> {
    collection
        .members()
        .map(|member| member.text().defined())
        .collect()
}
