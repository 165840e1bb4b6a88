//! Runs a program that renders manifests. Its output is held to the size limit of a file, and its
//! failure becomes a message of one line.

use std::io::{self, Seek};
use std::process::{Command, ExitStatus, Stdio};

use super::complaint::redact_complaint;
use super::failure::Failure;
use super::text;
use crate::model::text::shorten;

const LONGEST_ERROR: usize = 2000;

/// What the program printed, or `None` if it is not installed.
pub fn output(command: &mut Command) -> Result<Option<String>, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    run(command, &program).unwrap_or_else(|error| Err(format!("cannot run `{program}`: {error}")))
}

pub fn helm(command: &mut Command) -> Result<String, Failure> {
    let missing =
        "this is a Helm chart, and `helm` is not on the PATH; install it, or pass --no-render";
    output(command)?.ok_or_else(|| Failure::missing(missing))
}

/// The outer error is from the operating system, and the inner one from the program.
fn run(command: &mut Command, program: &str) -> io::Result<Result<Option<String>, String>> {
    // A file, because a second pipe could fill up while the first is being read.
    let mut stderr = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(stderr.try_clone()?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Ok(None)),
        child => child?,
    };
    let stdout = child.stdout.take().map(|pipe| text::from_reader(pipe, 0));
    let status = child.wait()?;
    Ok(match stdout.transpose() {
        Err(cause) => Err(format!("the output of `{program}`: {cause}")),
        Ok(stdout) if status.success() => Ok(stdout.map(|decoded| decoded.text)),
        Ok(_) => {
            stderr.rewind()?;
            let stderr = text::from_reader(stderr, 0).map(|decoded| decoded.text);
            let cause = cause_of_failure(&stderr.unwrap_or_default(), status);
            Err(format!("`{program}` failed: {cause}"))
        }
    })
}

/// Leaves out the warnings before the error, and Helm's advice about a flag that we do not have.
fn cause_of_failure(stderr: &str, status: ExitStatus) -> String {
    let error = stderr
        .split_once("Error: ")
        .map_or(stderr, |(_, after)| after);
    let error = error.split("Use --debug").next().unwrap_or_default();
    let words: Vec<&str> = error.split_whitespace().collect();
    if words.is_empty() {
        return status.to_string();
    }
    shorten(&redact_complaint(words.join(" ")), LONGEST_ERROR).to_string()
}
