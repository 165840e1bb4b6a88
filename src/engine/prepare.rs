//! The first stage of the pipeline: a subject as admission would see it, for the rules that ask.
//!
//! Every kind of rule gets the same [`Prepared`], so the work is done at most once for a subject.

use std::cell::OnceCell;

use super::applied::as_applied;
use super::placer::Placer;
use super::subject::{Context, Input, Subject, combine};
use crate::config::Config;
use crate::defaults::{Plugins, as_admitted};
use crate::model::kinds::Kind;
use crate::model::{Fields, Value};
use crate::policy::EnforcementPoint;

pub struct Prepared<'a> {
    config: &'a Config,
    pub subject: Subject<'a>,
    pub context: &'a Context<'a>,
    admitted: OnceCell<Value>,
}

impl<'a> Prepared<'a> {
    pub fn new(config: &'a Config, subject: Subject<'a>, context: &'a Context<'a>) -> Self {
        Self {
            config,
            subject,
            context,
            admitted: OnceCell::new(),
        }
    }

    /// A file's object with its namespace and the API server's defaults. An object from a cluster
    /// or a request has them already. A rule that calls this sets `Rule::server_defaults`, so that
    /// the inventory keeps what the admission plugins read.
    pub fn admitted(&self) -> &Value {
        let is_from_file = self.context.point == EnforcementPoint::Check;
        if !is_from_file || !matches!(self.subject.input, Input::Object) {
            return self.subject.object;
        }
        self.admitted.get_or_init(|| {
            let object = as_applied(self.subject.object, &self.config.workloads);
            as_admitted(&object, self.context.now, || self.plugins(&object))
        })
    }

    pub fn plugins(&self, pod: &Value) -> Plugins<'a> {
        let placer = Placer {
            config: self.config,
            inventory: self.context.inventory,
            from: self.subject.path(),
        };
        let names =
            ["serviceAccountName", "serviceAccount"].map(|key| pod.at(&["spec", key]).str());
        let name = names.into_iter().find(|name| !name.is_empty());
        let account = placer.inventory.find(
            &Kind::in_group("ServiceAccount", ""),
            pod.at(&["metadata", "namespace"]).str(),
            name.unwrap_or("default"),
            placer.from,
        );
        Plugins {
            admission: placer.admission(pod),
            service_account: account.unwrap_or(Value::Undefined),
            priority_classes: placer.all("PriorityClass", "scheduling.k8s.io"),
        }
    }
}

/// The input of rules that take all objects at once. They are the user's, and so have the defaults
/// if the configuration asks.
pub fn combined(subjects: &[Subject], config: &Config, context: &Context) -> Value {
    if !config.server_defaults {
        return combine(subjects);
    }
    let prepared: Vec<Prepared> = subjects
        .iter()
        .map(|subject| Prepared::new(config, *subject, context))
        .collect();
    let admitted: Vec<Subject> = prepared
        .iter()
        .map(|it| Subject {
            object: it.admitted(),
            ..it.subject
        })
        .collect();
    combine(&admitted)
}
