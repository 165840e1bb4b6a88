//! The report as `page.js` reads it. Every text is ready to show, with its control characters
//! spelled out.

use std::collections::HashMap;

use serde::Serialize;

use super::picture::PictureData;
use crate::model::Finding;
use crate::report::Report;
use crate::report::plain::printable;
use crate::report::remedy::{Remedy, remedies};

#[derive(Serialize)]
pub struct Data {
    findings: Vec<FindingData>,
    pictures: Vec<PictureData>,
    errors: Vec<String>,
    notices: Vec<String>,
    skipped: Vec<String>,
}

#[derive(Serialize)]
struct FindingData {
    /// The severity, or `suppressed`.
    level: &'static str,
    rule: String,
    /// What the rule demands.
    title: Option<String>,
    object: String,
    namespace: Option<String>,
    message: String,
    place: Option<String>,
    field: Option<String>,
    excerpt: Option<String>,
    help: Option<String>,
    /// The heading and the YAML of each.
    remedies: Vec<[String; 2]>,
    /// Why the finding is suppressed, if it is.
    suppressed: Option<String>,
}

impl Data {
    pub fn of(report: &Report) -> Self {
        let skipped = report.skipped();
        Self {
            findings: findings(report),
            pictures: report.pictures.iter().map(PictureData::of).collect(),
            errors: report.errors.iter().map(printable).collect(),
            notices: report.notices.iter().map(printable).collect(),
            skipped: skipped.map(|(skipped, _)| printable(skipped)).collect(),
        }
    }
}

/// The open findings, and then the suppressed ones.
fn findings(report: &Report) -> Vec<FindingData> {
    let rules = report.rules.iter();
    let titles = rules.map(|rule| (&*rule.id, &*rule.title)).collect();
    let mut findings = Vec::new();
    for finding in &report.findings {
        findings.push(FindingData::of(finding, &titles));
    }
    for suppressed in &report.suppressed {
        let note = format!("Suppressed by {}: {}", suppressed.by, suppressed.reason);
        findings.push(FindingData {
            level: "suppressed",
            suppressed: Some(printable(note)),
            ..FindingData::of(&suppressed.finding, &titles)
        });
    }
    findings
}

impl FindingData {
    /// `titles` has the title of each rule by its id.
    fn of(finding: &Finding, titles: &HashMap<&str, &str>) -> Self {
        Self {
            level: finding.severity.name(),
            rule: printable(&finding.rule),
            title: titles.get(&*finding.rule).map(printable),
            object: printable(&finding.object),
            namespace: finding.object.namespace.as_ref().map(printable),
            message: printable(&finding.message),
            place: finding.location.as_ref().map(printable),
            field: (!finding.path.0.is_empty()).then(|| printable(&finding.path)),
            excerpt: finding.excerpt.as_deref().map(str::trim).map(printable),
            help: finding.help.as_ref().map(printable),
            remedies: remedies(finding).iter().map(remedy_data).collect(),
            suppressed: None,
        }
    }
}

fn remedy_data(remedy: &Remedy) -> [String; 2] {
    let lines: Vec<_> = remedy.commented_yaml().lines().map(printable).collect();
    [remedy.heading(), lines.join("\n")]
}
