//! From a request to what is denied and what is warned of. No I/O.

use std::collections::HashMap;

use clap::ValueEnum;

use super::review::{Operation, Request};
use super::users;
use crate::engine::{Context, Engine, SkippedRule, Subject};
use crate::model::kinds::group_of;
use crate::model::{Fields, Finding, Problem, Severity, Value};

/// A fault in a rule or in the webhook must not stop the pods that the cluster needs.
pub const SYSTEM_NAMESPACE: &str = "kube-system";
/// They change a Pod's spec, and carry the whole Pod.
pub const POD_SUBRESOURCES: [&str; 2] = ["ephemeralcontainers", "resize"];

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Mode {
    /// Errors deny, and warnings warn
    #[default]
    Enforce,
    /// Every finding is a warning
    Warn,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum OnError {
    #[default]
    Deny,
    Warn,
}

#[derive(Clone, Debug, Default)]
pub struct Admission {
    pub mode: Mode,
    pub on_error: OnError,
    /// Users that are trusted as the built-in controllers are.
    pub controllers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Deny,
    /// An error that warn mode lets through.
    WouldDeny,
    Warn,
    /// An error that the old object had too.
    Existing,
}

#[derive(Debug, Default)]
pub struct Decision {
    /// The weightiest first.
    pub findings: Vec<(Action, Finding)>,
    /// The rules that could not be evaluated.
    pub errors: Vec<Problem>,
    pub errors_deny: bool,
    pub skipped: Vec<SkippedRule>,
}

impl Decision {
    pub fn has(&self, wanted: Action) -> bool {
        self.findings.iter().any(|(action, _)| *action == wanted)
    }

    pub fn denies(&self) -> bool {
        self.errors_deny || self.has(Action::Deny)
    }
}

impl Admission {
    pub fn decide(&self, request: &Request, engine: &Engine, context: &Context) -> Decision {
        if !self.judges(request, engine) {
            return Decision::default();
        }
        let generated = users::is_generated(request, &engine.config().workloads, &self.controllers);
        let evaluate = |object, request| {
            engine.evaluate_as(
                &Subject {
                    object,
                    file: None,
                    request,
                },
                generated,
                context,
            )
        };
        let outcome = evaluate(request.object(), Some(&request.value));

        // The old object is judged at rest, as `audit` would. With the request, a rule against this user or this
        // change would find the same in both, and never deny.
        let has_errors = outcome
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Error);
        let old = request
            .old_object()
            .filter(|_| has_errors)
            .map(|old| evaluate(old, None))
            .unwrap_or_default();
        let mut existing = HashMap::<&str, usize>::new();
        for finding in old
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
        {
            *existing.entry(&finding.fingerprint).or_default() += 1;
        }
        let mut action = |finding: &Finding| match (
            finding.severity,
            existing.get_mut(finding.fingerprint.as_str()),
        ) {
            (Severity::Warning, _) => Action::Warn,
            (_, Some(left @ 1..)) => {
                *left -= 1;
                Action::Existing
            }
            _ if self.mode == Mode::Warn => Action::WouldDeny,
            _ => Action::Deny,
        };
        let mut findings: Vec<_> = outcome
            .findings
            .into_iter()
            .map(|finding| (action(&finding), finding))
            .collect();
        findings.sort_by(|a, b| (a.0, a.1.order()).cmp(&(b.0, b.1.order())));

        let fails_closed =
            (self.mode, self.on_error) == (Mode::Enforce, OnError::Deny) && !fails_open(request);
        let errors_deny = fails_closed && !outcome.errors.is_empty();
        Decision {
            findings,
            errors: outcome.errors,
            errors_deny,
            skipped: outcome.skipped,
        }
    }

    fn judges(&self, request: &Request, engine: &Engine) -> bool {
        let names_kind = || {
            let mut kinds = engine.rules().iter().flat_map(|rule| &rule.kinds);
            kinds.any(|kind| kind.name == request.kind() && kind.matches(request.object()))
        };
        let carries_subject = match request.value.field("subResource").str() {
            "" => true,
            "status" => false,
            // A Scale or a Binding is no manifest: a rule for every kind would find everything missing in it.
            other => POD_SUBRESOURCES.contains(&other) || names_kind(),
        };
        matches!(request.operation, Operation::Create | Operation::Update)
            && carries_subject
            && !(is_node(request) && users::keeps_nodes(request.user(), &self.controllers))
            && !request
                .old_object()
                .is_some_and(|old| only_releases(old, request.object()))
    }
}

fn is_node(request: &Request) -> bool {
    (request.kind(), group_of(request.object())) == ("Node", "")
}

fn fails_open(request: &Request) -> bool {
    let is_terminating = |old: &Value| !old.at(&["metadata", "deletionTimestamp"]).is_absent();
    request.value.field("namespace").str() == SYSTEM_NAMESPACE
        || is_node(request)
        || request.old_object().is_some_and(is_terminating)
}

/// Whether an update removes finalizers and does nothing else. Being terminating is not enough: a finalizer that
/// nobody removes would keep the object alive and open to any change.
fn only_releases(old: &Value, new: &Value) -> bool {
    fn same_but(a: &Value, b: &Value, ignored: &[&str]) -> bool {
        let kept = |(key, _): &(&str, &Value)| !ignored.contains(key);
        a.entries().filter(kept).eq(b.entries().filter(kept))
    }
    let (old_metadata, new_metadata) = (old.field("metadata"), new.field("metadata"));
    let (before, after) = (
        old_metadata.field("finalizers").items(),
        new_metadata.field("finalizers").items(),
    );
    after.len() < before.len()
        && after.iter().all(|finalizer| before.contains(finalizer))
        && same_but(old, new, &["metadata"])
        && same_but(
            old_metadata,
            new_metadata,
            &[
                "finalizers",
                "generation",
                "managedFields",
                "resourceVersion",
            ],
        )
}
