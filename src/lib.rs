//! Moorline: a Kubernetes policy engine that knows where pods can run.

mod audit;
mod author;
mod bundle;
mod cli;
mod cluster;
mod config;
mod engine;
mod fix;
mod gate;
mod inventory;
mod manifest;
mod model;
mod placement;
mod policy;
mod rego;
mod report;
mod yaml;

pub use cli::main;
