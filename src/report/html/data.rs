//! The report as the page's script reads it, which `data.js` describes. Every text is ready to
//! show, with its control characters spelled out.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::forecast::outline_data;
use crate::model::kinds::is_cluster_scoped;
use crate::model::{Finding, Identity};
use crate::policy::Rule;
use crate::report::coverage::{Picture, PictureRow, Pool};
use crate::report::plain::{missing_field, printable};
use crate::report::remedy::{Remedy, remedies};
use crate::report::{Report, Style};

#[derive(Serialize)]
pub struct Data {
    /// Some rule ran on some object.
    checked: bool,
    forecast: Option<Value>,
    findings: Vec<FindingData>,
    /// The rules that have findings, by id.
    rules: BTreeMap<String, RuleData>,
    pictures: Vec<Value>,
    errors: Vec<String>,
    notices: Vec<String>,
    skipped: Vec<String>,
}

#[derive(Serialize)]
struct FindingData {
    /// The severity, or `suppressed`.
    level: &'static str,
    rule: String,
    fingerprint: String,
    object: String,
    namespace: Option<String>,
    message: String,
    place: Option<String>,
    field: Option<String>,
    excerpt: Option<String>,
    /// Says that the field is not on the excerpt's line, but belongs under it.
    missing: Option<String>,
    help: Option<String>,
    /// The heading and the YAML of each.
    remedies: Vec<[String; 2]>,
    /// Why the finding is suppressed, if it is.
    suppressed: Option<String>,
}

#[derive(Serialize)]
struct RuleData {
    title: String,
    /// Why the rule matters, in paragraphs.
    explanation: Vec<String>,
}

impl Data {
    pub fn of(report: &Report, style: Style) -> Self {
        let findings = findings(report);
        let skipped = report.skipped();
        Self {
            checked: report.has_checked_something(),
            forecast: report.outline(style).as_ref().map(outline_data),
            rules: broken_rules(&report.rules, &findings),
            findings,
            pictures: report.pictures.iter().map(picture_data).collect(),
            errors: report.errors.iter().map(printable).collect(),
            notices: report.notices.iter().map(printable).collect(),
            skipped: skipped.map(|(skipped, _)| printable(skipped)).collect(),
        }
    }
}

/// The open findings, and then the suppressed ones.
fn findings(report: &Report) -> Vec<FindingData> {
    let mut findings: Vec<_> = report.findings.iter().map(FindingData::of).collect();
    for suppressed in &report.suppressed {
        let note = format!("Suppressed by {}: {}", suppressed.by, suppressed.reason);
        findings.push(FindingData {
            level: "suppressed",
            suppressed: Some(printable(note)),
            ..FindingData::of(&suppressed.finding)
        });
    }
    findings
}

impl FindingData {
    fn of(finding: &Finding) -> Self {
        Self {
            level: finding.severity.name(),
            rule: printable(&finding.rule),
            fingerprint: finding.fingerprint.clone(),
            object: printable(&finding.object),
            namespace: namespace(&finding.object),
            message: printable(&finding.message),
            place: finding.location.as_ref().map(printable),
            field: (!finding.path.0.is_empty()).then(|| printable(&finding.path)),
            excerpt: finding.excerpt.as_deref().map(str::trim).map(printable),
            missing: missing_field(finding),
            help: finding.help.as_ref().map(printable),
            remedies: remedies(finding).iter().map(remedy_data).collect(),
            suppressed: None,
        }
    }
}

/// Where the object lands when it is applied as it stands.
fn namespace(object: &Identity) -> Option<String> {
    let is_namespaced = object.namespace.is_some() || !is_cluster_scoped(&object.kind);
    is_namespaced.then(|| printable(object.namespace_or_default()))
}

fn remedy_data(remedy: &Remedy) -> [String; 2] {
    let lines: Vec<_> = remedy.commented_yaml().lines().map(printable).collect();
    [remedy.heading(), lines.join("\n")]
}

fn broken_rules(rules: &[Rule], findings: &[FindingData]) -> BTreeMap<String, RuleData> {
    let broken: BTreeSet<_> = findings.iter().map(|finding| &finding.rule).collect();
    let mut by_id = BTreeMap::new();
    for rule in rules {
        let id = printable(&rule.id);
        if broken.contains(&id) {
            let title = printable(&rule.title);
            let explanation = explanation(rule);
            by_id.insert(id, RuleData { title, explanation });
        }
    }
    by_id
}

/// The opening of a built-in rule's page, or else the rule's description.
fn explanation(rule: &Rule) -> Vec<String> {
    let Some(opening) = rule.page.as_deref().and_then(what_happens) else {
        let paragraphs = rule.description.split("\n\n").map(unwrapped);
        return paragraphs.filter(|text| !text.is_empty()).collect();
    };
    let more = format!("`moorline rules {}` says more.", rule.id);
    vec![format!("{opening} {more}")]
}

/// The first paragraph under that heading.
fn what_happens(page: &str) -> Option<String> {
    let (_, section) = page.split_once("## What happens")?;
    let lines = section.trim_start().lines();
    let paragraph: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    Some(paragraph.join(" "))
}

fn unwrapped(paragraph: &str) -> String {
    printable(Vec::from_iter(paragraph.split_whitespace()).join(" "))
}

fn picture_data(picture: &Picture) -> Value {
    json!({
        "pools": Vec::from_iter(picture.pools.iter().map(pool_data)),
        "groups": picture.groups,
        "patterns": picture.patterns,
        "rows": Vec::from_iter(picture.rows.iter().map(row_data)),
    })
}

fn pool_data(pool: &Pool) -> Value {
    json!({"name": printable(&pool.name), "nodes": pool.nodes, "declared": pool.declared})
}

fn row_data(row: &PictureRow) -> Value {
    json!({
        "object": printable(&row.object),
        "namespace": namespace(&row.object),
        "source": row.caption.source.as_ref().map(printable),
        "critical": row.caption.critical.as_ref().map(printable),
        "unmodelled": row.caption.unmodelled,
        "daemon": row.daemon,
        "pattern": row.pattern,
    })
}
