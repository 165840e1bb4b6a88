//! The lines between the findings and the verdict: what was skipped or suppressed, and notices.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::NO_SCHEMA;
use crate::model::Suppressed;
use crate::model::text::{count, one_line, some_of};
use crate::report::paint::{BOLD, Style};
use crate::report::{Report, mutations};

const NOTICES_SHOWN: usize = 10;

pub fn lines(report: &Report, style: Style) -> Vec<String> {
    let mut lines = mutated(report, style);
    lines.extend(skipped(report, style));
    if style.verbose {
        for finding in &report.suppressed {
            lines.push(labelled(style, "suppressed", &suppression(finding)));
        }
    }
    let (shown, rest) = style.split_shown(&report.notices, NOTICES_SHOWN);
    for notice in shown {
        lines.push(labelled(style, "note", notice));
    }
    if !rest.is_empty() {
        lines.push(labelled(style, "note", &and_more(rest.len())));
    }
    if let Some(id) = first_broken_rule_with_a_page(report) {
        let hint = format!("to read why a rule matters, run `moorline rules {id}`");
        lines.push(labelled(style, "help", &hint));
    }
    lines
}

/// A line such as `note: TEXT`.
pub fn labelled(style: Style, label: &str, text: &str) -> String {
    format!("{}: {}", style.paint(BOLD, label), one_line(text))
}

/// Counts the items that a list leaves out.
pub fn and_more(left_out: usize) -> String {
    format!("and {left_out} more; --verbose lists them")
}

fn mutated(report: &Report, style: Style) -> Vec<String> {
    let (shown, rest) = style.split_shown(&report.mutations, NOTICES_SHOWN);
    let mut lines: Vec<String> = shown.iter().map(mutations::sentence).collect();
    if !rest.is_empty() {
        lines.push(and_more(rest.len()));
    }
    let lines = lines.iter();
    lines.map(|line| labelled(style, "mutated", line)).collect()
}

/// One line for each reason. When verbose, a line for each name follows it.
fn skipped(report: &Report, style: Style) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    let mut without_schema = Vec::new();
    for (skipped, _) in report.skipped() {
        // A repository may use dozens of kinds, which would bury the other lines.
        if let Some(kind) = skipped.reason().strip_prefix(NO_SCHEMA)
            && !style.verbose
        {
            without_schema.push(kind.trim());
            continue;
        }
        let names = groups.entry((skipped.noun(), skipped.reason()));
        names.or_default().push(if style.verbose {
            skipped.full_name()
        } else {
            skipped.name()
        });
    }
    let label = style.paint(BOLD, "skipped");
    let mut lines = Vec::new();
    for ((noun, reason), names) in groups {
        let heading = format!("{label} {}", count(names.len(), noun));
        let reason = one_line(reason);
        if style.verbose {
            lines.push(format!("{heading}: {reason}"));
            lines.extend(names.iter().map(|name| format!("  {}", one_line(name))));
        } else {
            let names = some_of(&names, names.len());
            lines.push(format!("{heading} ({}): {reason}", one_line(&names)));
        }
    }
    if !without_schema.is_empty() {
        let kinds = some_of(&without_schema, without_schema.len());
        let kinds = one_line(&kinds);
        lines.push(format!(
            "{label} 1 rule (invalid-object): {NO_SCHEMA} {kinds}"
        ));
    }
    lines
}

fn suppression(suppressed: &Suppressed) -> String {
    let finding = &suppressed.finding;
    let mut text = format!("{} on {}", finding.rule, finding.object);
    if let Some(location) = &finding.location {
        text += &format!(" at {location}");
    }
    format!("{text}, by {}: {}", suppressed.by, suppressed.reason)
}

fn first_broken_rule_with_a_page(report: &Report) -> Option<&str> {
    let findings = report.findings.iter();
    let broken: BTreeSet<_> = findings.map(|finding| finding.rule.as_str()).collect();
    report
        .rules
        .iter()
        .filter(|rule| rule.page.is_some())
        .map(|rule| rule.id.as_str())
        .filter(|id| broken.contains(id))
        .min()
}
