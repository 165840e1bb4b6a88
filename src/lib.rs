//! Moorline: a Kubernetes policy engine that knows where pods can run.

mod bundle;
mod cli;
mod config;
mod engine;
mod inventory;
mod manifest;
mod model;
mod placement;
mod policy;
mod rego;
mod yaml;

pub use cli::main;
