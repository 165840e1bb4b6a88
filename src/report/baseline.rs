//! Findings that a team has accepted for now, so that only new ones fail.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::manifest::read_text;
use crate::model::{FieldPath, Fields, Finding, Problem, Severity, Suppressed};
use crate::yaml::Settings;

const VERSION: u32 = 1;

/// Holds no file, line or message, so that moving or reformatting a manifest leaves the baseline as it is.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// `object` and `rule` are for the reviewer; the fingerprint covers both.
    object: String,
    rule: String,
    severity: Severity,
    fingerprint: String,
}

#[derive(Debug)]
pub struct Baseline {
    file: String,
    entries: BTreeSet<Entry>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let file = path.display().to_string();
        let settings = Settings::single(&file, 0, &read_text(path)?)?;
        let version = FieldPath::of(&["version"]);
        let fault = match settings.value.field("version").spelling() {
            found
                if found == VERSION.to_string() && settings.value.field("summary").is_absent() =>
            {
                return Ok(Self {
                    entries: settings.parse(&FieldPath::of(&["findings"]))?,
                    file,
                });
            }
            found if found.is_empty() || found == VERSION.to_string() => {
                "this is not a baseline; make one with --write-baseline".to_owned()
            }
            found => format!(
                "this baseline is version {found}, and this Moorline reads only version {VERSION}"
            ),
        };
        Err(settings.problem(&version, fault))
    }

    /// Accepts every finding of the report, and saves that.
    pub fn write(path: &Path, report: &Report) -> Result<Self, Problem> {
        let refuse = |cause: &str| {
            Problem::in_file(
                path.display(),
                format!("the baseline was not written: {cause}"),
            )
        };
        if !report.errors.is_empty() {
            return Err(refuse("not everything could be checked"));
        }
        if path.metadata().is_ok_and(|file| file.len() > 0) && Self::read(path).is_err() {
            return Err(refuse(
                "the file exists and is not a baseline; remove it first",
            ));
        }
        let baseline = Self {
            file: path.display().to_string(),
            entries: report.findings.iter().map(entry).collect(),
        };
        let written = baseline
            .text()
            .map_err(Into::into)
            .and_then(|text| std::fs::write(path, text));
        written.map_err(|error| refuse(&error.to_string()))?;
        Ok(baseline)
    }

    /// JSON with one finding a line, so that a diff shows what was accepted and what was mended.
    fn text(&self) -> serde_json::Result<String> {
        let lines = self
            .entries
            .iter()
            .map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)));
        let lines = lines.collect::<serde_json::Result<Vec<_>>>()?.join(",");
        Ok(format!(
            "{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n"
        ))
    }

    /// Suppresses the accepted findings, unless they have become more severe, and notes the stale entries.
    pub fn apply(&self, report: &mut Report) {
        report.notices.extend(self.stale(report));
        let mut accepted: HashMap<&str, Severity> = HashMap::new();
        for Entry {
            fingerprint,
            severity,
            ..
        } in &self.entries
        {
            accepted
                .entry(fingerprint)
                .and_modify(|most| *most = (*most).max(*severity))
                .or_insert(*severity);
        }
        let is_old =
            |finding: &mut Finding| accepted.get(&*finding.fingerprint) >= Some(&finding.severity);
        let suppress = |finding| Suppressed {
            finding,
            by: "baseline",
            reason: format!("accepted in {}", self.file),
        };
        report
            .suppressed
            .extend(report.findings.extract_if(.., is_old).map(suppress));
    }

    fn stale(&self, report: &Report) -> Vec<String> {
        // What was not checked may still be there.
        if !report.errors.is_empty() {
            return Vec::new();
        }
        let seen: HashSet<&str> = report
            .findings
            .iter()
            .map(|finding| &*finding.fingerprint)
            .collect();
        let ran: HashSet<&str> = report.rules.iter().map(|rule| &*rule.id).collect();
        let stale = self
            .entries
            .iter()
            .filter(|entry| ran.contains(&*entry.rule) && !seen.contains(&*entry.fingerprint));
        let notice = |Entry { object, rule, .. }: &Entry| {
            format!(
                "stale entry in {}: {rule} on {object} was not found in this run",
                self.file
            )
        };
        stale.map(notice).collect()
    }
}

fn entry(finding: &Finding) -> Entry {
    Entry {
        object: finding.object.to_string(),
        rule: finding.rule.clone(),
        severity: finding.severity,
        fingerprint: finding.fingerprint.clone(),
    }
}
