//! Why an expression has no value. Only one of the reasons is the API server's own answer.

use std::fmt;

use crate::rego;
use crate::rego::budget::Exceeded;

pub type Answer<T> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub enum Stop {
    /// The API server fails here too.
    Error(String),
    /// The value depends on this, which only the API server knows.
    Unknown(&'static str),
    /// Moorline cannot tell what the API server would answer.
    Refused(String),
    Exceeded(Exceeded),
}

impl Stop {
    /// Whether `&&` and `||` can still give an answer from their other terms.
    pub fn can_be_outweighed(&self) -> bool {
        matches!(self, Self::Error(_) | Self::Unknown(_))
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Exceeded(Exceeded::Time(_)))
    }

    /// From the code that Rego's builtins share with CEL, where bad input is undefined.
    pub(super) fn from_builtin(stop: rego::Stop, bad_input: &str) -> Self {
        match stop {
            rego::Stop::Undefined => error(bad_input),
            rego::Stop::Fatal(reason) => Self::Refused(reason),
            rego::Stop::Exceeded(limit) => Self::Exceeded(limit),
        }
    }
}

pub fn error(message: impl Into<String>) -> Stop {
    Stop::Error(message.into())
}

pub fn no_overload() -> Stop {
    error("no such overload")
}

/// `what` must not quote a value, which may be secret.
pub fn unsupported(what: &str) -> Stop {
    Stop::Refused(format!("Moorline does not evaluate {what}"))
}

impl From<Exceeded> for Stop {
    fn from(limit: Exceeded) -> Self {
        Self::Exceeded(limit)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(message) | Self::Refused(message) => out.write_str(message),
            Self::Unknown(what) => write!(out, "it needs {what}, which only the API server has"),
            Self::Exceeded(limit) => limit.fmt(out),
        }
    }
}
