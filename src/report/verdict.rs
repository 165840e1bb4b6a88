//! The sentences that sum up a report. A run that could not check everything always says so here,
//! whatever it found.

use annotate_snippets::renderer::AnsiColor;

use super::paint::{Ansi, BAD, BOLD, DOUBTFUL, Style};
use super::{Report, Summary};
use crate::model::text::count;

const PASSED: Ansi = AnsiColor::BrightGreen.on_default().bold();

pub const NOTHING_CHECKED: &str = "Nothing was checked.";

/// The verdict without colour.
pub fn plain(report: &Report) -> String {
    styled(report, Style::default())
}

/// Reads like `Checked 3 objects in 2 files with 20 rules: 1 error, 2 warnings.`
pub fn styled(report: &Report, style: Style) -> String {
    let summary = report.summary();
    if summary.objects == 0 && summary.run_errors > 0 {
        return style.paint(BAD, NOTHING_CHECKED);
    }
    let mut verdict = format!("Checked {}", count(summary.objects, "object"));
    if summary.files > 0 {
        verdict += &format!(" in {}", count(summary.files, "file"));
    }
    let rules = count(summary.rules, "rule");
    verdict += &format!(" with {rules}: {}.", findings(&summary, style));
    if summary.run_errors > 0 {
        let problems = count(summary.run_errors, "problem");
        verdict.push('\n');
        verdict += &style.paint(BAD, &format!("Could not check everything: {problems}."));
    }
    verdict
}

fn findings(summary: &Summary, style: Style) -> String {
    let mut counts = Vec::new();
    if summary.errors > 0 {
        counts.push(style.paint(BAD, &count(summary.errors, "error")));
    }
    if summary.warnings > 0 {
        counts.push(style.paint(DOUBTFUL.bold(), &count(summary.warnings, "warning")));
    }
    if counts.is_empty() {
        let is_complete = summary.run_errors == 0;
        let colour = if is_complete { PASSED } else { BOLD };
        counts.push(style.paint(colour, "no findings"));
    }
    if summary.suppressed > 0 {
        counts.push(format!("{} suppressed", summary.suppressed));
    }
    counts.join(", ")
}
