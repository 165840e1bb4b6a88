//! One builtin: its signature, and what is checked around each call.

use super::answer::{Answer, Stop};
use super::borrowed::borrowed;
use super::bounds::{room_for_bytes, room_for_items, size};
use super::effects::Effects;
use super::kinds::TypeSet;
use crate::model::{Fields, Value};
use crate::rego::budget;

const MOST_ARGUMENTS: usize = 4;

pub struct Builtin {
    pub name: &'static str,
    /// The arguments' types, and then the result's.
    signature: [TypeSet; MOST_ARGUMENTS + 1],
    arity: usize,
    implementation: Implementation,
}

#[derive(Clone, Copy)]
pub enum Implementation {
    Own(fn(&[Value]) -> Answer),
    Regorus,
    Effect(fn(&[Value], &Effects) -> Answer),
    InTests(fn(&[Value]) -> Answer),
    /// With the reason.
    Refused(&'static str),
}

/// A signature has a word for each argument and one for the result, in the letters of `TypeSet`.
pub const fn row(name: &'static str, words: &str, implementation: Implementation) -> Builtin {
    let mut signature = [TypeSet::NONE; MOST_ARGUMENTS + 1];
    let mut arity = 0;
    let mut index = 0;
    while index < words.len() {
        match words.as_bytes()[index] {
            b' ' => arity += 1,
            letter => signature[arity] = signature[arity].with(letter),
        }
        index += 1;
    }
    Builtin {
        name,
        signature,
        arity,
        implementation,
    }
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

    /// The same call has to be made again in each session.
    pub fn varies(&self) -> bool {
        matches!(self.implementation, Implementation::Effect(_))
    }

    pub fn refusal(&self, in_tests: bool) -> Option<String> {
        let name = self.name;
        match self.implementation {
            Implementation::Refused(reason) => Some(format!("{name} is not available: {reason}")),
            Implementation::InTests(_) if !in_tests => {
                Some(format!("{name} is available only in tests"))
            }
            _ => None,
        }
    }

    pub fn call(&self, args: &[Value], effects: &Effects) -> Result<Value, String> {
        if !self.accepts(args) {
            return Ok(Value::Undefined);
        }
        let answer = match self.implementation {
            Implementation::Own(call) | Implementation::InTests(call) => call(args),
            Implementation::Regorus => borrowed(self.name, args),
            Implementation::Effect(call) => call(args, effects),
            Implementation::Refused(_) => return Err(self.refusal(true).unwrap_or_default()),
        };
        match self.accounted(args, answer) {
            Ok(value) => Ok(value),
            Err(Stop::Undefined) => Ok(Value::Undefined),
            Err(Stop::Exceeded(limit)) => Err(limit.to_string()),
            Err(Stop::Fatal(reason)) => {
                let name = self.name.trim_start_matches("internal.");
                Err(format!("{name}: {reason}"))
            }
        }
    }

    fn accepts(&self, args: &[Value]) -> bool {
        args.iter()
            .zip(self.params())
            .all(|(arg, wanted)| TypeSet::of(arg).overlaps(*wanted))
    }

    /// Counts one pass over the arguments and the result, so that many linear calls add up.
    fn accounted(&self, args: &[Value], answer: Answer) -> Answer {
        let values = args.iter().chain(&answer);
        budget::spend(values.map(|value| size(value) + value.str().len()).sum())?;
        let result = answer?;
        match &result {
            // These hand over a value that was there already.
            _ if self.result() == TypeSet::ANY => budget::reserve(0)?,
            Value::String(text) => room_for_bytes(text.len())?,
            other => room_for_items(size(other))?,
        }
        Ok(result)
    }
}
