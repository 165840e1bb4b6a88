//! PolicyReport and ClusterPolicyReport objects (`wgpolicyk8s.io/v1alpha2`), ready for `kubectl apply`.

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
const BYTES_PER_OBJECT: usize = 200_000;
const LONGEST_TEXT: usize = 4_000;
const VERDICTS: [&str; 5] = ["pass", "fail", "warn", "error", "skip"];

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // The cluster's report is there even when it is empty, so that a clean run has something to apply.
    let mut scopes: BTreeMap<Option<&str>, Vec<Value>> = BTreeMap::from([(None, Vec::new())]);
    let mut add = |namespace, result| scopes.entry(namespace).or_default().push(result);
    for error in &report.errors {
        add(None, of_error(error));
    }
    for finding in &report.findings {
        let verdict = if finding.severity == Severity::Error {
            "fail"
        } else {
            "warn"
        };
        add(namespace_of(finding), of_finding(finding, verdict));
    }
    for Suppressed {
        finding,
        by,
        reason,
    } in &report.suppressed
    {
        let mut result = of_finding(finding, "skip");
        result["properties"]["suppressed"] = text(&format!("{by}: {reason}"));
        add(namespace_of(finding), result);
    }
    for (skipped, _) in report.skipped() {
        if let Skipped::Rule { rule, reason } = skipped {
            add(None, result(rule, "skip", reason));
        }
    }
    for (namespace, results) in scopes {
        for (index, results) in batches(results).into_iter().enumerate() {
            write!(
                out,
                "---\n{}",
                yaml::write::block(&from_json(&object(namespace, index, results)))
            )?;
        }
    }
    Ok(())
}

/// A name that no namespace can have would make the API server refuse the report.
fn namespace_of(finding: &Finding) -> Option<&str> {
    let lands_in_default = finding.location.is_some() && !is_cluster_scoped(&finding.object.kind);
    let namespace = finding
        .object
        .namespace
        .as_deref()
        .or(lands_in_default.then_some("default"))?;
    let is_label = namespace.len() <= 63
        && namespace.trim_matches('-') == namespace
        && namespace
            .chars()
            .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    is_label.then_some(namespace)
}

fn batches(results: Vec<Value>) -> Vec<Vec<Value>> {
    let (mut full, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
    for result in results {
        // Go spells each of these in six bytes.
        let json = result.to_string();
        let size = json.len() + 5 * json.matches(['<', '>', '&']).count();
        if bytes + size > BYTES_PER_OBJECT && !batch.is_empty() {
            full.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        bytes += size;
        batch.push(result);
    }
    full.push(batch);
    full
}

fn object(namespace: Option<&str>, index: usize, results: Vec<Value>) -> Value {
    let name = if index == 0 {
        "moorline".to_owned()
    } else {
        format!("moorline-{}", index + 1)
    };
    let mut metadata =
        json!({"name": name, "labels": {"app.kubernetes.io/managed-by": "moorline"}});
    if let Some(namespace) = namespace {
        metadata["namespace"] = namespace.into();
    }
    let tally = |verdict| {
        (
            verdict,
            results
                .iter()
                .filter(|result| result["result"] == verdict)
                .count(),
        )
    };
    json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2",
        "kind": if namespace.is_some() { "PolicyReport" } else { "ClusterPolicyReport" },
        "metadata": metadata,
        "summary": BTreeMap::from(VERDICTS.map(tally)),
        "results": results,
    })
}

fn text(text: &str) -> Value {
    shorten(&one_line(text), LONGEST_TEXT).into()
}

fn result(policy: &str, verdict: &str, message: &str) -> Value {
    json!({"source": "moorline", "policy": text(policy), "result": verdict, "message": text(message)})
}

fn of_finding(finding: &Finding, verdict: &str) -> Value {
    let mut result = result(&finding.rule, verdict, &finding.message_with_help());
    result["severity"] = if finding.severity == Severity::Error {
        "high"
    } else {
        "medium"
    }
    .into();
    result["resources"] = json!([reference(&finding.object)]);
    result["properties"] = json!({"fingerprint": finding.fingerprint});
    if !finding.path.0.is_empty() {
        result["resources"][0]["fieldPath"] = text(&finding.path.to_string());
    }
    if let Some(location) = &finding.location {
        result["properties"]["file"] = text(&plain::repository_path(&location.file));
        location
            .line
            .iter()
            .for_each(|line| result["properties"]["line"] = line.to_string().into());
    }
    result
}

fn of_error(error: &Problem) -> Value {
    let mut result = result(
        error.rule.as_deref().unwrap_or("could-not-check"),
        "error",
        &error.to_string(),
    );
    if let Some(object) = &error.object {
        result["resources"] = json!([reference(object)]);
    }
    result
}

fn reference(
    Identity {
        api_version,
        kind,
        namespace,
        name,
    }: &Identity,
) -> Value {
    let fields = [
        ("apiVersion", Some(api_version)),
        ("kind", Some(kind)),
        ("namespace", namespace.as_ref()),
        ("name", name.as_ref()),
    ];
    fields
        .into_iter()
        .filter_map(|(key, value)| Some((key, text(value?))))
        .collect()
}
