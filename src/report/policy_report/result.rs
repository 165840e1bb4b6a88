//! One result of a report, and the summary of many. Both APIs have the same fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::text::{one_line, shorten};
use crate::model::{Finding, Identity, Problem, Severity, Suppressed};
use crate::report::{Skipped, plain};

const MAX_TEXT_BYTES: usize = 4_000;
const FINGERPRINT: &str = "fingerprint";
/// The `policy` of a result that belongs to no rule.
pub const COULD_NOT_CHECK: &str = "could-not-check";

/// The weightiest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Error,
    Warn,
    Skip,
    #[default]
    Pass,
}

/// Reading drops the fields that Moorline does not write, so a server's defaults are no change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportResult {
    pub result: Verdict,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ObjectReference>,
    pub policy: String,
    pub message: String,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectReference {
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub api_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_path: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanos: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub pass: usize,
    pub fail: usize,
    pub warn: usize,
    pub error: usize,
    pub skip: usize,
}

impl Summary {
    pub fn of(results: &[ReportResult]) -> Self {
        let mut summary = Self::default();
        for result in results {
            match result.result {
                Verdict::Pass => summary.pass += 1,
                Verdict::Fail => summary.fail += 1,
                Verdict::Warn => summary.warn += 1,
                Verdict::Error => summary.error += 1,
                Verdict::Skip => summary.skip += 1,
            }
        }
        summary
    }
}

impl ReportResult {
    pub fn new(policy: &str, verdict: Verdict, message: &str) -> Self {
        Self {
            source: "moorline".into(),
            policy: bounded(policy),
            result: verdict,
            message: bounded(message),
            ..Self::default()
        }
    }

    pub fn of_finding(finding: &Finding) -> Self {
        let (verdict, severity) = match finding.severity {
            Severity::Error => (Verdict::Fail, "high"),
            Severity::Warning => (Verdict::Warn, "medium"),
        };
        let mut object = ObjectReference::to(&finding.object);
        if !finding.path.0.is_empty() {
            object.field_path = Some(bounded(&finding.path.to_string()));
        }
        let mut result = Self::new(&finding.rule, verdict, &finding.message_with_help());
        result.severity = Some(severity.into());
        result.resources.push(object);
        result.set(FINGERPRINT, &finding.fingerprint);
        if let Some(location) = &finding.location {
            result.set("file", &plain::repository_path(&location.file));
            if let Some(line) = location.line {
                result.set("line", &line.to_string());
            }
        }
        result
    }

    pub fn of_skipped(skipped: &Skipped) -> Self {
        if let Skipped::Rule { rule, reason } = skipped {
            return Self::new(rule, Verdict::Skip, reason);
        }
        let mut result = Self::new(COULD_NOT_CHECK, Verdict::Skip, &skipped.to_string());
        if let Skipped::Object { object, .. } = skipped {
            result.resources.push(ObjectReference::to(object));
        }
        result
    }

    pub fn of_suppressed(suppressed: &Suppressed) -> Self {
        let reason = format!("{}: {}", suppressed.by, suppressed.reason);
        let mut result = Self::of_finding(&suppressed.finding);
        result.result = Verdict::Skip;
        result.set("suppressed", &reason);
        result
    }

    pub fn of_error(error: &Problem) -> Self {
        let policy = error.rule.as_deref().unwrap_or(COULD_NOT_CHECK);
        let mut result = Self::new(policy, Verdict::Error, &error.to_string());
        let object = error.object.as_deref().map(ObjectReference::to);
        result.resources.extend(object);
        result
    }

    pub fn set(&mut self, property: &str, text: &str) {
        self.properties.insert(property.into(), bounded(text));
    }

    /// Only the result of a finding has one.
    pub fn fingerprint(&self) -> Option<&str> {
        self.properties.get(FINGERPRINT).map(String::as_str)
    }

    /// Its size as kubectl and the API server write it. Go's JSON spells each `<`, `>` and `&` in
    /// six bytes.
    pub fn bytes(&self) -> usize {
        let json = serde_json::to_string(self).expect("its keys are strings");
        json.len() + 5 * json.matches(['<', '>', '&']).count()
    }
}

impl ObjectReference {
    pub fn to(object: &Identity) -> Self {
        Self {
            api_version: bounded(&object.api_version),
            kind: bounded(&object.kind),
            namespace: object.namespace.as_deref().map(bounded),
            name: object.name.as_deref().map(bounded),
            field_path: None,
        }
    }

    pub fn group(&self) -> &str {
        let parts = self.api_version.split_once('/');
        parts.map_or("", |(group, _)| group)
    }
}

/// Text on one line, and short enough that one result always fits an object.
pub fn bounded(text: &str) -> String {
    shorten(&one_line(text), MAX_TEXT_BYTES).into_owned()
}
