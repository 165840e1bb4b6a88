//! Runs the built binary as a user would. These tests need nothing but Rust.

mod admission;
mod architecture;
mod authoring;
mod baseline;
mod bundles;
mod check;
mod compatibility;
mod conftest;
mod docs;
mod explain;
mod fix;
mod formats;
mod gatekeeper;
mod install;
mod library;
mod pipeline;
mod policies;
mod reading;
mod registry;
mod render;
mod secrets;
mod serve;
pub mod server;
mod support;
mod unenforced;
mod whatif;
mod writing;
