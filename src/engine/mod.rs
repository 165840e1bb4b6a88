//! The one evaluation core: synchronous, free of I/O, and the same in every mode.
//!
//! `load` turns policies into an [`Engine`]. `pipeline` takes a [`Subject`] through the stages that
//! end in an [`Outcome`]. Each kind of rule has a folder under `kinds`.

mod actions;
mod already_so;
mod applied;
mod builtin;
mod candidate;
mod catalog;
mod conclude;
mod configure;
mod exceptions;
mod harness;
mod host;
mod kinds;
mod load;
mod misspelt;
mod mutate;
pub mod not_judged;
mod objects;
mod operated;
mod options;
mod outcome;
mod owners;
mod pipeline;
mod placer;
mod prepare;
mod raw;
mod reads;
mod redact;
mod repeats;
mod served_apis;
mod spellings;
mod subject;
mod synced;
mod time_budget;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

pub use crate::policy::EnforcementPoint;
pub use crate::rego::FileCoverage;
pub use builtin::{is_builtin_id, is_later_builtin, library};
pub use harness::{Harness, TestResult, Verdict};
pub use host::capabilities;
pub use kinds::gatekeeper::Objects as GatekeeperObjects;
pub use kinds::schema::definition_kind;
pub use mutate::{LeftOut, Mutation, holds_secret_values, path_before};
pub use objects::PolicyObject;
pub use operated::workloads as derived_workloads;
pub use options::{Options, Policies};
pub use outcome::{LenientFailure, NO_SCHEMA, Outcome, SkippedRule};
pub use owners::Owners;
pub use placer::{
    Now, Placer, Question, Replica, is_unscheduled, ordinal_of, ordinals, replicas_of,
};
pub use repeats::{Trace, drop_repeats};
pub use served_apis::served_api_versions;
pub use subject::{Context, Input, Subject};

use crate::config::Config;
use crate::inventory::{Inventory, Needs};
use crate::model::kinds::Kind;
use crate::model::{Environment, Fields, Problem, Suppressed, Value};
use crate::policy::{Rule, exception_notices};
use kinds::rego::Probe;
use pipeline::Pipeline;

/// Loaded rules, ready to judge on any thread.
pub struct Engine {
    pipeline: Pipeline,
    needs: Needs,
    manifest_needs: Needs,
    load_notices: Vec<String>,
    /// How many of the rules were loaded with it, and did not come from the cluster later.
    own_rules: usize,
    options: Options,
    sources: Vec<PathBuf>,
    revision: Option<String>,
    /// The Rego behind [`Self::why_critical`].
    criticality: Option<Probe>,
}

impl Engine {
    pub fn evaluate(&self, subject: &Subject, context: &Context) -> Outcome {
        self.pipeline.evaluate(subject, context)
    }

    /// Runs the rules that take all objects at once, as `conftest --combine` gives them. The
    /// subjects share one environment.
    pub fn evaluate_combined(&self, subjects: &[Subject], context: &Context) -> Outcome {
        let stand_in = subject::combined_stand_in();
        let objects = prepare::combined(subjects, self.config(), context);
        let subject = Subject {
            input: Input::Combined(&objects),
            environment: subjects.first().and_then(|subject| subject.environment),
            ..Subject::new(&stand_in)
        };
        self.evaluate(&subject, context)
    }

    /// The rules that run.
    pub fn rules(&self) -> &[Rule] {
        &self.pipeline.catalog.rules
    }

    pub fn config(&self) -> &Config {
        &self.pipeline.catalog.config
    }

    /// What the rules look up.
    pub fn needs(&self) -> &Needs {
        &self.needs
    }

    /// That, and what they look up only when files are judged.
    pub fn manifest_needs(&self) -> &Needs {
        &self.manifest_needs
    }

    /// The kinds to ask a cluster for, to have every object that a rule judges.
    pub fn judged_kinds(&self) -> Vec<Kind> {
        let rules = self.rules().iter();
        let kinds: Vec<Kind> = rules.flat_map(|rule| self.kinds_judged_by(rule)).collect();
        self.config().workloads.expand(&kinds)
    }

