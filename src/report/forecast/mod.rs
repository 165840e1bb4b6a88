//! What `whatif` foresees beside its findings, and how that is laid out for people.

mod comparison;
mod facts;
mod outline;

pub use facts::{Budget, Domain, Forecast, Lost, PodFate, Replacement, Replicas, WorkloadFate};
pub use outline::{Outline, Section};
