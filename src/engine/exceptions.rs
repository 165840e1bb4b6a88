//! Gives exceptions what they ask about beyond the object: its environment, and its Namespace.

use super::kinds::selectors::{needs_labels, selects_namespace};
use super::subject::{Context, Subject};
use crate::config::{Config, Exception};
use crate::inventory::Needs;
use crate::model::kinds::{Kind, is_cluster_scoped, is_namespace};
use crate::model::{Fields, Identity, LabelSelector, Severity, Value};
use crate::policy::{Circumstances, Rule, Suppression, is_for, suppression};

/// What silences the rule on this subject. If nothing does, why some exceptions were not applied.
pub fn suppression_of(
    config: &Config,
    rule: &Rule,
    severity: Severity,
    subject: &Subject,
    context: &Context,
) -> Result<Suppression, Vec<String>> {
    let circumstances = Circumstances {
        object: subject.object,
        environment: subject.environment.unwrap_or(config.environment()),
        selects_namespace: &|selector| selects(selector, subject, context),
        now: context.now,
    };
    suppression(config, rule, severity, &circumstances)
}

/// Whether it is for a running rule, and asks for more of a Namespace than its name.
fn exception_needs_labels(exception: &Exception, rules: &[Rule]) -> bool {
    let selector = exception.namespace_selector.as_ref();
    selector.is_some_and(needs_labels) && rules.iter().any(|rule| is_for(exception, rule))
}

/// Whether more of a Namespace than its name may decide on this rule's action.
fn action_needs_labels(rule: &Rule) -> bool {
    let mut entries = rule.actions.actions.iter();
    entries.any(|entry| needs_labels(&entry.namespace_selector))
}

pub fn add_needs(config: &Config, rules: &[Rule], needs: &mut Needs) {
    let mut exceptions = config.exceptions.iter();
    if exceptions.any(|it| exception_needs_labels(it, rules))
        || rules.iter().any(action_needs_labels)
    {
        needs.add_for_placement([Kind::in_group("Namespace", "")]);
    }
}

/// Whether the labels of this object's Namespace may decide on an exception or an action.
pub fn need_namespace(config: &Config, rules: &[Rule], object: &Value) -> bool {
    let mut exceptions = config.exceptions.including(object);
    exceptions.any(|it| exception_needs_labels(it, rules)) || rules.iter().any(action_needs_labels)
}

/// A Namespace is selected by its own labels, and no other object outside a namespace is. An error
/// if the answer depends on a Namespace that is not known.
pub fn selects(
    selector: &LabelSelector,
    subject: &Subject,
    context: &Context,
) -> Result<bool, String> {
    let identity = Identity::of(subject.object);
    if is_namespace(subject.object) {
        let name = identity.name.unwrap_or_default();
        return selects_namespace(selector, &name, subject.object);
    }
    // Only in a file does a missing namespace mean `default`.
    let is_live = subject.resource.is_some() || subject.request.is_object();
    if (is_live && identity.namespace.is_none()) || is_cluster_scoped(&identity.kind) {
        return Ok(false);
    }
    let name = identity.namespace_or_default();
    let namespace = context.inventory.namespace(name, subject.path());
    selects_namespace(selector, name, &namespace)
}
