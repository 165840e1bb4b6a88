//! What a run found, and the formats that it is written in.

pub mod baseline;
pub mod coverage;
pub mod forecast;
mod github;
mod gitlab;
mod html;
mod json;
mod junit;
mod markdown;
pub mod paint;
pub mod picture;
mod plain;
mod policy_report;
pub mod remedy;
mod sarif;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::Serialize;

use crate::engine::Outcome;
use crate::manifest::SkippedFile;
use crate::model::{Finding, Problem, Severity, Suppressed};
use crate::policy::Rule;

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

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub colour: bool,
    /// List all that was skipped or suppressed, and not only a few.
    pub verbose: bool,
}

impl Format {
    pub fn write(self, report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => text::write(report, style, out),
            Self::Json => json::write(report, out),
            Self::Sarif => sarif::write(report, out),
            Self::Github => github::write(report, out),
            Self::Gitlab => gitlab::write(report, out),
            Self::Junit => junit::write(report, out),
            Self::Markdown => markdown::write(report, style, out),
            Self::Html => html::write(report, out),
            Self::PolicyReport => policy_report::write(report, out),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Suppressed>,
    /// Each with how many times it was skipped: for a rule, that is on how many objects.
    skipped: BTreeMap<Skipped, usize>,
    pub errors: Vec<Problem>,
    /// Worth knowing, but no cause to fail: an expired exception, a stale baseline entry.
    pub notices: Vec<String>,
    pub objects: usize,
    /// How many files held objects; zero for a cluster.
    pub files: usize,
    /// The rules that were in force.
    pub rules: Vec<Rule>,
    /// How many times a rule ran on an object.
    pub evaluations: usize,
    /// Only from `whatif`.
    pub forecast: Option<forecast::Forecast>,
    /// Drawn only for a format that shows them.
    pictures: Vec<picture::Picture>,
}

/// Something that was not judged, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Skipped {
    File {
        reason: String,
        file: String,
        /// Set where only one document of the file was skipped.
        #[serde(skip_serializing_if = "Option::is_none")]
        line: Option<usize>,
    },
    Rule {
        reason: String,
        rule: String,
    },
}

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File {
                reason,
                file,
                line: None,
            } => write!(out, "skipped {file}: {reason}"),
            Self::File {
                reason,
                file,
                line: Some(line),
            } => write!(out, "skipped {file}:{line}: {reason}"),
            Self::Rule { reason, rule } => write!(out, "skipped rule {rule}: {reason}"),
        }
    }
}

impl From<SkippedFile> for Skipped {
    fn from(SkippedFile { file, line, reason }: SkippedFile) -> Self {
        Self::File {
            reason: reason.to_owned(),
            file,
            line,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub objects: usize,
    pub files: usize,
    pub rules: usize,
    /// Findings of each severity.
    pub errors: usize,
    pub warnings: usize,
    pub suppressed: usize,
    pub skipped: usize,
    /// What could not be read, loaded or evaluated.
    pub run_errors: usize,
}

impl Report {
    pub fn new(rules: &[Rule]) -> Self {
        Self {
            rules: rules.to_vec(),
            ..Self::default()
        }
    }

    /// The report of a run that could not start.
    pub fn failed(errors: impl Into<Vec<Problem>>) -> Self {
        Self {
            errors: errors.into(),
            ..Self::default()
        }
    }

    /// Adds what the engine said of one object. What policies printed goes to standard error.
    pub fn absorb(&mut self, outcome: Outcome) {
        self.findings.extend(outcome.findings);
        self.suppressed.extend(outcome.suppressed);
        self.errors.extend(outcome.errors);
        self.evaluations += outcome.rules_run;
        for skipped in outcome.skipped {
            self.skip(Skipped::Rule {
                rule: skipped.rule.to_string(),
                reason: skipped.reason,
            });
        }
        for line in outcome.prints {
            // Debugging output is no reason to fail a run.
            let _ = writeln!(io::stderr(), "{}", crate::model::text::one_line(&line));
        }
    }

    pub fn skip(&mut self, skipped: impl Into<Skipped>) {
        *self.skipped.entry(skipped.into()).or_default() += 1;
    }

    /// Files and then rules, by reason, each with how many times it was skipped.
    pub fn skipped(&self) -> impl Iterator<Item = (&Skipped, usize)> {
        self.skipped
            .iter()
            .map(|(skipped, times)| (skipped, *times))
    }

    /// Puts everything in an order that does not depend on threads or on the order of the arguments.
    pub fn sort(&mut self) {
        self.findings.sort_by(|a, b| a.order().cmp(&b.order()));
        self.suppressed
            .sort_by(|a, b| a.finding.order().cmp(&b.finding.order()));
        self.errors.sort();
        self.errors.dedup();
    }

    pub fn summary(&self) -> Summary {
        let errors = self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .count();
        Summary {
            objects: self.objects,
            files: self.files,
            rules: self.rules.len(),
            errors,
            warnings: self.findings.len() - errors,
            suppressed: self.suppressed.len(),
            skipped: self.skipped.len(),
            run_errors: self.errors.len(),
        }
    }

    /// 2 if anything could not be checked, else 1 if a finding is at least as severe as `fail_on`, else 0.
    pub fn exit_status(&self, fail_on: Option<Severity>) -> u8 {
        let fails = |least| {
            self.findings
                .iter()
                .any(|finding| finding.severity >= least)
        };
        if self.errors.is_empty() {
            fail_on.is_some_and(fails).into()
        } else {
            2
        }
    }
}

#[cfg(test)]
mod tests;
