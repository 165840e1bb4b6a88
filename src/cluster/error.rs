//! Why a request to the API server failed, and whether to try again.

use std::fmt;
use std::time::Duration;

use crate::model::text::shorten;
use crate::model::{Fields, Value};

/// A proxy's error page can be long.
const SHOWN_CHARACTERS: usize = 500;

#[derive(Clone, Debug)]
pub enum Error {
    /// The server answered, and said no.
    Refused(Status),
    /// No answer came, or it broke off.
    Unreachable(String),
    /// Asking again would not help.
    Unusable(String),
}

#[derive(Clone, Debug)]
pub struct Status {
    pub code: u16,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// With 410, a token that carries on from the same place in a newer state of the list.
    pub resume: Option<String>,
}

impl Status {
    /// Reads a `Status` object. The header's `retry_after` comes before the object's.
    pub fn new(code: u16, status: &Value, retry_after: Option<u64>) -> Self {
        let in_body = || status.at(&["details", "retryAfterSeconds"]).as_u64().ok();
        Self {
            code,
            message: shorten(status.field("message").str().trim(), SHOWN_CHARACTERS).into_owned(),
            retry_after: retry_after.or_else(in_body).map(Duration::from_secs),
            resume: status
                .at(&["metadata", "continue"])
                .text()
                .filter(|token| !token.is_empty())
                .map(str::to_owned),
        }
    }
}

impl Error {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused(status) => Some(status.code),
            _ => None,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused(status) => status.retry_after,
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(Status { code: 401, .. }) => {
                out.write_str("the API server refused the credentials (401)")
            }
            Self::Refused(Status { code, message, .. }) => write!(out, "{message} ({code})"),
            Self::Unreachable(cause) | Self::Unusable(cause) => out.write_str(cause),
        }
    }
}

/// An error with its causes. Some libraries repeat the cause in the message and some do not.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(error.source(), |cause| cause.source())
        .map(ToString::to_string)
        .fold(error.to_string(), |told, cause| {
            if told.contains(&cause) {
                told
            } else {
                format!("{told}: {cause}")
            }
        })
}
