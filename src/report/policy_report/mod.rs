//! PolicyReports, and the kinds of openreports.io.
//!
//! As a format they are for `kubectl apply`, so a namespace with many results gets several. `plan`
//! says which reports an audit keeps in a cluster by itself.

mod api;
mod cap;
mod doubt;
mod plan;
mod result;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

pub use api::{ReportApi, ReportKind};
pub use cap::Content;
pub use plan::{Contents, Publication, plan};

use super::Report;
use crate::model::Finding;
use crate::model::kinds::is_cluster_scoped;
use crate::model::names::is_dns_label;
use crate::model::own::{MANAGED_BY, MANAGER};
use crate::model::value::from_json;
use crate::yaml;
use result::{ReportResult, Summary};

/// `kubectl apply` keeps a copy of an object in an annotation, which holds 256 KiB.
const MAX_OBJECT_BYTES: usize = 200_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (namespace, results) in results_by_namespace(report) {
        for (position, results) in batches(results).into_iter().enumerate() {
            let object = from_json(&report_object(namespace, position, &results));
            write!(out, "---\n{}", yaml::write::block(&object))?;
        }
    }
    Ok(())
}

/// The key `None` is the cluster. It is always there, so that a clean run has something to apply.
fn results_by_namespace(report: &Report) -> BTreeMap<Option<&str>, Vec<ReportResult>> {
    let errors = report.errors.iter().map(ReportResult::of_error).collect();
    let mut scopes = BTreeMap::<_, Vec<_>>::from([(None, errors)]);
    for finding in &report.findings {
        let results = scopes.entry(namespace_of(finding)).or_default();
        results.push(ReportResult::of_finding(finding));
    }
    for suppressed in &report.suppressed {
        let results = scopes.entry(namespace_of(&suppressed.finding)).or_default();
        results.push(ReportResult::of_suppressed(suppressed));
    }
    for (skipped, _) in report.skipped() {
        let results = scopes.entry(None).or_default();
        results.push(ReportResult::of_skipped(skipped));
    }
    scopes
}

/// The namespace whose report gets a finding. A name that no namespace can have would make the API
/// server refuse the report, so such a finding goes to the cluster's.
fn namespace_of(finding: &Finding) -> Option<&str> {
    if let Some(namespace) = finding.object.namespace.as_deref() {
        return is_dns_label(namespace).then_some(namespace);
    }
    let is_from_file = finding.location.is_some();
    (is_from_file && !is_cluster_scoped(&finding.object.kind)).then_some("default")
}

/// Splits results into batches that each fit one object. There is always at least one batch.
fn batches(results: Vec<ReportResult>) -> Vec<Vec<ReportResult>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for result in results {
        let bytes = result.bytes();
        if batch_bytes + bytes > MAX_OBJECT_BYTES && !batch.is_empty() {
            batches.push(std::mem::take(&mut batch));
            batch_bytes = 0;
        }
        batch_bytes += bytes;
        batch.push(result);
    }
    batches.push(batch);
    batches
}

fn report_object(namespace: Option<&str>, position: usize, results: &[ReportResult]) -> Value {
    let name = match position {
        0 => "moorline".to_owned(),
        _ => format!("moorline-{}", position + 1),
    };
    let api = ReportApi::WgPolicy;
    let mut object = json!({
        "apiVersion": api.api_version(),
        "kind": api.kind(namespace.is_some()).kind,
        "metadata": {"name": name, "labels": {MANAGED_BY: MANAGER}},
        "summary": Summary::of(results),
        "results": results,
    });
    if let Some(namespace) = namespace {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

#[cfg(test)]
mod tests;
