//! How a command says that it could not check everything.

use std::fmt;
use std::io::{self, Write};

use crate::model::Problem;
use crate::model::text::one_line;

/// The exit status.
pub const COULD_NOT_CHECK: u8 = 2;

/// Several problems as one error, for commands that have no report to carry them.
#[derive(Debug)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    fn lines(&self) -> Vec<String> {
        self.0.iter().map(Problem::to_string).collect()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.lines().join("; "))
    }
}

impl std::error::Error for Problems {}

/// Writes the error to standard error, and returns the exit status.
pub fn report(error: anyhow::Error) -> u8 {
    let lines = match error.downcast::<Problems>() {
        Ok(problems) => problems.lines(),
        Err(error) => vec![format!("{error:#}")],
    };
    for line in lines {
        // If stderr is gone too, the status is all that is left to say it.
        writeln!(io::stderr(), "error: {}", one_line(&line)).ok();
    }
    COULD_NOT_CHECK
}
