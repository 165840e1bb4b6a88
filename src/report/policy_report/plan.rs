//! From an audit and the reports that a cluster holds to those that it should hold. No I/O.
//!
//! The same audit gives the same reports, whoever wrote the last ones and whenever. So an idle
//! cluster sees no write, and a new leader needs nothing from the old one.

use std::collections::{BTreeMap, BTreeSet};

use super::cap::{self, Content};
use super::doubt::Doubts;
use super::result::{ReportResult, Timestamp};
use crate::model::Problem;
use crate::model::text::{count, some_of};
use crate::report::Report;

/// Reports by their namespace, with `None` for the cluster's.
pub type Contents = BTreeMap<Option<String>, Content>;

type Results = BTreeMap<Option<String>, Vec<ReportResult>>;

/// What came of bringing a cluster's reports up to date.
#[derive(Debug, Default)]
pub struct Publication {
    pub written: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Results that did not fit.
    pub omitted: usize,
    pub errors: Vec<Problem>,
    pub lacks_definitions: bool,
}

/// `scope` is the one namespace that was audited, if not all were. `now` is in seconds.
pub fn plan(report: &Report, scope: Option<&str>, stored: &Contents, now: i64) -> Contents {
    let doubts = Doubts::of(report);
    let mut results = results(report, scope, &doubts);
    for (namespace, content) in stored {
        let found = results.entry(namespace.clone()).or_default();
        carry_over(&content.results, found, &doubts);
    }
    results.retain(|_, found| !found.is_empty());
    limit_reports(&mut results, stored);
    for (namespace, found) in &mut results {
        stamp(found, stored.get(namespace), now);
        cap::sort(found);
    }
    let bytes = cap::allowance(results.values());
    let capped = results.into_iter();
    capped
        .map(|(namespace, found)| (namespace, Content::within(bytes, found)))
        .collect()
}

/// What is about no object in a namespace goes to the report of the whole scope.
fn results(report: &Report, scope: Option<&str>, doubts: &Doubts) -> Results {
    let findings = report.findings.iter().map(ReportResult::of_finding);
    let suppressed = report.suppressed.iter().map(ReportResult::of_suppressed);
    let errors = report.errors.iter().map(ReportResult::of_error);
    let skipped = report
        .skipped()
        .map(|(skipped, _)| ReportResult::of_skipped(skipped));

    let mut results = Results::new();
    for mut result in findings.chain(suppressed).chain(errors).chain(skipped) {
        if result.fingerprint().is_some() {
            doubts.mark(&mut result);
        }
        let object = result.resources.first();
        let own = object.and_then(|object| object.namespace.as_deref());
        let namespace = scope.or(own).map(str::to_owned);
        results.entry(namespace).or_default().push(result);
    }
    results
}

/// Keeps the earlier findings that this audit could neither confirm nor rule out.
fn carry_over(earlier: &[ReportResult], found: &mut Vec<ReportResult>, doubts: &Doubts) {
    let confirmed: BTreeSet<_> = found.iter().map(identity).collect();
    let open = earlier
        .iter()
        .filter(|it| !confirmed.contains(&identity(it)));
    let kept: Vec<_> = open.filter(|it| doubts.may_still_hold(it)).collect();
    found.extend(kept.into_iter().cloned());
}

/// What makes a result the same as an earlier one, even if its wording has changed.
fn identity(result: &ReportResult) -> (&str, &str) {
    let fault = result.fingerprint().unwrap_or(&result.message);
    (&result.policy, fault)
}

/// A result's time is when it was first listed.
fn stamp(found: &mut [ReportResult], stored: Option<&Content>, now: i64) {
    let earlier = stored.iter().flat_map(|content| &content.results);
    let times: BTreeMap<_, _> = earlier.map(|it| (identity(it), it.timestamp)).collect();
    let now = Timestamp {
        seconds: now,
        nanos: 0,
    };
    for result in found {
        let since = times.get(&identity(result)).copied().flatten();
        result.timestamp = since.or(Some(now));
    }
}

/// Namespaces that have a report keep it. The cluster's report counts those that get none.
fn limit_reports(results: &mut Results, stored: &Contents) {
    let mut namespaces: Vec<_> = results.keys().filter(|it| it.is_some()).cloned().collect();
    if namespaces.len() <= cap::REPORTS {
        return;
    }
    namespaces.sort_by_key(|namespace| !stored.contains_key(namespace));
    let left_out = namespaces.split_off(cap::REPORTS);
    let dropped = left_out.iter().filter_map(|it| results.remove(it));
    let omitted = dropped.map(|found| found.len()).sum();
    let why = format!(
        "in {} got no report, since there are {} already: {}",
        count(left_out.len(), "namespace"),
        cap::REPORTS,
        some_of(left_out.iter().flatten(), left_out.len()),
    );
    let overflow = cap::overflow(omitted, &why);
    results.entry(None).or_default().push(overflow);
}
