//! One binary for all targets, since each takes minutes to link. `MOORLINE_FUZZ` names the target.

#![no_main]

use std::sync::LazyLock;

use moorline::fuzzing::{Target, target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("MOORLINE_FUZZ").unwrap_or_default();
    target(&name).unwrap_or_else(|| panic!("MOORLINE_FUZZ names no target: {name:?}"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
