//! Workflow commands, which GitHub Actions turns into annotations on a pull request. Each is one
//! line, whatever its text holds, so no text can start a command of its own.

use std::io::{self, Write};

use super::{Report, plain, verdict};
use crate::model::Location;
use crate::model::text::one_line;

/// GitHub drops a step's further annotations of a level without a word.
const SHOWN_PER_LEVEL: usize = 10;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for error in &report.errors {
        let annotation = Annotation {
            level: "error",
            title: "Moorline could not check everything",
            location: error.location(),
            message: one_line(&error.cause()).into_owned(),
        };
        annotation.write(out)?;
    }
    for finding in &report.findings {
        let annotation = Annotation {
            level: finding.severity.name(),
            title: &finding.rule,
            location: finding.location.clone(),
            message: plain::in_full(finding),
        };
        annotation.write(out)?;
    }
    let summary = report.summary();
    note_overflow("errors", summary.errors + summary.run_errors, out)?;
    note_overflow("warnings", summary.warnings, out)?;
    for notice in &report.notices {
        Annotation::notice(notice).write(out)?;
    }
    writeln!(out, "{}", verdict::plain(report))
}

fn note_overflow(noun: &str, total: usize, out: &mut dyn Write) -> io::Result<()> {
    if total <= SHOWN_PER_LEVEL {
        return Ok(());
    }
    let note = format!("GitHub annotates {SHOWN_PER_LEVEL} of {total} {noun}. The log has all.");
    Annotation::notice(&note).write(out)
}

struct Annotation<'a> {
    level: &'static str,
    title: &'a str,
    location: Option<Location>,
    /// May hold line feeds, and no other control character.
    message: String,
}

impl Annotation<'_> {
    fn notice(text: &str) -> Self {
        Self {
            level: "notice",
            title: "Moorline",
            location: None,
            message: one_line(text).into_owned(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "::{} ", self.level)?;
        if let Some(Location { file, line, column }) = &self.location {
            let file = escape_property(&plain::repository_path(file));
            write!(out, "file={file},")?;
            if let Some(line) = line {
                write!(out, "line={line},")?;
            }
            if let Some(column) = column {
                write!(out, "col={column},")?;
            }
        }
        let title = escape_property(self.title);
        writeln!(out, "title={title}::{}", escape_data(&self.message))
    }
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(&one_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
