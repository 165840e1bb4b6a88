#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| moorline::fuzzing::run(moorline::fuzzing::manifest, bytes));
