//! Tells a finding that was fixed from one that an audit was in no position to find again.

use std::collections::{BTreeMap, BTreeSet};

use super::result::{ObjectReference, ReportResult, bounded};
use crate::policy::Rule;
use crate::report::{Report, Skipped};

/// The property that names what the inventory lacked when a result was found.
const WITHOUT: &str = "without";
const SEPARATOR: &str = ", ";

pub struct Doubts<'a> {
    report: &'a Report,
    /// Those in force, by their `policy` in a result.
    rules: BTreeMap<String, &'a Rule>,
    /// The objects that one rule failed on, or with no rule, that were not judged at all.
    failures: BTreeSet<(Option<String>, ObjectReference)>,
    /// The rules that failed and were skipped, as one is that keeps running out of time.
    suspended: BTreeSet<String>,
}

impl<'a> Doubts<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut failures = BTreeSet::new();
        let mut failing = BTreeSet::new();
        for error in &report.errors {
            failing.extend(&error.rule);
            if let Some(object) = &error.object {
                let rule = error.rule.as_deref().map(bounded);
                failures.insert((rule, ObjectReference::to(object)));
            }
        }
        for object in &report.gaps.objects {
            failures.insert((None, ObjectReference::to(object)));
        }
        let suspended = report.skipped().filter_map(|(skipped, _)| match skipped {
            Skipped::Rule { rule, .. } if failing.contains(rule) => Some(bounded(rule)),
            _ => None,
        });
        let rules = report.rules.iter().map(|rule| (bounded(&rule.id), rule));
        Self {
            report,
            rules: rules.collect(),
            failures,
            suspended: suspended.collect(),
        }
    }

    /// Notes on a new result what its rule did without. An audit that lacks no more than that may
    /// remove it. Otherwise a permission that is never granted would keep every finding for ever.
    pub fn mark(&self, result: &mut ReportResult) {
        let lacking = Vec::from_iter(self.lacking_for(&result.policy));
        if !lacking.is_empty() {
            result.set(WITHOUT, &lacking.join(SEPARATOR));
        }
    }

    /// Whether an earlier finding, which this audit did not make, may hold all the same.
    pub fn may_still_hold(&self, earlier: &ReportResult) -> bool {
        let Some(object) = earlier.resources.first() else {
            return false;
        };
        if self.report.gaps.lacks_rules && !self.rules.contains_key(&earlier.policy) {
            return earlier.fingerprint().is_some();
        }
        earlier.fingerprint().is_some()
            && self.rules.contains_key(&earlier.policy)
            && (self.was_not_judged(&earlier.policy, object) || self.knew_less(earlier))
    }

    fn was_not_judged(&self, rule: &str, object: &ObjectReference) -> bool {
        let whole = ObjectReference {
            field_path: None,
            ..object.clone()
        };
        let mut unlisted = self.report.gaps.kinds.keys();
        unlisted.any(|kind| kind.is(&object.kind, object.group()))
            || self.suspended.contains(rule)
            || self.failures.contains(&(None, whole.clone()))
            || self.failures.contains(&(Some(rule.to_owned()), whole))
    }

    fn knew_less(&self, earlier: &ReportResult) -> bool {
        let lacked = earlier.properties.get(WITHOUT).map_or("", String::as_str);
        self.lacking_for(&earlier.policy)
            .any(|name| !lacked.split(SEPARATOR).any(|own| own == name))
    }

    /// Any hole counts for a rule that looks anything up, since it may ask whether there are holes.
    fn lacking_for(&self, rule: &str) -> impl Iterator<Item = &str> {
        let rule = self.rules.get(rule);
        let looks_up = rule.is_some_and(|rule| looks_anything_up(rule));
        let lacking = self.report.gaps.inventory.iter();
        lacking.filter(move |_| looks_up).map(String::as_str)
    }
}

fn looks_anything_up(rule: &Rule) -> bool {
    !rule.inventory.is_empty() || !rule.optional_inventory.is_empty()
}
