//! Which rules judge the pods of a custom resource, and when.

use super::kinds::schema::is_patch;
use super::subject::{Input, Subject};
use crate::config::Config;
use crate::model::KustomizeRole;
use crate::model::derived::Derived;
use crate::model::kinds::Kind;
use crate::model::mapping::Mapping;
use crate::policy::{Judges, Rule};

/// The workloads that stand for the subject's pods. A patch has none: what it lacks is in its base.
pub fn workloads(config: &Config, subject: &Subject) -> Vec<Derived> {
    if !matches!(subject.input, Input::Object) {
        return Vec::new();
    }
    let mut derived = config.mappings.derive(subject.object);
    if !derived.is_empty() && is_partial(subject) {
        derived.clear();
    }
    derived
}

/// What a program has rendered is whole, whatever it came from.
pub fn is_partial(subject: &Subject) -> bool {
    subject.writing.is_some_and(|writing| {
        writing.kustomize_role == Some(KustomizeRole::Patch)
            || (!writing.is_rendered && is_patch(subject.object, subject.path()))
    })
}

/// Whether a Rego rule judges the pods of this kind of resource, which are `like` those of one of
/// Kubernetes' own kinds.
///
/// A user's rule does if it is for `Workload`, unless it also takes the resource as it is. One for
/// Deployments means Deployments. The built-in rules name a kind for the way that its pods behave.
pub fn is_judged_by(rule: &Rule, resource: &Kind, like: &str) -> bool {
    let is_for_workloads = rule.kinds.iter().any(Kind::is_workload);
    let mut kinds = rule.kinds.iter();
    if rule.builtin {
        return is_for_workloads || kinds.any(|kind| kind.name == like);
    }
    let group = resource.group.as_deref().unwrap_or_default();
    is_for_workloads && !kinds.any(|kind| kind.is(&resource.name, group))
}

/// The kinds of those entries whose pods the rule judges.
pub fn kinds<'a>(rule: &Rule, mappings: impl IntoIterator<Item = &'a Mapping>) -> Vec<Kind> {
    if !matches!(rule.judges, Judges::Objects | Judges::ObjectsAndNodeChanges) {
        return Vec::new();
    }
    let mappings = mappings.into_iter();
    let judged = mappings.filter(|mapping| is_judged_by(rule, &mapping.kind, mapping.like));
    judged.map(|mapping| mapping.kind.clone()).collect()
}
