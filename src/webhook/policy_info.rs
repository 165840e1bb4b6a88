//! Says in the log and the metrics which policies have come into force, and which of their rules
//! do not run at admission.

use super::metrics::{Metrics, labels};
use crate::engine::Engine;
use crate::model::kinds::EVERY_KIND;
use crate::policy::Rule;

/// `digest` is that of all that the engine was made from.
pub fn record(metrics: &Metrics, engine: &Engine, digest: &[u8; 32]) {
    let digest = data_encoding::HEXLOWER.encode(&digest[..6]);
    let revision = engine.revision();
    let all = engine
        .rules()
        .iter()
        .filter(|rule| !rule.judges_manifests());
    let (combined, rules): (Vec<_>, Vec<_>) = all.partition(|rule| rule.is_combined());
    tracing::info!(rules = rules.len(), revision, digest, "policies loaded");
    if let Some(rules) = ids(combined.into_iter()) {
        tracing::warn!(
            rules,
            "rules that take all objects at once do not run at admission"
        );
    }
    if let Some(rules) = ids(rules.iter().copied().filter(|rule| is_for_every_kind(rule))) {
        tracing::warn!(
            rules,
            "rules for every kind do not judge the pods that controllers make; name Pod in `kinds`"
        );
    }

    metrics.rules.set(rules.len() as i64);
    let revision = revision.unwrap_or_default();
    let labels = labels([("revision", revision), ("digest", &digest)]);
    metrics.policy.clear();
    metrics.policy.get_or_create(&labels).set(1);
}

fn is_for_every_kind(rule: &Rule) -> bool {
    let kinds = rule.judged_kinds();
    // A rule for forecasts has no kinds at all.
    !kinds.is_empty() && kinds.iter().all(|kind| kind.name == EVERY_KIND)
}

/// Nothing if there is no rule.
fn ids<'a>(rules: impl Iterator<Item = &'a Rule>) -> Option<String> {
    let ids: Vec<&str> = rules.map(|rule| rule.id.as_str()).collect();
    (!ids.is_empty()).then(|| ids.join(","))
}
