//! Runs programs for their time and memory, and prints figures against their marks.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

#[derive(Default)]
pub struct Marks {
    pub missed: usize,
}

impl Marks {
    pub fn at_least(&mut self, what: &str, figure: f64, mark: f64) {
        self.note(
            figure >= mark,
            &format!("{what}: {figure:.2} (at least {mark})"),
        );
    }

    pub fn at_most(&mut self, what: &str, figure: f64, mark: f64) {
        self.note(
            figure <= mark,
            &format!("{what}: {figure:.2} (at most {mark})"),
        );
    }

    fn note(&mut self, holds: bool, line: &str) {
        self.missed += usize::from(!holds);
        println!("  {} {line}", if holds { "ok    " } else { "MISSED" });
    }
}

/// The binary that is measured. It can find no cluster but one that it is given.
pub fn moorline() -> Command {
    let mut command = Command::new(
        std::env::var_os("MOORLINE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_moorline").into()),
    );
    command
        .env_clear()
        .env("HOME", env!("CARGO_TARGET_TMPDIR"))
        .current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

/// A size in MiB from the process's status: `VmHWM` is its peak and `VmRSS` its present size.
/// `None` once it has ended.
pub fn memory(process: u32, key: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(key))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

pub struct Observed<Report = Value> {
    pub status: i32,
    pub report: Report,
    pub peak_mib: f64,
    pub seconds: f64,
}

/// One run that must check everything.
pub fn observe(command: &mut Command) -> Observed {
    let observed = watch(command);
    assert!(
        observed.status < 2,
        "{command:?} ends with {}",
        observed.status
    );
    observed
}

/// One run for its JSON and its memory.
pub fn watch(command: &mut Command) -> Observed {
    let run = watch_text(command);
    Observed {
        status: run.status,
        report: serde_json::from_str(&run.report).unwrap(),
        peak_mib: run.peak_mib,
        seconds: run.seconds,
    }
}

/// One run for its text and its memory. The peak is polled, since the kernel's figure at exit
/// would include the memory of this process.
pub fn watch_text(command: &mut Command) -> Observed<String> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let began = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(File::create(&output).unwrap())
        .spawn()
        .unwrap();
    let mut peak_mib = 0.0;
    let status = loop {
        peak_mib = memory(child.id(), "VmHWM").unwrap_or(peak_mib);
        match child.try_wait().unwrap() {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    };
    let seconds = began.elapsed().as_secs_f64();
    let status = status
        .code()
        .unwrap_or_else(|| panic!("{command:?} ends with {status}"));
    Observed {
        status,
        report: fs::read_to_string(output).unwrap(),
        peak_mib,
        seconds,
    }
}

/// The median seconds of each command. They take turns, so that a busy moment falls on all.
pub fn medians<const N: usize>(mut commands: [&mut Command; N], runs: usize) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..runs {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let began = Instant::now();
            let status = command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap();
            times.push(began.elapsed());
            assert!(
                matches!(status.code(), Some(0 | 1)),
                "{command:?} ends with {status}"
            );
        }
    }
    times.map(|mut times| {
        times.sort();
        times[runs / 2].as_secs_f64()
    })
}
