//! The CEL of a ValidatingAdmissionPolicy, which Gatekeeper's templates can hold too: variables,
//! match conditions, validations and their messages. It is compiled and run as the API server does.

mod compile;
mod inputs;
mod run;

pub use compile::{Dialect, Validator};
pub use inputs::{Inputs, namespace_value};
pub use run::Decisions;
