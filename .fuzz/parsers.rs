//! One binary for all targets, since each takes minutes to link. `MOORLINE_FUZZ` names the one to run.

#![no_main]

use std::sync::LazyLock;

use moorline::fuzzing;

type Target = fn(&[u8]);

static TARGET: LazyLock<Target> =
    LazyLock::new(|| match std::env::var("MOORLINE_FUZZ").as_deref() {
        Ok("manifest") => fuzzing::manifest,
        Ok("quantity") => fuzzing::quantity,
        Ok("review") => fuzzing::review,
        Ok("rego") => fuzzing::rego,
        Ok("fix") => fuzzing::fix,
        other => panic!("MOORLINE_FUZZ names no target: {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::run(*TARGET, bytes));
