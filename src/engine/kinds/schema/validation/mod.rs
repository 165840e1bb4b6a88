//! The server's second step: the validation that is written in its code, and that no schema holds.
//!
//! Only what every supported version refuses is checked here, or else would refuse in the pods.
//! Placement fields and amounts of resources are for `invalid-placement`.

mod admission;
mod autoscaling;
mod configuration;
mod container;
mod definition;
mod endpoints;
mod ingress;
mod kinds;
mod metadata;
mod network_policy;
mod pod;
mod probe;
mod rbac;
mod schedule;
mod security;
mod service;
mod storage;
mod variables;
mod volume;
mod workload;

pub use kinds::{validate, validate_custom};
