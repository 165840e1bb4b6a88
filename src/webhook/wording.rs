//! A decision as kubectl shows it.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::decision::{Action, Decision};
use crate::model::text::{count, one_line, shorten};
use crate::model::{Edit, Finding, Identity, Problem, Value};
use crate::report::remedy::instructions;

/// Past this total the API server cuts every warning to 256 characters, and drops the later ones.
const WARNINGS_BYTES: usize = 4096;
const SUMMARY_BYTES: usize = 256;
const LINE_BYTES: usize = 1024;
const DENIAL_BYTES: usize = 16 * 1024;

/// A finding or an error as it is shown.
struct Item<'a> {
    rule: &'a str,
    text: String,
}

/// The first line follows the API server's own words, and says what is denied.
pub fn denial(object: &Value, decision: &Decision) -> Option<String> {
    if !decision.denies() {
        return None;
    }
    let errors = decision.errors.iter().filter(|_| decision.errors_deny);
    let denying = decision
        .findings
        .iter()
        .filter(|(action, _)| *action == Action::Deny);
    let findings: Vec<&Finding> = denying.map(|(_, finding)| finding).collect();
    let items = errors
        .map(error_item)
        .chain(findings.iter().copied().map(denial_item));
    let lines = within(DENIAL_BYTES, items.collect()).join("\n");
    Some(format!("{}:\n{lines}", headline(object, &findings)))
}

pub fn warnings(decision: &Decision) -> Vec<String> {
    let errors = decision.errors_that_warn();
    let findings = decision
        .findings
        .iter()
        .filter_map(|(action, finding)| warning_item(*action, finding));
    within(
        WARNINGS_BYTES,
        errors.map(error_item).chain(findings).collect(),
    )
}

fn headline(object: &Value, findings: &[&Finding]) -> String {
    let identity = Identity::of(object).to_string();
    let identity = one_line(&shorten(&identity, LINE_BYTES)).into_owned();
    let rules: BTreeSet<&str> = findings
        .iter()
        .map(|finding| finding.rule.as_str())
        .collect();
    match rules.len() {
        0 => format!("{identity} could not be judged"),
        broken => format!("{identity} breaks {}", count(broken, "rule")),
    }
}

fn denial_item(finding: &Finding) -> Item<'_> {
    let mut text = line(&finding.rule, &finding.message_with_help());
    for instruction in instructions(&finding.fix) {
        write!(text, "\n  {}", one_line(&instruction.action)).ok();
        for yaml in instruction.yaml.lines() {
            write!(text, "\n    {}", one_line(yaml)).ok();
        }
    }
    Item {
        rule: &finding.rule,
        text: shorten(&text, DENIAL_BYTES / 2).into_owned(),
    }
}

fn warning_item(action: Action, finding: &Finding) -> Option<Item<'_>> {
    let standing = match action {
        Action::Deny | Action::DryRun => return None,
        Action::WouldDeny => "would be denied: ",
        Action::AlreadySo => "already so before this change: ",
        Action::Warn => "",
    };
    Some(Item {
        rule: &finding.rule,
        text: line(
            &finding.rule,
            &format!("{standing}{}", with_remedy(finding)),
        ),
    })
}

fn line(rule: &str, text: &str) -> String {
    line_within(LINE_BYTES, rule, text)
}

/// The API server drops a warning that holds a control character.
pub fn line_within(limit: usize, rule: &str, text: &str) -> String {
    let line = format!("[{rule}] {}", shorten(text, limit));
    shorten(&one_line(&line), limit).into_owned()
}

fn error_item(error: &Problem) -> Item<'_> {
    let rule = error.rule.as_deref().unwrap_or("moorline");
    let place = error.location().map(|location| format!("{location}: "));
    let cause = format!("{}{}", place.unwrap_or_default(), error.message);
    Item {
        rule,
        text: line(rule, &format!("could not be evaluated: {cause}")),
    }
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

/// The items that fit whole, and then a line that counts the rest and names their rules.
fn within(limit: usize, mut items: Vec<Item>) -> Vec<String> {
    let mut summary = None;
    if items.iter().map(|item| item.text.len()).sum::<usize>() > limit {
        let mut used = SUMMARY_BYTES;
        let fitting = items.iter().take_while(|item| {
            used += item.text.len();
            used <= limit
        });
        summary = Some(summarise(&items.split_off(fitting.count())));
    }
    items
        .into_iter()
        .map(|item| item.text)
        .chain(summary)
        .collect()
}

fn summarise(rest: &[Item]) -> String {
    let rules: BTreeSet<&str> = rest.iter().map(|item| item.rule).collect();
    let rules = Vec::from_iter(rules).join(", ");
    let more = count(rest.len(), "more finding");
    let summary = format!("and {more}, which `moorline check` lists: {rules}");
    shorten(&one_line(&summary), SUMMARY_BYTES).into_owned()
}
