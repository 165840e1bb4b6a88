//! The defaults of each kind that has a pod template, and the status with which it starts.

use serde_json::{Value as Json, json};

use super::generated::{NAME_SUFFIX, UID};
use super::pod_spec;
use super::tree::{at, fill, fill_at, set, text};

const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

pub fn pod_template(object: &mut Json) {
    template(object, "template");
}

pub fn deployment(object: &mut Json) {
    let spec = json!({
        "progressDeadlineSeconds": 600,
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "strategy": {"type": "RollingUpdate"},
    });
    workload(object, spec, json!({}));
    let rolling_update = json!({"maxSurge": "25%", "maxUnavailable": "25%"});
    fill_rolling_update(object, "spec.strategy", rolling_update);
}

pub fn daemon_set(object: &mut Json) {
    let spec = json!({"revisionHistoryLimit": 10, "updateStrategy": {"type": "RollingUpdate"}});
    let status = json!({
        "currentNumberScheduled": 0,
        "desiredNumberScheduled": 0,
        "numberMisscheduled": 0,
        "numberReady": 0,
    });
    workload(object, spec, status);
    let rolling_update = json!({"maxSurge": 0, "maxUnavailable": 1});
    fill_rolling_update(object, "spec.updateStrategy", rolling_update);
    let annotations = json!({"annotations": {TEMPLATE_GENERATION: "1"}});
    fill_at(object, "metadata", annotations);
}

pub fn stateful_set(object: &mut Json) {
    // A strategy that names its type gets no `rollingUpdate` of its own.
    let has_type = !object["spec"]["updateStrategy"]["type"].is_null();
    let rolling_update = (!has_type).then(|| json!({}));
    let spec = json!({
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "serviceName": "",
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": rolling_update},
    });
    workload(object, spec, json!({"availableReplicas": 0, "replicas": 0}));
    let partition = json!({"partition": 0});
    fill_at(object, "spec.updateStrategy.rollingUpdate", partition);
    fill_at(object, "spec.ordinals", json!({"start": 0}));
    for claim in at(object, "spec.volumeClaimTemplates") {
        pod_spec::claim_template(claim);
        set(claim, "apiVersion", "v1");
        set(claim, "kind", "PersistentVolumeClaim");
        fill(claim, json!({"status": {"phase": "Pending"}}));
    }
}

pub fn replica_set(object: &mut Json) {
    workload(object, json!({"replicas": 1}), json!({"replicas": 0}));
}

pub fn replication_controller(object: &mut Json) {
    replica_set(object);
    inherit_labels(object);
    for spec in at(object, "spec") {
        if spec["selector"].is_null() || spec["selector"] == json!({}) {
            let labels = spec["template"]["metadata"]["labels"].clone();
            set(spec, "selector", labels);
        }
    }
}

pub fn job(object: &mut Json) {
    let written = &object["spec"];
    let retries = match written["backoffLimitPerIndex"] {
        Json::Null => 6,
        _ => i32::MAX,
    };
    let replacement = match written["podFailurePolicy"] {
        Json::Null => "TerminatingOrFailed",
        _ => "Failed",
    };
    let spec = json!({
        "backoffLimit": retries,
        "completionMode": "NonIndexed",
        "completions": written["parallelism"].is_null().then_some(1),
        "manualSelector": false,
        "parallelism": 1,
        "podReplacementPolicy": replacement,
        "suspend": false,
    });
    workload(object, spec, json!({}));
    fill_failure_policy(object, "spec");
    // To retry a generated name the server works on a copy, whose labels are then its own.
    if text(&object["metadata"]["name"]).ends_with(NAME_SUFFIX) {
        inherit_labels(object);
    }
    if object["spec"]["manualSelector"] != true {
        generate_selector(object);
    }
    inherit_labels(object);
}

/// The Job of a CronJob gets its own defaults only when it is made.
pub fn cron_job(object: &mut Json) {
    let spec = json!({
        "concurrencyPolicy": "Allow",
        "failedJobsHistoryLimit": 1,
        "jobTemplate": {"metadata": {}},
        "successfulJobsHistoryLimit": 3,
        "suspend": false,
    });
    fill(object, json!({"spec": spec}));
    set(object, "status", json!({}));
    template(object, "spec.jobTemplate.spec.template");
    fill_failure_policy(object, "spec.jobTemplate.spec");
}

fn workload(object: &mut Json, spec: Json, status: Json) {
    fill(object, json!({"spec": spec}));
    set(object, "status", status);
    template(object, "spec.template");
}

fn template(object: &mut Json, path: &str) {
    for template in at(object, path) {
        fill(template, json!({"metadata": {}}));
        at(template, "spec")
            .into_iter()
            .for_each(pod_spec::set_defaults);
    }
}

fn fill_rolling_update(object: &mut Json, path: &str, defaults: Json) {
    for strategy in at(object, path) {
        if strategy["type"] == "RollingUpdate" {
            fill(strategy, json!({"rollingUpdate": defaults}));
        }
    }
}

fn fill_failure_policy(object: &mut Json, job_spec: &str) {
    let conditions = format!("{job_spec}.podFailurePolicy.rules.onPodConditions");
    fill_at(object, &conditions, json!({"status": "True"}));
}

/// An object without labels takes those of its template.
fn inherit_labels(object: &mut Json) {
    if object["metadata"]["labels"].is_null() {
        let labels = object["spec"]["template"]["metadata"]["labels"].clone();
        fill_at(object, "metadata", json!({"labels": labels}));
    }
}

/// A Job selects its pods by its own uid.
fn generate_selector(job: &mut Json) {
    let name = &job["metadata"]["name"];
    let labels = json!({
        "batch.kubernetes.io/controller-uid": UID,
        "batch.kubernetes.io/job-name": name,
        "controller-uid": UID,
        "job-name": name,
    });
    fill_at(job, "spec.template.metadata", json!({"labels": labels}));
    let selector = json!({"matchLabels": {"batch.kubernetes.io/controller-uid": UID}});
    fill_at(job, "spec", json!({"selector": selector}));
}
