//! Bounds what reports take of etcd, whatever the rules find. What does not fit is counted.

use serde::{Deserialize, Serialize};

use super::result::{ReportResult, Summary, Verdict};
use crate::model::limits::MIB;
use crate::model::text::count;

/// How many namespaces get a report. The cluster's own report is not counted.
pub const REPORTS: usize = 2_000;
pub const REPORT_RESULTS: usize = 1_000;
/// etcd refuses an object of 1.5 MiB.
pub const REPORT_BYTES: usize = MIB;
pub const TOTAL_BYTES: usize = 16 * MIB;

/// The `policy` of the result that counts those which did not fit.
const NOT_LISTED: &str = "not-listed";
const OMITTED: &str = "omitted";
/// Kept free in each report for that result, the summary and the metadata.
const RESERVED_BYTES: usize = 2_000;

/// The fields of a report that Moorline fills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    /// It also counts the results that are not listed.
    pub summary: Summary,
    pub results: Vec<ReportResult>,
}

impl Content {
    /// Lists the weightiest results, as far as they fit in `bytes`.
    pub(super) fn within(bytes: usize, mut results: Vec<ReportResult>) -> Self {
        let summary = Summary::of(&results);
        let listed = fitting(&sizes(&results), bytes).count();
        if listed < results.len() {
            let omitted = results.split_off(listed.min(REPORT_RESULTS - 1));
            results.push(overflow(omitted.len(), "did not fit in this report"));
        }
        Self { summary, results }
    }

    /// How many results it counts and does not list.
    pub fn omitted(&self) -> usize {
        let notes = self.results.iter();
        let counts = notes.filter_map(|result| result.properties.get(OMITTED)?.parse().ok());
        counts.fold(0, usize::saturating_add)
    }
}

/// The result that stands for `omitted` others.
pub(super) fn overflow(omitted: usize, why: &str) -> ReportResult {
    let results = count(omitted, "more result");
    let message = format!("{results} {why}. `moorline audit` shows all.");
    let mut result = ReportResult::new(NOT_LISTED, Verdict::Skip, &message);
    result.set(OMITTED, &omitted.to_string());
    result
}

/// What could not be checked at all comes first, since it says how far to trust the rest.
pub(super) fn sort(results: &mut [ReportResult]) {
    results.sort_by(|a, b| (is_ordinary(a), a).cmp(&(is_ordinary(b), b)));
}

fn is_ordinary(result: &ReportResult) -> bool {
    let is_about_the_audit = result.result == Verdict::Error && result.resources.is_empty();
    !is_about_the_audit && !result.properties.contains_key(OMITTED)
}

/// The size that each report may have, so that all fit. One namespace cannot crowd out another.
/// It goes down by halves, or each new finding would change every full report.
pub(super) fn allowance<'a>(reports: impl Iterator<Item = &'a Vec<ReportResult>>) -> usize {
    let reports: Vec<Vec<usize>> = reports.map(|results| sizes(results)).collect();
    let mut bytes = REPORT_BYTES;
    while bytes > RESERVED_BYTES && total(&reports, bytes) > TOTAL_BYTES {
        bytes /= 2;
    }
    bytes
}

fn total(reports: &[Vec<usize>], allowance: usize) -> usize {
    let listed = reports.iter().flat_map(|sizes| fitting(sizes, allowance));
    listed.sum::<usize>() + reports.len() * RESERVED_BYTES
}

/// The bytes of each result that a report could list, with its comma.
fn sizes(results: &[ReportResult]) -> Vec<usize> {
    let first = results.iter().take(REPORT_RESULTS);
    first.map(|result| result.bytes() + 1).collect()
}

fn fitting(sizes: &[usize], bytes: usize) -> impl Iterator<Item = usize> {
    let mut used = RESERVED_BYTES;
    sizes.iter().copied().take_while(move |size| {
        used += size;
        used <= bytes
    })
}
