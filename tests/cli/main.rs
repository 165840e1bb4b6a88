//! Runs the built binary as a user would. These tests need nothing but Rust.

mod authoring;
mod baseline;
mod check;
mod fix;
mod library;
mod policies;
mod reading;
mod render;
mod support;
