//! The `moorline` command.

fn main() -> std::process::ExitCode {
    // regorus backtracks by making errors. Under RUST_BACKTRACE=1 each would record the stack, at
    // many times the cost.
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("RUST_LIB_BACKTRACE", "0") };
    moorline::main()
}
