//! The model, one behaviour at a time. `tests/e2e/differential` compares it with a real control
//! plane.

mod admission;
mod answers;
mod changes;
mod daemonsets;
mod fixtures;
mod pools;
mod resources;
mod selectors;
mod taints;
