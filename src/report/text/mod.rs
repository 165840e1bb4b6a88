//! The report for people, laid out like a compiler's: findings, errors, notes and a verdict.
//! Whatever is left out to keep it short is counted, and `--verbose` shows it.

mod diagnostic;
mod forecast;
mod notes;

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;

use super::paint::Style;
use super::{Report, verdict};
use crate::model::text::count;
use crate::model::{Finding, Problem};

/// Findings are laid out on all cores, this many at a time.
const BATCH: usize = 512;
/// One broken rule fails on every object, and a few of those errors say it all.
const ERRORS_SHOWN_PER_RULE: usize = 3;

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    if let Some(outline) = report.outline(style) {
        forecast::write(&outline, style, out)?;
    }
    write_findings(&report.findings, style, out)?;
    write_errors(&report.errors, style, out)?;
    for line in notes::lines(report, style) {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "{}", verdict::styled(report, style))
}

fn write_findings(findings: &[Finding], style: Style, out: &mut dyn Write) -> io::Result<()> {
    for batch in findings.chunks(BATCH) {
        let blocks: Vec<_> = batch
            .par_iter()
            .map(|finding| diagnostic::of_finding(finding, style))
            .collect();
        for block in blocks {
            writeln!(out, "{block}\n")?;
        }
    }
    Ok(())
}

fn write_errors(errors: &[Problem], style: Style, out: &mut dyn Write) -> io::Result<()> {
    let mut failures_by_rule = BTreeMap::<&str, usize>::new();
    for error in errors {
        if let Some(rule) = &error.rule
            && error.object.is_some()
            && !style.verbose
        {
            let failures = failures_by_rule.entry(rule).or_default();
            *failures += 1;
            if *failures > ERRORS_SHOWN_PER_RULE {
                continue;
            }
        }
        writeln!(out, "{}\n", diagnostic::of_error(error, style))?;
    }
    for (rule, failures) in failures_by_rule {
        if failures > ERRORS_SHOWN_PER_RULE {
            let more = count(failures - ERRORS_SHOWN_PER_RULE, "more object");
            let note = format!("rule {rule} failed on {more}; --verbose lists them");
            writeln!(out, "{}\n", notes::labelled(style, "note", &note))?;
        }
    }
    Ok(())
}
