//! SARIF 2.1.0, with what GitHub code scanning requires on top of the schema.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Report, plain};
use crate::model::text::{one_line, shorten};
use crate::model::{Finding, Problem, Suppressed};
use crate::policy::Rule;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub's limit.
const LONGEST_DESCRIPTION: usize = 1024;
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'static str,
    results: Results<'a>,
}

/// Made one at a time, as they are written.
struct Results<'a> {
    report: &'a Report,
    rule_indexes: BTreeMap<&'a str, usize>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules: BTreeMap<&str, &Rule> = report.rules.iter().map(|rule| (&*rule.id, rule)).collect();
    let findings = report.findings.iter().chain(
        report
            .suppressed
            .iter()
            .map(|suppressed| &suppressed.finding),
    );
    let ids: BTreeSet<&str> = rules
        .keys()
        .copied()
        .chain(findings.map(|finding| &*finding.rule))
        .collect();
    let descriptors: Vec<Value> = ids
        .iter()
        .map(|id| descriptor(id, rules.get(id).copied()))
        .collect();
    let driver = json!({"name": "Moorline", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": descriptors});

    let notes = report
        .notices
        .iter()
        .cloned()
        .chain(report.skipped().map(|(skipped, _)| skipped.to_string()));
    let notes = notes.map(|note| json!({"level": "note", "message": message(&one_line(&note))}));
    let notifications: Vec<Value> = report
        .errors
        .iter()
        .map(notification)
        .chain(notes)
        .collect();
    let run = Run {
        tool: json!({"driver": driver}),
        invocations: [
            json!({"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications}),
        ],
        column_kind: "unicodeCodePoints",
        results: Results {
            report,
            rule_indexes: ids.into_iter().zip(0..).collect(),
        },
    };
    serde_json::to_writer_pretty(
        &mut *out,
        &Log {
            schema: SCHEMA,
            version: "2.1.0",
            runs: [run],
        },
    )?;
    writeln!(out)
}

/// GitHub takes no empty text, and a custom rule may have no metadata.
fn descriptor(id: &str, rule: Option<&Rule>) -> Value {
    let (title, description) = rule.map_or(("", ""), |rule| (&rule.title, &rule.description));
    let title = if title.is_empty() { id } else { title };
    let description = if description.is_empty() {
        title
    } else {
        description
    };
    let text = |text: &str| {
        let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
        json!({"text": shorten(&one_line(&unwrapped), LONGEST_DESCRIPTION)})
    };
    let page = rule.and_then(|rule| rule.page.as_ref());
    let is_error = |rule: &Rule| match rule.forced_severity {
        Some(forced) => forced.name() == "error",
        None => rule.severity.contains("error"),
    };
    json!({
        "id": id,
        "shortDescription": text(title),
        "fullDescription": text(description),
        "help": page.map_or_else(|| text(description), |page| json!({"text": page, "markdown": page})),
        "defaultConfiguration": {"level": if rule.is_some_and(is_error) { "error" } else { "warning" }},
        "properties": {"tags": ["kubernetes"]},
    })
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let open = self
            .report
            .findings
            .iter()
            .map(|finding| self.result(finding, None));
        let suppressed = self
            .report
            .suppressed
            .iter()
            .map(|it| self.result(&it.finding, Some(suppression(it))));
        serializer.collect_seq(open.chain(suppressed))
    }
}

impl Results<'_> {
    fn result(&self, finding: &Finding, suppression: Option<Value>) -> Value {
        let object = json!({"fullyQualifiedName": one_line(&finding.object.to_string()), "kind": "resource"});
        let place = physical_location(&plain::path_of(finding), region(finding));
        json!({
            "ruleId": finding.rule,
            "ruleIndex": self.rule_indexes[&*finding.rule],
            "level": finding.severity,
            "message": message(&plain::in_full(finding)),
            "locations": [{"physicalLocation": place, "logicalLocations": [object]}],
            // GitHub's uploader computes `primaryLocationLineHash`, and warns of every value that is not its own.
            "partialFingerprints": {"moorline/v1": finding.fingerprint},
            "suppressions": suppression.as_slice(),
        })
    }
}

fn suppression(Suppressed { by, reason, .. }: &Suppressed) -> Value {
    let kind = if *by == "annotation" {
        "inSource"
    } else {
        "external"
    };
    json!({"kind": kind, "status": "accepted", "justification": one_line(&format!("{by}: {reason}"))})
}

fn notification(error: &Problem) -> Value {
    let region = error.line.map(|line| json!({"startLine": line.max(1)}));
    let place = |file: &str| json!({"physicalLocation": physical_location(&plain::repository_path(file), region)});
    let place = error.file.as_deref().map(place);
    json!({"level": "error", "message": message(&one_line(&error.cause())), "locations": place.as_slice()})
}

/// From the field to the end of its line.
fn region(finding: &Finding) -> Option<Value> {
    let location = finding.location.as_ref()?;
    let (line, start) = (location.line?.max(1), location.column.unwrap_or(1).max(1));
    let end = finding
        .excerpt
        .as_ref()
        .map_or(0, |excerpt| excerpt.chars().count())
        .max(start)
        + 1;
    Some(json!({"startLine": line, "startColumn": start, "endLine": line, "endColumn": end}))
}

/// Without a region it means the whole file.
fn physical_location(path: &str, region: Option<Value>) -> Value {
    let encoded = utf8_percent_encode(path, ESCAPED_IN_URI).to_string();
    let uri = if Path::new(path).is_absolute() {
        format!("file:///{}", encoded.trim_start_matches('/'))
    } else {
        encoded
    };
    match region {
        Some(region) => json!({"artifactLocation": {"uri": uri}, "region": region}),
        None => json!({"artifactLocation": {"uri": uri}}),
    }
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({"text": text})
}
