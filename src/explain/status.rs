//! What the cluster itself says about a workload's pods: the scheduler's last message, and a
//! controller's reason for creating none.

use serde::Serialize;

use super::answers::Answers;
use super::survey::{Survey, Workload};
use crate::config::Config;
use crate::engine::{Now, Placer, is_unscheduled, replicas_of};
use crate::inventory::Needs;
use crate::model::kinds::Kind;
use crate::model::{Fields, Identity, Value};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    /// How many of its pods have a node.
    pub bound: usize,
    /// How many wait for one.
    pub pending: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduler_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller_message: Option<String>,
}

/// What `explain --now` looks up.
pub fn needs_now(config: &Config) -> Needs {
    let mut needs = Placer::needs_now(config);
    needs.add_optional([Kind::in_group("Event", "")]);
    needs
}

impl Survey<'_> {
    /// There is one only with an answer about the present. The pods of a custom resource
    /// belong to what its operator made, so it has none.
    pub(super) fn status(&self, workload: &Workload, answers: &Answers) -> Option<Status> {
        if workload.derivation.is_some() {
            return None;
        }
        Some(Status::of(
            &self.cluster_placer(),
            answers.now?,
            &workload.object,
        ))
    }
}

impl Status {
    fn of(placer: &Placer, now: &Now, workload: &Value) -> Self {
        let pending = if is_unscheduled(workload) {
            vec![workload]
        } else {
            now.unscheduled_of(placer, workload)
        };
        let bound = now.pods_of(workload).len();
        let has_no_pods = bound == 0 && pending.is_empty();
        Self {
            scheduler_message: pending.iter().find_map(|it| message(it, "PodScheduled")),
            controller_message: message(workload, "ReplicaFailure")
                .or_else(|| why_no_pods(placer, workload).filter(|_| has_no_pods)),
            pending: pending.len(),
            bound,
        }
    }
}

fn message(object: &Value, condition: &str) -> Option<String> {
    let mut conditions = object.at(&["status", "conditions"]).items().iter();
    let found = conditions.find(|it| it.field("type").str() == condition)?;
    found.field("message").text().map(str::to_owned)
}

/// Only a Deployment and its like have a condition for this. The others leave an Event.
fn why_no_pods(placer: &Placer, workload: &Value) -> Option<String> {
    if replicas_of(workload) == Some(0) {
        return Some("it is scaled to zero".to_owned());
    }
    if workload.at(&["spec", "suspend"]).is_true() {
        return Some("it is suspended".to_owned());
    }
    let identity = Identity::of(workload);
    let mut events = placer.all("Event", "");
    events.retain(|event| is_failure_of(event, &identity));
    let latest = events
        .iter()
        .max_by_key(|event| event.field("lastTimestamp").str())?;
    Some(latest.field("message").spelling())
}

/// A CronJob's pods are created by its Jobs, which are named after it.
fn is_failure_of(event: &Value, workload: &Identity) -> bool {
    let about = event.field("involvedObject");
    let name = about.field("name").str();
    let is_about_it = if workload.kind == "CronJob" && about.field("kind").str() == "Job" {
        name.rsplit_once('-').map(|(owner, _)| owner) == workload.name.as_deref()
    } else {
        about.field("kind").str() == workload.kind && workload.name.as_deref() == Some(name)
    };
    is_about_it
        && event.field("reason").str() == "FailedCreate"
        && Identity::of(event).namespace_or_default() == workload.namespace_or_default()
}
