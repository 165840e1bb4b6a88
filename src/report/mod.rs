//! What a run found, and the formats that it is written in.
//!
//! Every command fills one [`Report`], and every [`Format`] is written from that alone, so the
//! formats agree. In each of them, text that came from a manifest or a policy stays text.

pub mod baseline;
pub mod coverage;
mod distinct;
mod extent;
pub mod forecast;
mod format;
mod gaps;
mod github;
mod gitlab;
mod html;
mod json;
mod junit;
mod markdown;
pub mod mutations;
mod overlays;
pub mod paint;
pub mod picture;
mod plain;
pub mod policy_report;
pub mod remedy;
mod sarif;
mod skipped;
mod text;
mod verdict;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

pub use extent::Extent;
pub use format::{Format, is_start_of_baseline, is_start_of_report};
pub use gaps::Gaps;
pub use paint::Style;
pub use skipped::Skipped;

use crate::config::Config;
use crate::engine::{Outcome, Trace, drop_repeats};
use crate::model::text::one_line;
use crate::model::{Finding, Problem, Severity, Suppressed};
use crate::policy::Rule;
use forecast::{Forecast, Outline};

/// All that one run found, skipped and failed to check.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Suppressed>,
    /// What mutation mended before the rules ran. The `fix` of each is what it did.
    pub mutations: Vec<Finding>,
    /// How often each was skipped. For a rule, that is the number of objects.
    skipped: BTreeMap<Skipped, usize>,
    /// What could not be read, loaded or evaluated.
    pub errors: Vec<Problem>,
    /// What an audit did not see, or that the run could not start.
    pub gaps: Gaps,
    /// Worth knowing, but no cause to fail: an expired exception, a stale baseline entry.
    pub notices: Vec<String>,
    /// How many objects were judged.
    pub objects: usize,
    /// How many files held objects, which is zero for a cluster.
    pub files: usize,
    /// The rules that were in force.
    pub rules: Vec<Rule>,
    /// The file that configured them.
    pub configuration: Option<String>,
    pub extent: Extent,
    /// How many times a rule ran on an object.
    pub evaluations: usize,
    /// Only `whatif` makes one.
    pub forecast: Option<Forecast>,
    /// `whatif --each` makes these in its place.
    pub forecasts: Vec<Forecast>,
    /// What [`Self::sort`] needs to report a fault only once.
    traces: Vec<Trace>,
    /// Drawn only for a format that shows them.
    pictures: Vec<coverage::Picture>,
}

/// The counts of a report.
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
    /// An empty report of a run with these rules. Its extent is that of a cluster.
    pub fn new(rules: &[Rule], config: &Config) -> Self {
        let from_above = config.file().filter(|_| config.is_from_above);
        Self {
            rules: rules.to_vec(),
            configuration: config.file().map(str::to_owned),
            notices: Vec::from_iter(from_above.map(configuration_notice)),
            extent: Extent::of_cluster(config),
            ..Self::default()
        }
    }

    /// The report of a run that could not start.
    pub fn failed(errors: impl Into<Vec<Problem>>) -> Self {
        Self {
            errors: errors.into(),
            gaps: Gaps {
                is_total: true,
                ..Gaps::default()
            },
            ..Self::default()
        }
    }

    /// Adds what the engine said of one object. What policies printed goes to standard error.
    pub fn absorb(&mut self, outcome: Outcome) {
        self.findings.extend(outcome.findings);
        self.suppressed.extend(outcome.suppressed);
        self.mutations.extend(outcome.mutations);
        self.errors.extend(outcome.errors);
        self.evaluations += outcome.rules_run;
        for notice in outcome.notices {
            if !self.notices.contains(&notice) {
                self.notices.push(notice);
            }
        }
        for skipped in outcome.skipped {
            self.skip(Skipped::Rule {
                rule: skipped.rule.to_string(),
                reason: skipped.reason,
            });
        }
        for object in outcome.not_judged {
            self.skip(object);
        }
        self.traces.extend(outcome.traces);
        for line in outcome.prints {
            // Debugging output is no reason to fail a run.
            let _ = writeln!(io::stderr(), "{}", one_line(&line));
        }
    }

    /// Counts a file, an object or a rule as skipped once more.
    pub fn skip(&mut self, skipped: impl Into<Skipped>) {
        *self.skipped.entry(skipped.into()).or_default() += 1;
    }

    /// Files, objects, kinds and then rules, by reason, each with how many times it was skipped.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = (&Skipped, usize)> {
        self.skipped
            .iter()
            .map(|(skipped, times)| (skipped, *times))
    }

    /// Puts everything in an order that depends neither on threads nor on the command line. A
    /// fault that a custom resource shares with what it owns is left only once.
    pub fn sort(&mut self) {
        drop_repeats(&mut self.findings, &std::mem::take(&mut self.traces));
        self.findings.sort_by(|a, b| a.order().cmp(&b.order()));
        self.suppressed
            .sort_by(|a, b| a.finding.order().cmp(&b.finding.order()));
        mutations::sort(&mut self.mutations);
        self.errors.sort();
        self.errors.dedup();
    }

    /// Whether any rule has run on any object, or there is a forecast in place of that.
    fn has_checked_something(&self) -> bool {
        let has_forecast = self.forecast.is_some() || !self.forecasts.is_empty();
        self.evaluations > 0 || !self.findings.is_empty() || has_forecast
    }

    /// What was foreseen, laid out for people.
    fn outline(&self, style: Style) -> Option<Outline> {
        match &self.forecast {
            Some(forecast) => Some(Outline::of(forecast, style)),
            None if self.forecasts.is_empty() => None,
            None => Some(Outline::comparing(&self.forecasts, style)),
        }
    }

    /// Counts what the report holds.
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

    /// 2 if anything could not be checked. Otherwise 1 if a finding is at least as severe as
    /// `fail_on`, and 0 if none is.
    pub fn exit_status(&self, fail_on: Option<Severity>) -> u8 {
        if !self.errors.is_empty() {
            return 2;
        }
        let worst = self.findings.iter().map(|finding| finding.severity).max();
        u8::from(fail_on.is_some() && worst >= fail_on)
    }
}

/// For a configuration that the user neither named nor has in the working directory.
pub fn configuration_notice(file: &str) -> String {
    format!("the configuration is {file}")
}

#[cfg(test)]
mod tests;
