//! The formats that `--output` takes. A new format is a variant here and a module beside this one.

use std::io::{self, Write};

use super::paint::Style;
use super::{Report, github, gitlab, html, json, junit, markdown, policy_report, sarif, text};

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
    Markdown,
    PolicyReport,
    Html,
}

impl Format {
    /// Writes a sorted report. Only the formats for people heed `style`.
    pub fn write(self, report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => text::write(report, style, out),
            Self::Json => json::write(report, out),
            Self::Sarif => sarif::write(report, out),
            Self::Github => github::write(report, out),
            Self::Gitlab => gitlab::write(report, out),
            Self::Junit => junit::write(report, out),
            Self::Markdown => markdown::write(report, style, out),
            Self::Html => html::write(report, style, out),
            Self::PolicyReport => policy_report::write(report, out),
        }
    }

    /// Says what this format has to leave out of a report, where its reader might not notice.
    pub fn omission(self, report: &Report) -> Option<String> {
        match self {
            Self::Sarif => sarif::omission(report),
            _ => None,
        }
    }
}

/// Whether text starts as a baseline that accepts something. Unlike a report, it has a finding to a
/// line.
pub fn is_start_of_baseline(head: &str) -> bool {
    is_start_of_report(head) && head.contains("\"findings\": [\n    {\"object\":")
}

/// Whether text starts as a baseline does, or as our reports in JSON and YAML do. Such a file may
/// be replaced, even though it looks like data or like a manifest.
pub fn is_start_of_report(head: &str) -> bool {
    let starts = [
        "{\n  \"version\": 1,\n  \"findings\": [",
        "{\n  \"version\": 2,\n  \"findings\": [",
        "{\n  \"$schema\": \"https://docs.oasis-open.org/sarif/",
        "[\n  {\n    \"check_name\": ",
    ];
    let is_policy_report = head.starts_with("---\napiVersion: wgpolicyk8s.io/")
        && head.contains("app.kubernetes.io/managed-by: moorline\n");
    is_policy_report || starts.iter().any(|start| head.starts_with(start))
}
