//! The JSON report. Fields may be added to version 1, and are never changed or removed.

use std::io::{self, Write};

use serde::Serialize;

use super::forecast::Forecast;
use super::{Report, Skipped, Summary};
use crate::model::{Finding, Problem, Suppressed};

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: &'a [Finding],
    suppressed: &'a [Suppressed],
    skipped: Vec<SkippedEntry<'a>>,
    errors: &'a [Problem],
    notices: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<&'a Forecast>,
    summary: Summary,
}

#[derive(Serialize)]
struct SkippedEntry<'a> {
    #[serde(flatten)]
    what: &'a Skipped,
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<usize>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let entry = |(what, times)| SkippedEntry {
        what,
        objects: matches!(what, Skipped::Rule { .. }).then_some(times),
    };
    let document = Document {
        version: 1,
        findings: &report.findings,
        suppressed: &report.suppressed,
        skipped: report.skipped().map(entry).collect(),
        errors: &report.errors,
        notices: &report.notices,
        forecast: report.forecast.as_ref(),
        summary: report.summary(),
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}
