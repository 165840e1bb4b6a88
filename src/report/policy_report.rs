//! PolicyReport and ClusterPolicyReport objects (`wgpolicyk8s.io/v1alpha2`). Each has a namespace
//! and a size that `kubectl apply` accepts, so a namespace with many results gets several.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Report, Skipped, plain};
use crate::model::kinds::is_cluster_scoped;
use crate::model::text::{one_line, shorten};
use crate::model::value::from_json;
use crate::model::{Finding, Identity, Problem, Severity, Suppressed};
use crate::yaml;

/// `kubectl apply` keeps a copy of an object in an annotation, which holds 256 KiB.
const MAX_OBJECT_BYTES: usize = 200_000;
const MAX_TEXT_BYTES: usize = 4_000;
/// The values that a result's `result` can have.
const VERDICTS: [&str; 5] = ["pass", "fail", "warn", "error", "skip"];

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (namespace, results) in results_by_namespace(report) {
        for (position, results) in batches(results).into_iter().enumerate() {
            let object = from_json(&report_object(namespace, position, results));
            write!(out, "---\n{}", yaml::write::block(&object))?;
        }
    }
    Ok(())
}

/// The key `None` is the cluster. It is always there, so that a clean run has something to apply.
fn results_by_namespace(report: &Report) -> BTreeMap<Option<&str>, Vec<Value>> {
    let errors = report.errors.iter().map(error_result).collect();
    let mut scopes = BTreeMap::<_, Vec<_>>::from([(None, errors)]);
    for finding in &report.findings {
        let results = scopes.entry(namespace_of(finding)).or_default();
        results.push(finding_result(finding));
    }
    for suppressed in &report.suppressed {
        let results = scopes.entry(namespace_of(&suppressed.finding)).or_default();
        results.push(suppressed_result(suppressed));
    }
    for (skipped, _) in report.skipped() {
        if let Skipped::Rule { rule, reason } = skipped {
            let results = scopes.entry(None).or_default();
            results.push(result(rule, "skip", reason));
        }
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

fn is_dns_label(name: &str) -> bool {
    let mut characters = name.chars();
    name.len() <= 63
        && name.trim_matches('-') == name
        && characters.all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

/// Splits results into batches that each fit one object. There is always at least one batch.
fn batches(results: Vec<Value>) -> Vec<Vec<Value>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for result in results {
        let bytes = size_in_go(&result);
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

/// The size of a value as kubectl writes it. Go's JSON spells each `<`, `>` and `&` in six bytes.
fn size_in_go(value: &Value) -> usize {
    let json = value.to_string();
    json.len() + 5 * json.matches(['<', '>', '&']).count()
}

fn report_object(namespace: Option<&str>, position: usize, results: Vec<Value>) -> Value {
    let name = match position {
        0 => "moorline".to_owned(),
        _ => format!("moorline-{}", position + 1),
    };
    let mut object = json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2",
        "kind": "ClusterPolicyReport",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "moorline"}},
    });
    if let Some(namespace) = namespace {
        object["kind"] = "PolicyReport".into();
        object["metadata"]["namespace"] = namespace.into();
    }
    for verdict in VERDICTS {
        let matching = results.iter().filter(|result| result["result"] == verdict);
        object["summary"][verdict] = matching.count().into();
    }
    object["results"] = results.into();
    object
}

fn result(policy: &str, verdict: &str, message: &str) -> Value {
    json!({
        "source": "moorline",
        "policy": bounded(policy),
        "result": verdict,
        "message": bounded(message),
    })
}

fn finding_result(finding: &Finding) -> Value {
    let verdict = match finding.severity {
        Severity::Error => "fail",
        Severity::Warning => "warn",
    };
    let mut result = result(&finding.rule, verdict, &finding.message_with_help());
    result["severity"] = match finding.severity {
        Severity::Error => "high".into(),
        Severity::Warning => "medium".into(),
    };
    result["resources"] = json!([object_reference(&finding.object)]);
    if !finding.path.0.is_empty() {
        result["resources"][0]["fieldPath"] = bounded(&finding.path.to_string());
    }
    result["properties"] = json!({"fingerprint": finding.fingerprint});
    if let Some(location) = &finding.location {
        result["properties"]["file"] = bounded(&plain::repository_path(&location.file));
        if let Some(line) = location.line {
            result["properties"]["line"] = line.to_string().into();
        }
    }
    result
}

fn suppressed_result(suppressed: &Suppressed) -> Value {
    let reason = format!("{}: {}", suppressed.by, suppressed.reason);
    let mut result = finding_result(&suppressed.finding);
    result["result"] = "skip".into();
    result["properties"]["suppressed"] = bounded(&reason);
    result
}

fn error_result(error: &Problem) -> Value {
    let policy = error.rule.as_deref().unwrap_or("could-not-check");
    let mut result = result(policy, "error", &error.to_string());
    if let Some(object) = &error.object {
        result["resources"] = json!([object_reference(object)]);
    }
    result
}

fn object_reference(object: &Identity) -> Value {
    let mut reference = json!({
        "apiVersion": bounded(&object.api_version),
        "kind": bounded(&object.kind),
    });
    if let Some(namespace) = &object.namespace {
        reference["namespace"] = bounded(namespace);
    }
    if let Some(name) = &object.name {
        reference["name"] = bounded(name);
    }
    reference
}

/// Text on one line, and short enough that one result always fits an object.
fn bounded(text: &str) -> Value {
    shorten(&one_line(text), MAX_TEXT_BYTES).into()
}
