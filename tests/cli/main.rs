//! Runs the built binary as a user would. These tests need nothing but Rust.

mod baseline;
mod check;
mod library;
mod reading;
mod render;
mod support;
