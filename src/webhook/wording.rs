//! A decision as kubectl shows it.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::decision::{Action, Decision};
use crate::model::text::{count, one_line, shorten};
use crate::model::{Edit, Finding, Problem};
use crate::report::remedy::instructions;

/// Past this total the API server cuts every warning to 256 characters, and drops the later ones.
const WARNINGS_BYTES: usize = 4096;
const SUMMARY_BYTES: usize = 256;
const LINE_BYTES: usize = 1024;
const DENIAL_BYTES: usize = 16 * 1024;

/// A finding or an error as it is shown, and its rule.
type Entry<'a> = (&'a str, String);

pub fn denial(decision: &Decision) -> Option<String> {
    let errors = decision
        .errors
        .iter()
        .filter(|_| decision.errors_deny)
        .map(error_entry);
    let findings = decision
        .findings
        .iter()
        .filter(|(action, _)| *action == Action::Deny)
        .map(|(_, finding)| {
            let mut text = line(&finding.rule, &finding.message_with_help());
            for instruction in instructions(&finding.fix) {
                write!(text, "\n  {}", one_line(&instruction.action)).ok();
                text.extend(
                    instruction
                        .yaml
                        .lines()
                        .map(|yaml| format!("\n    {}", one_line(yaml))),
                );
            }
            (
                finding.rule.as_str(),
                shorten(&text, DENIAL_BYTES / 2).into_owned(),
            )
        });
    // The API server puts its own words first, so each entry starts a line.
    decision.denies().then(|| {
        format!(
            "\n{}",
            within(DENIAL_BYTES, errors.chain(findings).collect()).join("\n")
        )
    })
}

pub fn warnings(decision: &Decision) -> Vec<String> {
    let errors = decision
        .errors
        .iter()
        .filter(|_| !decision.errors_deny)
        .map(error_entry);
    let findings = decision.findings.iter().filter_map(|(action, finding)| {
        let standing = match action {
            Action::Deny => return None,
            Action::WouldDeny => "would be denied: ",
            Action::Existing => "already so before this change: ",
            Action::Warn => "",
        };
        Some((
            finding.rule.as_str(),
            line(
                &finding.rule,
                &format!("{standing}{}", with_remedy(finding)),
            ),
        ))
    });
    within(WARNINGS_BYTES, errors.chain(findings).collect())
}

/// The API server drops a warning that holds a control character.
fn line(rule: &str, text: &str) -> String {
    shorten(
        &one_line(&format!("[{rule}] {}", shorten(text, LINE_BYTES))),
        LINE_BYTES,
    )
    .into_owned()
}

fn error_entry(error: &Problem) -> Entry<'_> {
    let rule = error.rule.as_deref().unwrap_or("moorline");
    let place = error
        .location()
        .map(|location| format!("{location}: "))
        .unwrap_or_default();
    (
        rule,
        line(
            rule,
            &format!("could not be evaluated: {place}{}", error.message),
        ),
    )
}

/// A warning has one line, so the edits stand in only where the rule gives no help.
fn with_remedy(finding: &Finding) -> String {
    if finding.help.is_some() || finding.fix.is_empty() {
        return finding.message_with_help();
    }
    let edits: Vec<String> = finding.fix.iter().map(Edit::to_string).collect();
    format!(
        "{}. To fix it, {}.",
        finding.message.trim_end_matches('.'),
        edits.join(", ")
    )
}

/// The entries that fit whole, and then one that counts the rest and names their rules.
fn within(limit: usize, mut entries: Vec<Entry>) -> Vec<String> {
    if entries.iter().map(|(_, text)| text.len()).sum::<usize>() > limit {
        let mut used = SUMMARY_BYTES;
        let fitting = entries.iter().take_while(|(_, text)| {
            used += text.len();
            used <= limit
        });
        let rest = entries.split_off(fitting.count());
        let rules: Vec<&str> = rest
            .iter()
            .map(|(rule, _)| *rule)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let summary = format!(
            "and {}, which `moorline check` lists: {}",
            count(rest.len(), "more finding"),
            rules.join(", ")
        );
        entries.push(("", shorten(&one_line(&summary), SUMMARY_BYTES).into_owned()));
    }
    entries.into_iter().map(|(_, text)| text).collect()
}
