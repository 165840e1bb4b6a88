//! `whatif`: what a change to nodes, a drain or some manifests would do.
//!
//! The forecast is arithmetic, done here and in `placement`. Rules then decide which of its parts
//! are findings. For a change to nodes, they include those that admission would give.

mod apply;
mod change;
mod cluster;
mod drain;
mod findings;
mod leaving;
mod nodes;
mod replacements;
mod stand_in;
mod workloads;

pub use apply::{Manifests, foresee_apply};
pub use change::{Change, DrainFlags, Verb};
pub use findings::needs;
pub use nodes::foresee;

#[cfg(test)]
mod tests;
