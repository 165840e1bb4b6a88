//! Markdown for a job summary or a comment on a pull request. It stays within GitHub's limits on
//! size, and counts the items that did not fit.

mod escape;
mod forecast;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::forecast::Outline;
use super::paint::Style;
use super::remedy::remedies;
use super::{Report, Summary, plain, verdict};
use crate::model::text::count;
use crate::model::{Finding, Problem, Severity, Suppressed};
use escape::{code, prose, table_cell, yaml_block};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
/// GitHub drops the whole of a job summary that is over 1 MiB.
const SUMMARY_BYTES: usize = 1_000_000;

/// With `style.verbose`, the page may be as large as a job summary. Otherwise it fits a comment.
pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let max_bytes = if style.verbose {
        SUMMARY_BYTES
    } else {
        COMMENT_BYTES
    };
    let mark = mark(&report.summary());
    let text = format!("## {mark} Moorline\n\n{}\n", verdict::plain(report));
    let mut page = Page { text, max_bytes };

    // One broken rule fails on every object, and that must leave room for the findings.
    let errors = report.errors.iter().map(error_item);
    page.add_list("### Could not check\n\n", errors, max_bytes / 4);
    if let Some(outline) = report.outline(style) {
        page.add_forecast(&outline);
    }
    if report.findings.len() > 1 {
        let head = "| rule | errors | warnings |\n|---|--:|--:|\n";
        page.add_list(head, rule_rows(&report.findings), max_bytes / 8);
    }
    page.add_findings("### Errors\n\n", &report.findings, Severity::Error);
    page.add_findings("### Warnings\n\n", &report.findings, Severity::Warning);

    let notices = report.notices.iter();
    page.add_folded("Notes", notices.map(|it| item(&format!("Note: {it}"))));
    let skipped = report.skipped();
    page.add_folded("Skipped", skipped.map(|(it, _)| item(&it.to_string())));
    page.add_folded("Suppressed", report.suppressed.iter().map(suppressed_item));
    out.write_all(page.text.as_bytes())
}

fn mark(summary: &Summary) -> &'static str {
    if summary.run_errors + summary.errors > 0 {
        "❌"
    } else if summary.warnings > 0 {
        "⚠️"
    } else {
        "✅"
    }
}

/// Markdown that takes no more items once it is full.
struct Page {
    text: String,
    max_bytes: usize,
}

impl Page {
    /// Adds as many items as fit in `max_bytes`, and counts the rest. An empty list adds nothing.
    fn add_list(
        &mut self,
        head: &str,
        items: impl ExactSizeIterator<Item = String>,
        max_bytes: usize,
    ) {
        let total = items.len();
        if total == 0 {
            return;
        }
        self.text.extend(["\n", head]);
        let end = self.max_bytes.min(self.text.len() + max_bytes);
        for (added, item) in items.enumerate() {
            if self.text.len() + item.len() > end {
                let more = count(total - added, "more item");
                self.text += &format!("\n{more} did not fit. The text report has all.\n");
                break;
            }
            self.text += &item;
        }
    }

    fn add_forecast(&mut self, outline: &Outline) {
        self.text += &format!("\n### {}\n", prose(&outline.title));
        for section in &outline.sections {
            let head = forecast::head(section);
            self.add_list(&head, forecast::rows(section), self.max_bytes / 8);
        }
        for remark in &outline.remarks {
            self.text += &format!("\n{}\n", forecast::emphasised(remark));
        }
    }

    fn add_findings(&mut self, head: &str, findings: &[Finding], severity: Severity) {
        let findings = findings.iter();
        let findings: Vec<_> = findings.filter(|it| it.severity == severity).collect();
        self.add_list(head, findings.into_iter().map(finding_item), self.max_bytes);
    }

    /// Adds a list that is closed until the reader opens it.
    fn add_folded(&mut self, title: &str, items: impl ExactSizeIterator<Item = String>) {
        if items.len() == 0 {
            return;
        }
        let head = format!("<details><summary>{title}: {}</summary>\n\n", items.len());
        self.add_list(&head, items, self.max_bytes / 8);
        self.text += "\n</details>\n";
    }
}

/// How many findings one rule has. The fields compare in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Counts {
    errors: usize,
    warnings: usize,
}

/// A table's row for each rule with findings. The rule with the most errors comes first.
fn rule_rows(findings: &[Finding]) -> impl ExactSizeIterator<Item = String> {
    let mut counts_by_rule = BTreeMap::<&str, Counts>::new();
    for finding in findings {
        let counts = counts_by_rule.entry(&finding.rule).or_default();
        match finding.severity {
            Severity::Error => counts.errors += 1,
            Severity::Warning => counts.warnings += 1,
        }
    }
    let mut rules = Vec::from_iter(counts_by_rule);
    rules.sort_by_key(|(_, counts)| Reverse(*counts));
    rules.into_iter().map(|(rule, counts)| {
        let rule = table_cell(&code(rule));
        format!("| {rule} | {} | {} |\n", counts.errors, counts.warnings)
    })
}

fn item(text: &str) -> String {
    format!("- {}\n", prose(text))
}

fn finding_item(finding: &Finding) -> String {
    let mut item = format!("- {}", subject(finding));
    if let Some(field) = plain::field(finding) {
        item += &format!(", at {}", code(&field));
    }
    item += &format!("<br>{}\n", prose(&finding.message_with_help()));
    for remedy in remedies(finding) {
        item += &format!("\n  **{}**\n", prose(remedy.heading().trim_end()));
        if !remedy.steps.is_empty() {
            item += &yaml_block(&remedy.commented_yaml());
        }
    }
    item
}

fn error_item(error: &Problem) -> String {
    let place = match error.location() {
        Some(location) => code(&location.to_string()),
        None => "The run".to_owned(),
    };
    format!("- {place}: {}\n", prose(&error.cause()))
}

fn suppressed_item(suppressed: &Suppressed) -> String {
    let subject = subject(&suppressed.finding);
    let reason = prose(&suppressed.reason);
    format!("- {subject}, by {}: {reason}\n", suppressed.by)
}

/// Names a finding's rule, object and file.
fn subject(finding: &Finding) -> String {
    let object = code(&finding.object.to_string());
    let mut subject = format!("{} on {object}", code(&finding.rule));
    if let Some(location) = &finding.location {
        subject += &format!(" in {}", code(&location.to_string()));
    }
    subject
}
