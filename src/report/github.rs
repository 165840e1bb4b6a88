//! Workflow commands, which GitHub Actions turns into annotations on a pull request.

use std::io::{self, Write};

use super::{Report, plain, text};
use crate::model::text::one_line;
use crate::model::{Location, Severity};

/// GitHub drops a step's further annotations of a level without a word.
const SHOWN_PER_LEVEL: usize = 10;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for error in &report.errors {
        let title = "Moorline could not check everything";
        command(
            out,
            "error",
            title,
            error.location().as_ref(),
            &one_line(&error.cause()),
        )?;
    }
    for finding in &report.findings {
        command(
            out,
            finding.severity.name(),
            &finding.rule,
            finding.location.as_ref(),
            &plain::in_full(finding),
        )?;
    }
    let summary = report.summary();
    let levels = [
        (Severity::Error, summary.errors + summary.run_errors),
        (Severity::Warning, summary.warnings),
    ];
    for (severity, total) in levels
        .into_iter()
        .filter(|(_, total)| *total > SHOWN_PER_LEVEL)
    {
        let note = format!(
            "GitHub annotates {SHOWN_PER_LEVEL} of {total} {}s. The log has all.",
            severity.name()
        );
        command(out, "notice", "Moorline", None, &note)?;
    }
    for notice in &report.notices {
        command(out, "notice", "Moorline", None, &one_line(notice))?;
    }
    writeln!(out, "{}", text::verdict(report))
}

fn command(
    out: &mut dyn Write,
    level: &str,
    title: &str,
    at: Option<&Location>,
    message: &str,
) -> io::Result<()> {
    write!(out, "::{level} ")?;
    if let Some(Location { file, line, column }) = at {
        write!(out, "file={},", property(&plain::repository_path(file)))?;
        line.iter()
            .try_for_each(|line| write!(out, "line={line},"))?;
        column
            .iter()
            .try_for_each(|column| write!(out, "col={column},"))?;
    }
    writeln!(out, "title={}::{}", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&one_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
