//! What placement reads of a Pod, and of a template's pod spec.

use super::fields::{each, each_field, keep_if, pick};
use super::metadata::metadata;
use crate::model::value::{array, object, or_undefined, with_field};
use crate::model::{Fields, Value, is_ready};

const POD_FIELDS: [&str; 15] = [
    "affinity",
    "hostNetwork",
    "hostPID",
    "nodeName",
    "nodeSelector",
    "os",
    "overhead",
    "priority",
    "priorityClassName",
    "resourceClaims",
    "resources",
    "runtimeClassName",
    "schedulingGates",
    "tolerations",
    "topologySpreadConstraints",
];

pub fn pod(whole: &Value) -> Value {
    each_field(whole, |key, field| match key {
        "metadata" => metadata(field),
        "spec" => spec(field),
        "status" => status(whole),
        _ => keep_if(matches!(key, "apiVersion" | "kind"), field),
    })
}

pub fn spec(whole: &Value) -> Value {
    let host_network = whole.field("hostNetwork").is_true();
    each_field(whole, |key, field| match key {
        "containers" | "initContainers" => each(field, |own| container(own, host_network)),
        "volumes" => each(field, volume),
        "schedulerName" => keep_if(field.str() != "default-scheduler", field),
        "preemptionPolicy" => keep_if(field.str() != "PreemptLowerPriority", field),
        _ => keep_if(POD_FIELDS.contains(&key), field),
    })
}

/// Only the ports that take a port of the node are kept.
fn container(whole: &Value, host_network: bool) -> Value {
    each_field(whole, |key, field| match key {
        "ports" => each(field, |port| {
            keep_if(host_network || !port.field("hostPort").is_absent(), port)
        }),
        _ => keep_if(matches!(key, "name" | "resources" | "restartPolicy"), field),
    })
}

/// A host path is the sign of a node agent, a claim ties a pod to its volume's nodes, and an
/// `emptyDir` stops a drain.
fn volume(whole: &Value) -> Value {
    let kept = each_field(whole, |key, field| match key {
        "emptyDir" if field.is_object() => field.clone(),
        "name" | "hostPath" | "persistentVolumeClaim" | "ephemeral" => keep_if(true, field),
        _ => Value::Undefined,
    });
    let has_source = kept.entries().any(|(key, _)| key != "name");
    or_undefined(has_source.then_some(kept))
}

/// Of the conditions, only bad news is kept. So a running Pod that has none is ready.
fn status(pod: &Value) -> Value {
    let whole = pod.field("status");
    let kept = pick(whole, &["phase", "nominatedNodeName"]);
    let conditions = whole.field("conditions");
    let bad_news = if whole.field("phase").str() == "Running" && !is_ready(pod) {
        array([object([
            ("type", "Ready".into()),
            ("status", "False".into()),
        ])])
    } else {
        each(conditions, |it| condition_if(it, "PodScheduled", "False"))
    };
    with_field(&kept, &["conditions"], bad_news)
}

pub fn condition_if(condition: &Value, name: &str, status: &str) -> Value {
    let is_wanted =
        condition.field("type").str() == name && condition.field("status").str() == status;
    or_undefined(is_wanted.then(|| pick(condition, &["type", "status", "message"])))
}
