//! CEL as the API server runs it: the server's answer, or a clear refusal.
//!
//! The `cel` crate parses (`syntax`, the only file that imports it). `checker` refuses what the
//! server would not compile, and `evaluate` runs the rest with Kubernetes' functions (`library`),
//! counting the cost as the server does. `validations` is for the rules of a definition's schema.

mod checker;
mod compare;
mod cost;
mod environment;
mod evaluate;
mod expr;
mod library;
mod literals;
mod schema;
mod stop;
mod syntax;
mod types;
mod unify;
mod validations;
mod value;

pub use cost::{CONDITIONS_COST, VALIDATIONS_COST};
pub use environment::Environment;
pub use evaluate::{Activation, within};
pub use expr::Program;
pub use stop::Stop;
pub use types::Type;
pub use validations::{Validations, Verdict, usable_message};
pub use value::Val;

#[cfg(test)]
mod tests;
