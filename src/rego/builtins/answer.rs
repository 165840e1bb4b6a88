//! What a builtin gives: a value, or the reason why it has none.

use crate::model::{Fields, Value};
use crate::rego::budget::Exceeded;

pub type Answer<T = Value> = Result<T, Stop>;

/// Why a call has no value.
pub enum Stop {
    /// Bad arguments, which OPA does not count as an error.
    Undefined,
    /// The call fails the evaluation. The reason must not quote an argument, which may be secret.
    Fatal(String),
    Exceeded(Exceeded),
}

impl From<Exceeded> for Stop {
    fn from(limit: Exceeded) -> Self {
        Self::Exceeded(limit)
    }
}

pub trait OrUndefined<T> {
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

pub fn fatal(reason: impl Into<String>) -> Stop {
    Stop::Fatal(reason.into())
}

/// The call is undefined unless this holds.
pub fn require(condition: bool) -> Answer<()> {
    condition.then_some(()).defined()
}

/// Whether there is a value. An error stays an error.
pub fn is_defined<T>(answer: Answer<T>) -> Answer {
    match answer {
        Ok(_) => Ok(true.into()),
        Err(Stop::Undefined) => Ok(false.into()),
        Err(stop) => Err(stop),
    }
}

pub fn integer(value: &Value) -> Answer<i64> {
    value.as_i64().defined()
}

/// The members of a collection, which all have to be strings.
pub fn texts(collection: &Value) -> Answer<Vec<&str>> {
    collection
        .members()
        .map(|member| member.text().defined())
        .collect()
}
