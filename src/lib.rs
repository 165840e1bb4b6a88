//! Moorline: a Kubernetes policy engine that knows where pods can run.

mod config;
mod inventory;
mod manifest;
mod model;
mod placement;
mod rego;
mod yaml;
