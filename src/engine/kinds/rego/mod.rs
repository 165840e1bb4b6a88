//! Rules that are Rego packages with `deny`, `violation` or `warn`, as conftest runs them. Their
//! input is the bare object. The built-in rules are of this kind.

mod body;
mod evaluate;
mod inventory;
mod load;
mod metadata;
mod mistakes;
mod parts;
pub mod policy;
mod precompiled;
mod probe;

pub use body::RegoRule;
pub use evaluate::Evaluator;
pub use load::{candidates, precompiled_candidates};
pub use mistakes::packages_without_results;
pub use precompiled::parse_with_built_in;
pub use probe::{Probe, Probes, QUERY_PACKAGE};
