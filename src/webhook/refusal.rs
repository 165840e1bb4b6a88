//! Why a request gets no verdict. The API server then applies the registration's `failurePolicy`.

use http::StatusCode;

use super::state::NOT_FILLED;
use crate::model::limits::{BODY_BYTES, BODY_TIME, MIB};

/// The `verdict` label of a client that may not ask.
pub const UNAUTHORIZED: &str = "unauthorized";

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// Under `--client-ca`, the client showed none.
    NoClientCertificate,
    /// The client's certificate has this common name, which `--client-name` does not list.
    UnknownClient(String),
    Malformed(String),
    TooLarge,
    TooSlow,
    /// The queue was full, the request waited too long in it, or too many bodies are held.
    Overloaded,
    NotReady,
    Panicked,
}

impl Refusal {
    /// Its `verdict` label in the metrics.
    pub fn label(&self) -> &'static str {
        match self {
            Self::NoClientCertificate | Self::UnknownClient(_) => UNAUTHORIZED,
            Self::Malformed(_) => "malformed",
            Self::TooLarge => "too_large",
            Self::TooSlow => "too_slow",
            Self::Overloaded => "shed",
            Self::NotReady => "not_ready",
            Self::Panicked => "failed",
        }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::NoClientCertificate | Self::UnknownClient(_) => StatusCode::FORBIDDEN,
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Overloaded => StatusCode::TOO_MANY_REQUESTS,
            Self::NotReady => StatusCode::SERVICE_UNAVAILABLE,
            Self::Panicked => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn cause(&self) -> String {
        match self {
            Self::NoClientCertificate => {
                "Moorline demands a client certificate, and none was shown".into()
            }
            Self::UnknownClient(name) => {
                format!("the client certificate is for {name:?}, which is no --client-name")
            }
            Self::Malformed(cause) => cause.clone(),
            Self::TooLarge => format!(
                "the body is larger than the limit of {} MiB",
                BODY_BYTES / MIB
            ),
            Self::TooSlow => format!("the body did not arrive within {BODY_TIME:?}"),
            Self::Overloaded => "Moorline is overloaded".into(),
            Self::NotReady => NOT_FILLED.into(),
            Self::Panicked => "Moorline failed; see its log".into(),
        }
    }

    /// Whether the same request may well get a verdict a second later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Overloaded | Self::NotReady)
    }
}
