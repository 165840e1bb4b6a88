//! GitLab's Code Quality report. Each issue has a fingerprint of its own, which stays the same from
//! one commit to the next. What could not be checked is an issue too.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Report;
use super::plain::{self, Occurrences};
use crate::model::text::one_line;
use crate::model::{Finding, Problem, Severity};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let errors = report.errors.iter().map(Issue::of_error);
    let findings = report.findings.iter().map(Issue::of_finding);
    let mut occurrences = Occurrences::default();
    let issues = errors.chain(findings).map(|issue| {
        let occurrence = occurrences.number((issue.identity, issue.path.clone()));
        issue.to_json(occurrence)
    });
    serde_json::Serializer::pretty(&mut *out).collect_seq(issues)?;
    writeln!(out)
}

struct Issue<'a> {
    check_name: &'a str,
    severity: &'static str,
    description: String,
    path: String,
    line: Option<usize>,
    /// What stays the same from one commit to the next.
    identity: &'a str,
}

impl<'a> Issue<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let mut subject = finding.object.to_string();
        if let Some(field) = plain::field(finding) {
            subject += &format!(", at {field}");
        }
        Self {
            check_name: &finding.rule,
            severity: match finding.severity {
                Severity::Error => "major",
                Severity::Warning => "minor",
            },
            description: format!("{subject}: {}", finding.message_with_help()),
            path: plain::path_of(finding),
            line: finding.location.as_ref().and_then(|location| location.line),
            identity: &finding.fingerprint,
        }
    }

    fn of_error(error: &'a Problem) -> Self {
        Self {
            check_name: "could-not-check",
            severity: "blocker",
            description: format!("Could not check: {}", error.cause()),
            path: plain::repository_path(error.file.as_deref().unwrap_or(".")),
            line: error.line,
            identity: &error.message,
        }
    }

    /// GitLab keeps one issue for each fingerprint, whereas variants of an object share ours. So
    /// the path and the issue's `occurrence` in that file go into it too.
    fn to_json(&self, occurrence: usize) -> Value {
        let hash = Sha256::digest(format!("{}\0{}\0{occurrence}", self.identity, self.path));
        json!({
            "check_name": self.check_name,
            "description": one_line(&self.description),
            "severity": self.severity,
            "fingerprint": data_encoding::HEXLOWER.encode(&hash[..16]),
            // The format has no way to mean a whole file.
            "location": {"path": self.path, "lines": {"begin": self.line.unwrap_or(1)}},
        })
    }
}
