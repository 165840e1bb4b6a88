//! Settles what a rule's findings do for one subject: deny, warn, or count as a dry run.
//!
//! Where the labels of a Namespace would decide and are not known, the strongest of the actions
//! that could apply is taken, and a doubt says so.

use super::exceptions::selects;
use super::raw::{Failure, RawResult};
use super::subject::{Context, Input, Subject};
use crate::config::{Action, NamespaceAction};
use crate::model::Severity;
use crate::policy::{BY_DRY_RUN, Rule, Suppression};

/// The actions that a rule's settings may give to one subject.
pub struct Enforcement<'a> {
    rule: &'a Rule,
    /// The first entry of `actions` that is known to match.
    matched: Option<&'a NamespaceAction>,
    /// Those before it that could not be tested, each with the cause.
    untested: Vec<(Action, String)>,
}

impl<'a> Enforcement<'a> {
    pub fn of(rule: &'a Rule, subject: &Subject, context: &Context) -> Self {
        let mut enforcement = Self {
            rule,
            matched: None,
            untested: Vec::new(),
        };
        // All objects at once are in no one namespace.
        if matches!(subject.input, Input::Combined(_)) {
            return enforcement;
        }
        for entry in &rule.actions.actions {
            match selects(&entry.namespace_selector, subject, context) {
                Ok(false) => {}
                Ok(true) => {
                    enforcement.matched = Some(entry);
                    break;
                }
                Err(cause) => enforcement.untested.push((entry.action, cause)),
            }
        }
        enforcement
    }

    /// Suppresses the result, or frees it from its own policy's dry run. Returns its severity.
    pub fn apply(&self, result: &mut RawResult) -> Settled<Severity> {
        let severity = result.severity_under(self.rule);
        let own_dry_run = result.suppression.take_if(|it| it.by == BY_DRY_RUN);
        let own = match severity {
            _ if own_dry_run.is_some() => Action::Dryrun,
            Severity::Warning => Action::Warn,
            Severity::Error => Action::Deny,
        };
        let Settled { value, doubt } = self.settle(own);
        if value == Action::Dryrun && result.suppression.is_none() {
            result.suppression = self.dry_run().or(own_dry_run);
        }
        let value = match value {
            Action::Dryrun => severity,
            Action::Deny if !result.only_warns => Severity::Error,
            Action::Deny | Action::Warn => Severity::Warning,
        };
        Settled { value, doubt }
    }

    /// A failure weighs no more than a finding of the rule could.
    pub fn action_on(&self, failure: &Failure) -> Settled<Action> {
        self.settle(match self.rule.forced_severity {
            Some(Severity::Error) => Action::Deny,
            Some(Severity::Warning) => Action::Warn,
            None => failure.action,
        })
    }

    /// `own` is what the rule does where no setting applies.
    fn settle(&self, own: Action) -> Settled<Action> {
        let known = self.known().unwrap_or(own);
        let untested = self.untested.iter().map(|(action, _)| *action);
        let value = untested.fold(known, Action::max);
        let deciding = self.untested.iter().find(|(action, _)| *action != known);
        let doubt = deciding.map(|(_, cause)| {
            format!(
                "action of {} is taken to be {}, the strongest that could apply: {cause}",
                self.rule.id,
                value.name()
            )
        });
        Settled { value, doubt }
    }

    fn known(&self) -> Option<Action> {
        let matched = self.matched.map(|entry| entry.action);
        matched.or(self.rule.actions.action)
    }

    /// None if no setting applies.
    fn dry_run(&self) -> Option<Suppression> {
        self.known()?;
        let place = match self.matched {
            Some(entry) => format!(" in {}", entry.selector_text()),
            None if self.rule.actions.actions.is_empty() => String::new(),
            None => " where no namespaceSelector matches".to_owned(),
        };
        let reason = format!("the rule's action is dryrun{place}");
        Some(Suppression::new(BY_DRY_RUN, &reason))
    }
}

pub struct Settled<T> {
    pub value: T,
    /// Why the value may be wrong. Callers put `The` or `the` before it to make a sentence.
    pub doubt: Option<String>,
}
