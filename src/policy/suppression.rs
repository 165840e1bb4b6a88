//! Exceptions and the ignore annotation.

use jiff::Timestamp;

use super::Rule;
use crate::config::{Config, Exception};
use crate::model::{FieldPath, Fields, Severity, Suppressed, Value};

const IGNORE: &str = "moorline/ignore.";
const BY_EXCEPTION: &str = "exception";

/// What silences a finding of this rule on this object, and its reason.
pub fn silenced(
    config: &Config,
    rule: &Rule,
    severity: Severity,
    object: &Value,
    now: Timestamp,
) -> Option<(&'static str, String)> {
    let applies = |exception: &&Exception| {
        rule.answers_to(&exception.rule)
            && !exception.has_expired(now)
            && exception.objects.include(object)
    };
    if let Some(exception) = config.exceptions.iter().find(applies) {
        return Some((BY_EXCEPTION, exception.reason.clone()));
    }
    // Whoever can write the object can write the annotation, so errors need the configuration's leave.
    let ignorable = severity == Severity::Warning
        || config
            .rules
            .iter()
            .any(|(id, setting)| setting.ignorable && rule.answers_to(id));
    let (_, reason) = object
        .at(&["metadata", "annotations"])
        .entries()
        .find(|(key, reason)| {
            key.strip_prefix(IGNORE)
                .is_some_and(|id| rule.answers_to(id))
                && !reason.str().trim().is_empty()
        })?;
    ignorable.then(|| ("annotation", reason.str().to_owned()))
}

/// The exceptions that have expired, and those of running rules that silenced nothing.
pub fn notices(
    config: &Config,
    rules: &[Rule],
    suppressed: &[Suppressed],
    now: Timestamp,
) -> Vec<String> {
    let notice = |(index, exception): (usize, &Exception)| {
        let used = suppressed.iter().any(|silenced| {
            (silenced.by, &silenced.reason) == (BY_EXCEPTION, &exception.reason)
                && silenced.finding.rule.starts_with(&exception.rule)
        });
        let state = match exception.expires {
            Some(date) if exception.has_expired(now) => format!("expired on {date}"),
            _ if !used && rules.iter().any(|rule| rule.answers_to(&exception.rule)) => {
                "matched no finding".to_owned()
            }
            _ => return None,
        };
        let message = format!(
            "the exception for {} {state} ({})",
            exception.rule, exception.reason
        );
        Some(
            config
                .problem(&FieldPath::of(&["exceptions"]).index(index), message)
                .to_string(),
        )
    };
    config
        .exceptions
        .iter()
        .enumerate()
        .filter_map(notice)
        .collect()
}
