//! Exceptions and the ignore annotation.

use jiff::Timestamp;

use super::rule::Rule;
use crate::config::{Config, Exception};
use crate::model::{FieldPath, Fields, Severity, Suppressed, Value};

const IGNORE_PREFIX: &str = "moorline/ignore.";
const BY_EXCEPTION: &str = "exception";

/// Why a finding does not count.
#[derive(Clone, Debug)]
pub struct Suppression {
    /// See [`Suppressed::by`].
    pub by: &'static str,
    pub reason: String,
}

impl Suppression {
    pub fn new(by: &'static str, reason: &str) -> Self {
        Self {
            by,
            reason: reason.to_owned(),
        }
    }
}

/// What silences a finding of this rule on this object.
pub fn suppression(
    config: &Config,
    rule: &Rule,
    severity: Severity,
    object: &Value,
    now: Timestamp,
) -> Option<Suppression> {
    let exception = config.exceptions.iter().find(|exception| {
        rule.answers_to(&exception.rule)
            && !exception.has_expired(now)
            && exception.objects.include(object)
    });
    if let Some(exception) = exception {
        return Some(Suppression::new(BY_EXCEPTION, &exception.reason));
    }
    let reason = reason_to_ignore(rule, object)?;
    // Whoever can write the object can write the annotation, so it silences an error only if the
    // configuration allows that.
    let may_ignore = severity == Severity::Warning || is_ignorable(config, rule);
    may_ignore.then(|| Suppression::new("annotation", reason))
}

fn reason_to_ignore<'a>(rule: &Rule, object: &'a Value) -> Option<&'a str> {
    let mut annotations = object.at(&["metadata", "annotations"]).entries();
    annotations.find_map(|(key, reason)| {
        let id = key.strip_prefix(IGNORE_PREFIX)?;
        let reason = reason.str();
        (rule.answers_to(id) && !reason.trim().is_empty()).then_some(reason)
    })
}

fn is_ignorable(config: &Config, rule: &Rule) -> bool {
    let mut settings = config.rules.iter();
    settings.any(|(id, setting)| setting.ignorable && rule.answers_to(id))
}

/// Names the exceptions that have expired, and those of running rules that silenced nothing.
pub fn exception_notices(
    config: &Config,
    rules: &[Rule],
    suppressed: &[Suppressed],
    now: Timestamp,
) -> Vec<String> {
    let mut notices = Vec::new();
    for (index, exception) in config.exceptions.iter().enumerate() {
        let is_running = rules.iter().any(|rule| rule.answers_to(&exception.rule));
        let state = match exception.expires {
            Some(date) if exception.has_expired(now) => format!("expired on {date}"),
            _ if is_running && !was_used(exception, suppressed) => "matched no finding".to_owned(),
            _ => continue,
        };
        let Exception { rule, reason, .. } = exception;
        let message = format!("the exception for {rule} {state} ({reason})");
        let path = FieldPath::of(&["exceptions"]).index(index);
        notices.push(config.problem(&path, message).to_string());
    }
    notices
}

fn was_used(exception: &Exception, suppressed: &[Suppressed]) -> bool {
    suppressed.iter().any(|silenced| {
        silenced.by == BY_EXCEPTION
            && silenced.reason == exception.reason
            && silenced.finding.rule.starts_with(&exception.rule)
    })
}
