//! Rego with OPA's answers.
//!
//! Policies are parsed (`syntax`), their names are resolved (`resolve`), and they are checked
//! (`checks`) and put in an order that binds each variable before its use (`plan`). What the
//! entries reach is then written (`emit`) in the small part of Rego on which regorus and OPA agree,
//! and regorus evaluates that (`session`). Rule caches, `with` and builtins reach it as extensions.
//! It is not asked about definitions that cannot hold for an input (`index`).
//!
//! An entry is a rule that the caller can evaluate, which OPA calls an entrypoint.

mod ast;
pub mod budget;
mod builtins;
mod cache;
mod capabilities;
mod checks;
mod code;
mod documents;
mod emit;
mod evaluator;
mod host;
mod index;
mod interpreter;
mod lazy;
mod link;
mod metadata;
mod modules;
pub mod names;
mod options;
mod origin;
mod outline;
mod parallel;
mod paths;
mod plan;
mod precompiled;
mod program;
mod reach;
mod reads;
mod requirements;
mod resolve;
mod rules;
mod session;
mod syntax;
mod uses;
mod worker;

pub use budget::limit_joint_memory;
pub use builtins::{Stop, go_duration, go_escaped, go_matches, go_pattern, go_quoted, go_zone};
pub use capabilities::capabilities;
pub use host::{Host, HostFunction, Type};
pub use modules::{Modules, Outline, parse};
pub use options::{BUILT_IN, Link, Source};
pub use outline::{Package, RuleInfo};
pub use parallel::parallel_map;
#[allow(unused_imports, reason = "build.rs calls `precompile`")]
pub use precompiled::{Precompiled, precompile};
pub use program::{FileCoverage, Program};
pub use reach::Reach;
pub use reads::{Read, Root};
pub use rules::Shape;
pub use session::{Evaluation, Session};

#[cfg(test)]
mod tests;
