//! Names the kinds in a rule that are probably misspelt, with which it would judge or find nothing.
//!
//! These are notices and not refusals, since a custom resource may have any name.

use crate::model::kinds::{EVERY_KIND, Kind, known, known_names, subresource};
use crate::model::{Fields, Value, Workloads};
use crate::policy::Rule;

/// All that may not work as the rule's author means.
pub fn in_rule(rule: &Rule) -> Vec<String> {
    [built_in_kinds(rule), rule.notices.clone()].concat()
}

/// A notice for each of the rule's kinds that is nearly one of Kubernetes' own.
fn built_in_kinds(rule: &Rule) -> Vec<String> {
    let mut notices = Vec::new();
    for kind in named_kinds(rule) {
        if let Some(meant) = meant_built_in(kind) {
            notices.push(notice(&rule.id, kind, &meant));
        }
    }
    notices.dedup();
    notices
}

fn meant_built_in(kind: &Kind) -> Option<String> {
    let group = kind.group.as_deref();
    if group.is_some_and(is_custom_group) {
        return None;
    }
    if let Some(own) = known().find(|own| own.name == kind.name) {
        let group = group?;
        let is_served = own.is(&kind.name, group)
            || group == "extensions"
            || Workloads::default().includes(&kind.name, group);
        return (!is_served).then(|| own.to_string());
    }
    let mut names = known_names();
    names
        .find(|name| is_slip(&kind.name, name))
        .map(str::to_owned)
}

/// The API server wants a dot in the group of a custom resource.
fn is_custom_group(group: &str) -> bool {
    group.contains('.') && !group.contains('/') && !group.ends_with(".k8s.io")
}

/// The kinds that rules name and that only objects can vouch for.
pub struct CustomKinds(Vec<(String, Kind)>);

impl CustomKinds {
    pub fn of(rules: &[Rule]) -> Self {
        let mut kinds = Vec::new();
        for rule in rules {
            for kind in named_kinds(rule) {
                let is_known =
                    kind.name == EVERY_KIND || known_names().any(|name| name == kind.name);
                if !is_known && meant_built_in(kind).is_none() {
                    kinds.push((rule.id.clone(), kind.clone()));
                }
            }
        }
        Self(kinds)
    }

    /// A notice for each rule that nearly names this object's kind.
    pub fn near_misses(&self, object: &Value) -> Vec<String> {
        let seen = object.field("kind").str();
        if self.0.iter().any(|(_, kind)| kind.name == seen) {
            return Vec::new();
        }
        let slips = self.0.iter().filter(|(_, kind)| is_slip(&kind.name, seen));
        slips.map(|(rule, kind)| notice(rule, kind, seen)).collect()
    }
}

/// A notice for each of the rule's kinds that a cluster does not store, in any group that it names.
pub fn unserved_kinds(rule: &Rule, served: &[&Kind]) -> Vec<String> {
    let mut notices = Vec::new();
    for kind in stored_kinds(rule).filter(|kind| meant_built_in(kind).is_none()) {
        let mut namesakes = named_kinds(rule).filter(|other| other.name == kind.name);
        if !namesakes.any(|namesake| is_served(namesake, served)) {
            let Kind { name, .. } = kind;
            notices.push(format!(
                "the rule {} names the kind `{name}`, which this cluster does not have",
                rule.id
            ));
        }
    }
    notices.dedup();
    notices
}

fn is_served(kind: &Kind, served: &[&Kind]) -> bool {
    served
        .iter()
        .any(|own| kind.is(&own.name, own.group.as_deref().unwrap_or_default()))
}

/// The kinds that a user's rule names and that a cluster would list.
pub fn stored_kinds(rule: &Rule) -> impl Iterator<Item = &Kind> {
    named_kinds(rule).filter(|kind| {
        let is_ours = kind.is_workload() || kind.group.as_deref() == Some("moorline");
        kind.name != EVERY_KIND && !is_ours && subresource(&kind.name).is_none()
    })
}

fn named_kinds(rule: &Rule) -> impl Iterator<Item = &Kind> {
    let kinds = rule.kinds.iter().chain(&rule.declared_inventory);
    kinds.filter(|kind| !rule.builtin && kind.version.is_none())
}

/// Short names differ by one letter too easily, as `Role` and `Rule` do.
fn is_slip(written: &str, meant: &str) -> bool {
    let most = match meant.len() {
        0..=4 => usize::from(has_same_letters(written, meant)),
        5..=9 => 1,
        _ => 2,
    };
    written != meant
        && written.len().abs_diff(meant.len()) <= most
        && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= most
}

fn has_same_letters(one: &str, other: &str) -> bool {
    one.chars().all(|letter| other.contains(letter))
}

fn notice(rule: &str, kind: &Kind, meant: &str) -> String {
    let written = match kind.group.as_deref() {
        Some("") => format!("`{kind}` in the core group"),
        _ => format!("`{kind}`"),
    };
    format!(
        "the rule {rule} names the kind {written}, which may not exist; did you mean `{meant}`?"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_of_built_in_kinds_are_told_from_custom_kinds() {
        for (written, meant) in [
            ("Deploymnet", Some("Deployment")),
            ("Deploymnet.apps", Some("Deployment")),
            ("Deployment.app", Some("Deployment.apps")),
            ("Deployment.apps/v1", Some("Deployment.apps")),
            ("Ingress.network.k8s.io", Some("Ingress.networking.k8s.io")),
            ("Pdo", Some("Pod")),
            ("Worklaod", Some("Workload")),
            ("Workload", None),
            ("Deployment.extensions", None),
            ("Service.serving.knative.dev", None),
            ("Rule", None),
            ("Route", None),
            ("PodMonitor", None),
            ("Gateway.gateway.networking.k8s.io", None),
            ("*", None),
        ] {
            assert_eq!(
                meant_built_in(&Kind::parse(written)).as_deref(),
                meant,
                "{written}"
            );
        }
    }
}
