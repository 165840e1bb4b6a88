//! Tests against real programs, which must be on the PATH.

mod render;
#[path = "../cli/support.rs"]
mod support;
