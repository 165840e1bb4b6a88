//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Report;
use super::plain::{self, Occurrences};
use crate::model::text::one_line;
use crate::model::{Finding, Problem, Severity};

struct Issue<'a> {
    check: &'a str,
    severity: &'static str,
    description: String,
    path: String,
    line: Option<usize>,
    /// What stays the same from one commit to the next.
    identity: &'a str,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let issues = report
        .errors
        .iter()
        .map(of_error)
        .chain(report.findings.iter().map(of_finding));
    let mut occurrences = Occurrences::new();
    let entries = issues.map(
        |Issue {
             check,
             severity,
             description,
             path,
             line,
             identity,
         }| {
            // GitLab keeps one issue for each fingerprint, and variants of an object share ours.
            let number = occurrences.number((identity, path.clone()));
            let hash = Sha256::digest(format!("{identity}\0{path}\0{number}"));
            json!({
                "check_name": check,
                "description": description,
                "severity": severity,
                "fingerprint": data_encoding::HEXLOWER.encode(&hash[..16]),
                // The format has no way to mean a whole file.
                "location": {"path": path, "lines": {"begin": line.unwrap_or(1)}},
            })
        },
    );
    serde_json::Serializer::pretty(&mut *out).collect_seq(entries)?;
    writeln!(out)
}

fn of_finding(finding: &Finding) -> Issue<'_> {
    let field = plain::field(finding)
        .map(|field| format!(", at {field}"))
        .unwrap_or_default();
    Issue {
        check: &finding.rule,
        severity: if finding.severity == Severity::Error {
            "major"
        } else {
            "minor"
        },
        description: one_line(&format!(
            "{}{field}: {}",
            finding.object,
            finding.message_with_help()
        ))
        .into_owned(),
        path: plain::path_of(finding),
        line: finding.location.as_ref().and_then(|location| location.line),
        identity: &finding.fingerprint,
    }
}

fn of_error(error: &Problem) -> Issue<'_> {
    Issue {
        check: "could-not-check",
        severity: "blocker",
        description: format!("Could not check: {}", one_line(&error.cause())),
        path: error
            .file
            .as_deref()
            .map_or_else(|| ".".to_owned(), plain::repository_path),
        line: error.line,
        identity: &error.message,
    }
}
