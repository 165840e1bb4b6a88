//! Findings that a team has accepted for now, so that only new ones fail. A baseline is never
//! written from a run that could not check everything, nor over a file that is not a baseline.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::manifest::{read_text, save};
use crate::model::{FieldPath, Fields, Finding, Problem, Severity, Suppressed, Value, fingerprint};
use crate::yaml::Settings;

const VERSION: u32 = 1;

/// One accepted finding. It holds no file, line or message, so that moving or reformatting a
/// manifest leaves the baseline as it is.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    /// `object` and `rule` are there for the reviewer. The fingerprint covers both.
    object: String,
    rule: String,
    severity: Severity,
    fingerprint: String,
}

impl From<&Finding> for Accepted {
    fn from(finding: &Finding) -> Self {
        Self {
            object: finding.object.to_string(),
            rule: finding.rule.clone(),
            severity: finding.severity,
            fingerprint: finding.fingerprint.clone(),
        }
    }
}

/// The findings that one file accepts.
#[derive(Debug)]
pub struct Baseline {
    file: String,
    accepted: BTreeSet<Accepted>,
}

impl Baseline {
    /// Reads a baseline of the version that this build writes.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let file = path.display().to_string();
        let settings = Settings::single(&file, 0, &read_text(path)?)?;
        if let Err(fault) = check_version(&settings.value) {
            return Err(settings.problem(&FieldPath::of(&["version"]), fault));
        }
        let accepted = settings.parse(&FieldPath::of(&["findings"]))?;
        Ok(Self { file, accepted })
    }

    /// Accepts every finding of the report, and saves that.
    pub fn write(path: &Path, report: &Report) -> Result<Self, Problem> {
        if !report.errors.is_empty() {
            return Err(not_written(path, "not everything could be checked"));
        }
        let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
        if has_content && Self::read(path).is_err() {
            let cause = "the file exists and is not a baseline; remove it first";
            return Err(not_written(path, cause));
        }
        let baseline = Self {
            file: path.display().to_string(),
            accepted: report.findings.iter().map(Accepted::from).collect(),
        };
        match baseline.save(path) {
            Ok(()) => Ok(baseline),
            Err(error) => Err(not_written(path, &error.to_string())),
        }
    }

    /// Writes JSON with one finding to a line, so that a diff shows what was accepted or mended.
    fn save(&self, path: &Path) -> io::Result<()> {
        let mut lines = Vec::new();
        for accepted in &self.accepted {
            lines.push(format!("\n    {}", serde_json::to_string(accepted)?));
        }
        let lines = lines.join(",");
        let text = format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n");
        save(path, |out| out.write_all(text.as_bytes()))
    }

    /// Suppresses the accepted findings, unless they have become more severe. Each entry that the
    /// run no longer finds gets a notice.
    pub fn apply(&self, report: &mut Report) {
        report.notices.extend(self.stale_notices(report));
        let severities = self.highest_severities();
        let old_findings = report.findings.extract_if(.., |finding| {
            let mut accepted = fingerprints(finding).filter_map(|own| severities.get(own.as_str()));
            accepted.any(|accepted| *accepted >= finding.severity)
        });
        for finding in old_findings {
            report.suppressed.push(Suppressed {
                finding,
                by: "baseline",
                reason: format!("accepted in {}", self.file),
            });
        }
    }

    /// The highest severity that is accepted for each fingerprint.
    fn highest_severities(&self) -> HashMap<&str, Severity> {
        let mut severities = HashMap::new();
        for accepted in &self.accepted {
            let entry = severities.entry(accepted.fingerprint.as_str());
            let highest = entry.or_insert(accepted.severity);
            *highest = accepted.severity.max(*highest);
        }
        severities
    }

    fn stale_notices(&self, report: &Report) -> Vec<String> {
        // A finding may still be there in what could not be checked.
        if !report.errors.is_empty() {
            return Vec::new();
        }
        let found: HashSet<_> = report.findings.iter().flat_map(fingerprints).collect();
        let in_force: HashSet<_> = report.rules.iter().map(|rule| &rule.id).collect();
        let mut notices = Vec::new();
        for accepted in &self.accepted {
            let Accepted { object, rule, .. } = accepted;
            if in_force.contains(rule) && !found.contains(&accepted.fingerprint) {
                notices.push(format!(
                    "stale entry in {}: {rule} on {object} was not found in this run",
                    self.file
                ));
            }
        }
        notices
    }
}

/// Baselines of version 1 may hold one fingerprint for all of a rule's findings on a large Secret.
fn fingerprints(finding: &Finding) -> impl Iterator<Item = String> {
    const LARGE_SECRET: &str = "[redacted]: the text may quote a large Secret";
    let Finding { rule, object, .. } = finding;
    let shared = (object.kind == "Secret").then(|| fingerprint(rule, object, LARGE_SECRET));
    [finding.fingerprint.clone()].into_iter().chain(shared)
}

fn check_version(document: &Value) -> Result<(), String> {
    let version = document.field("version").spelling();
    let is_current = version == VERSION.to_string();
    // The JSON report has the same `version`, and `findings` too.
    let is_report = !document.field("summary").is_absent();
    if version.is_empty() || (is_current && is_report) {
        return Err("this is not a baseline; make one with --write-baseline".to_owned());
    }
    if !is_current {
        return Err(format!(
            "this baseline is version {version}, and this Moorline reads only version {VERSION}"
        ));
    }
    Ok(())
}

fn not_written(path: &Path, cause: &str) -> Problem {
    let message = format!("the baseline was not written: {cause}");
    Problem::in_file(path.display(), message)
}