    /// Of the custom resources with pods, it has only those that the configuration names.
    pub fn kinds_judged_by(&self, rule: &Rule) -> Vec<Kind> {
        let config = self.config();
        let mut kinds = rule.judged_kinds();
        kinds.extend(operated::kinds(rule, config.mappings.configured()));
        config.workloads.expand(&kinds)
    }

    /// The other custom resources whose pods a rule judges. No role or registration has to have
    /// them.
    pub fn optional_judged_kinds(&self) -> Vec<Kind> {
        let rules = self.rules().iter();
        let kinds: Vec<Kind> = rules
            .flat_map(|rule| self.optional_kinds_of(rule))
            .collect();
        self.config().workloads.expand(&kinds)
    }

    /// One rule's share of [`Self::optional_judged_kinds`].
    pub fn optional_kinds_of(&self, rule: &Rule) -> Vec<Kind> {
        let mappings = self.config().mappings.all();
        operated::kinds(rule, mappings.filter(|mapping| !mapping.is_configured))
    }

    /// The kinds that users' rules judge or look up by name.
    pub fn users_kinds(&self) -> Vec<Kind> {
        let kinds = self.rules().iter().flat_map(misspelt::stored_kinds);
        self.config().workloads.expand(kinds)
    }

    /// A notice for each of those kinds that is not among the kinds which a cluster serves.
    pub fn unserved_kinds<'a>(&self, served: impl Iterator<Item = &'a Kind>) -> Vec<String> {
        let served: Vec<&Kind> = served.collect();
        let rules = self.rules().iter();
        rules
            .flat_map(|rule| misspelt::unserved_kinds(rule, &served))
            .collect()
    }

    /// The files and folders that policies, data and configuration came from.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }

    /// What the loaded bundles call themselves.
    pub fn revision(&self) -> Option<&str> {
        self.revision.as_deref()
    }

    pub fn has_combined_rules(&self) -> bool {
        self.rules().iter().any(Rule::is_combined)
    }

    /// The name of the object's Namespace, if a rule or an exception cannot do without that
    /// Namespace.
    pub fn needed_namespace<'a>(&self, object: &'a Value) -> Option<&'a str> {
        let name = object.at(&["metadata", "namespace"]).str();
        let Pipeline { kinds, catalog, .. } = &self.pipeline;
        let is_needed = kinds.need_namespace(catalog, object)
            || exceptions::need_namespace(self.config(), self.rules(), object);
        (!name.is_empty() && is_needed).then_some(name)
    }

    /// Prepares an interpreter for each of this many threads, so that no request waits for one.
    pub fn warm(&self, threads: usize) {
        self.pipeline.kinds.warm(threads);
    }

    /// Builds `data.inventory` for each rule that reads it, so that no request waits for that.
    pub fn lay_out(&self, inventory: &Arc<Inventory>) {
        let synced = &self.pipeline.catalog.synced;
        for rule in self.rules().iter().filter(|rule| rule.reads_data_inventory) {
            synced.layout(inventory, &synced::Selection::of(Some(rule)));
        }
    }

    /// What was among the policies and will not be enforced as it is written.
    pub fn load_notices(&self) -> &[String] {
        &self.load_notices
    }

    /// The load notices, and one for each exception that has expired or silenced nothing. `judged`
    /// are the environments of the run.
    pub fn notices(
        &self,
        suppressed: &[Suppressed],
        judged: &[Environment],
        now: Timestamp,
    ) -> Vec<String> {
        let mut notices = self.load_notices.clone();
        notices.extend(exception_notices(
            self.config(),
            self.rules(),
            suppressed,
            judged,
            now,
        ));
        notices
    }

    /// Whether it was loaded with [`Options::picture`].
    pub fn serves_picture(&self) -> bool {
        self.criticality.is_some()
    }

    /// What declares this DaemonSet critical, as a clause. The built-in policies are asked, so that
    /// a report marks the DaemonSets that the rules mean.
    pub fn why_critical(
        &self,
        subject: &Subject,
        context: &Context,
    ) -> Result<Option<String>, Problem> {
        let Some(probe) = &self.criticality else {
            return Ok(None);
        };
        let evaluation = self.pipeline.probe(probe, subject, context);
        let reason = evaluation.value.map_err(|failure| failure.problem)?;
        Ok(reason.text().map(str::to_owned))
    }
}

#[cfg(test)]
mod tests;
