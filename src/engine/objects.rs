//! Policies and PolicyExceptions that come and go while an engine is in force. Each is loaded
//! alone, and the next engine shares everything with the last but the list of rules.

use std::sync::Arc;

use jiff::Timestamp;

use super::Engine;
use super::catalog::Catalog;
use super::configure::apply_settings;
use super::kinds::{Body, rego};
use super::load::Parts;
use super::misspelt;
use crate::config::Exception;
use crate::inventory::Needs;
use crate::model::text::did_you_mean;
use crate::model::{PolicyKind, Problem};
use crate::policy::{Document, Rule};

#[derive(Clone)]
pub enum PolicyObject {
    Policy(Arc<LoadedPolicy>),
    Exception(Arc<Exception>),
}

pub struct LoadedPolicy {
    pub rule: Rule,
    body: Arc<Body>,
}

impl Engine {
    /// Loads one for this engine's configuration, and changes nothing.
    pub fn load_object(&self, document: &Document) -> Result<PolicyObject, Vec<Problem>> {
        if PolicyKind::of(document.value()) == Some(PolicyKind::PolicyException) {
            let exception = document.exception(self.config())?;
            return Ok(PolicyObject::Exception(Arc::new(exception)));
        }
        let mut candidate = rego::policy::candidate(document, self.config(), &self.options)?;
        let id = &candidate.rule.id;
        let mut own_rules = self.rules()[..self.own_rules].iter();
        if own_rules.any(|rule| rule.answers_to(id)) {
            let cause = "a rule that was installed with Moorline has this id; choose another name";
            return Err(document.refuse(&["metadata", "name"], cause).into());
        }
        let mut problems = Vec::new();
        if !apply_settings(&mut candidate.rule, self.config(), &mut problems) {
            problems.push(document.refuse(&[], "the configuration turns this rule off"));
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(PolicyObject::Policy(Arc::new(LoadedPolicy {
            rule: candidate.rule,
            body: Arc::new(Body::Rego(candidate.body)),
        })))
    }

    /// This engine, with these as well.
    pub fn with_objects<'a>(&self, objects: impl Iterator<Item = &'a PolicyObject>) -> Self {
        let catalog = &self.pipeline.catalog;
        let mut config = catalog.config.clone();
        let mut rules = catalog.rules.clone();
        let mut kinds = self.pipeline.kinds.clone();
        for object in objects {
            match object {
                PolicyObject::Exception(it) => config.exceptions.push(Exception::clone(it)),
                PolicyObject::Policy(policy) => {
                    rules.push(policy.rule.clone());
                    kinds.add(policy.body.clone());
                }
            }
        }
        Self::assemble(Parts {
            catalog: Catalog {
                config,
                rules,
                synced: catalog.synced.clone(),
            },
            kinds,
            own_rules: self.own_rules,
            options: self.options.clone(),
            notices: self.load_notices.clone(),
            sources: self.sources.clone(),
            revision: self.revision.clone(),
            criticality: self.criticality.clone(),
        })
    }

    /// Whether `serve` takes Policies from the cluster.
    pub fn takes_policy_objects(&self) -> bool {
        self.options.takes_policy_objects
    }

    /// What is looked up for one of them.
    pub fn needs_of(&self, object: &PolicyObject) -> Needs {
        let mut needs = Needs::new(self.config().workloads.clone(), Vec::new());
        if let PolicyObject::Policy(policy) = object {
            policy.rule.add_needs(&mut needs);
        }
        needs
    }

    /// Some ids start with a kind, as a mutator's does, and others do not.
    fn hint_for(&self, id: &str) -> String {
        let mut ids = self.rules().iter().map(|rule| rule.id.as_str());
        let name = id.rsplit('/').next();
        match ids.clone().find(|known| known.rsplit('/').next() == name) {
            Some(known) => format!("; did you mean `{known}`?"),
            None => did_you_mean(id, &mut ids),
        }
    }

    /// What may not work as its author means.
    pub fn notices_of(&self, object: &PolicyObject) -> Vec<String> {
        let exception = match object {
            PolicyObject::Policy(policy) => return misspelt::in_rule(&policy.rule),
            PolicyObject::Exception(exception) => exception,
        };
        let mut notices = Vec::new();
        for id in &exception.rules {
            if !self.rules().iter().any(|rule| rule.answers_to(id)) {
                let hint = self.hint_for(id);
                notices.push(format!(
                    "no rule that is called `{id}` is in force yet{hint}"
                ));
            }
        }
        if let Some(date) = exception
            .expires
            .filter(|_| exception.has_expired(Timestamp::now()))
        {
            notices.push(format!("it expired on {date}, and excepts nothing"));
        }
        notices
    }
}

impl LoadedPolicy {
    /// For people: what its findings do.
    pub fn action(&self) -> String {
        // Only whole words, since the text also quotes namespace selectors.
        let words = self.rule.severity.split(' ').map(|word| match word {
            "error" => "deny",
            "warning" => "warn",
            other => other,
        });
        words.collect::<Vec<_>>().join(" ")
    }
}
