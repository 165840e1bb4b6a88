//! Why a request to the API server failed, and whether to try again.

use std::fmt;
use std::time::Duration;

use crate::model::text::{shorten, some_of};
use crate::model::{Fields, Value};

/// A proxy's error page can be long.
const SHOWN_BYTES: usize = 500;
/// As many as kubectl makes when the server says when to come back.
const RETRIES_WHEN_THROTTLED: u32 = 10;
const RETRIES: u32 = 3;

/// A request that failed.
#[derive(Clone, Debug)]
pub enum Error {
    /// The server answered with an error status.
    Refused(Status),
    /// No answer came, or it broke off.
    Unreachable(String),
    /// Asking again would not help.
    Unusable(String),
    /// A list is whole but for these objects, each named with the cause.
    Unreadable(Vec<String>),
}

/// The parts of Kubernetes' `Status` object that decide what happens next.
#[derive(Clone, Debug)]
pub struct Status {
    pub code: u16,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// With 410, a token that carries on from the same place in a newer state of the list.
    pub continue_token: Option<String>,
}

impl Status {
    /// Reads a `Status` object. The header's `retry_after` takes precedence over the object's.
    pub fn new(code: u16, status: &Value, retry_after: Option<u64>) -> Self {
        let retry_after_in_body = status.at(&["details", "retryAfterSeconds"]).as_u64().ok();
        Self {
            code,
            message: shorten(status.field("message").str().trim(), SHOWN_BYTES).into_owned(),
            retry_after: retry_after.or(retry_after_in_body).map(Duration::from_secs),
            continue_token: continue_token(status.field("metadata")),
        }
    }
}

/// The token in a `ListMeta`, where an empty one means that there is none.
pub fn continue_token(metadata: &Value) -> Option<String> {
    match metadata.field("continue").str() {
        "" => None,
        token => Some(token.to_owned()),
    }
}

impl Error {
    /// The HTTP status, if the server answered with one.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused(status) => Some(status.code),
            _ => None,
        }
    }

    /// How long the server asked its client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused(status) => status.retry_after,
            _ => None,
        }
    }

    /// How often a request that fails in this way is worth sending again.
    pub(super) fn retry_limit(&self) -> u32 {
        match self {
            Self::Refused(status) => match status.code {
                429 => RETRIES_WHEN_THROTTLED,
                500.. if status.retry_after.is_some() => RETRIES_WHEN_THROTTLED,
                500.. => RETRIES,
                _ => 0,
            },
            Self::Unreachable(_) => RETRIES,
            Self::Unusable(_) | Self::Unreadable(_) => 0,
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // The server's own message may repeat the token.
            Self::Refused(Status { code: 401, .. }) => {
                out.write_str("the API server refused the credentials (401)")
            }
            Self::Refused(Status { code, message, .. }) => write!(out, "{message} ({code})"),
            Self::Unreachable(cause) | Self::Unusable(cause) => out.write_str(cause),
            Self::Unreadable(objects) => out.write_str(&some_of(objects, objects.len())),
        }
    }
}

/// An error with each of its causes once. Some libraries repeat the cause in the message.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
