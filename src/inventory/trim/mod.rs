//! Cuts objects down. Besides saving memory, this keeps secrets and churn out of snapshots.

mod calls;
mod fields;
mod metadata;
mod pod;
mod replicas;
mod storage;

use crate::model::kinds::group_of;
use crate::model::secret::{LAST_APPLIED, VALUE_FIELDS, is_secret, stored_copies};
use crate::model::value::{array, object, with_field};
use crate::model::{FieldPath, Fields, Step, Value, Workloads};
use fields::{each, pick};
use metadata::metadata;

/// These change with every write, and say nothing about the object.
const BOOKKEEPING: [&[&str]; 3] = [
    &["metadata", "managedFields"],
    &["metadata", "resourceVersion"],
    &["metadata", "annotations", LAST_APPLIED],
];
const WORKLOAD_FIELDS: [&str; 7] = [
    "ordinals",
    "parallelism",
    "podManagementPolicy",
    "replicas",
    "selector",
    "strategy",
    "suspend",
];

/// For rules that may read any field. No rule gets the values of a Secret other than the one that
/// it judges.
pub fn lightly(whole: &Value) -> Value {
    let mut kept = without_secret_values(whole);
    for keys in BOOKKEEPING {
        kept = with_field(&kept, keys, Value::Undefined);
    }
    kept
}

/// A Secret keeps its keys. Other objects stay as they are.
pub fn without_secret_values(whole: &Value) -> Value {
    let mut kept = whole.clone();
    if !is_secret(whole) {
        return kept;
    }
    for (annotation, _) in stored_copies(whole) {
        kept = with_field(
            &kept,
            &["metadata", "annotations", annotation],
            Value::Undefined,
        );
    }
    for field in VALUE_FIELDS
        .into_iter()
        .filter(|field| !whole.field(field).is_absent())
    {
        let blanks = whole
            .field(field)
            .entries()
            .map(|(key, _)| (key, "".into()));
        kept = with_field(&kept, &[field], object(blanks));
    }
    kept
}

/// Most of a CustomResourceDefinition is its descriptions.
fn definition(whole: &Value) -> Value {
    object([("spec", without_descriptions(whole.field("spec")))])
}

/// A property that is called `description` is a map, and stays. So does all of a literal value.
fn without_descriptions(value: &Value) -> Value {
    match value {
        Value::Array(_) => array(value.items().iter().map(without_descriptions)),
        Value::Object(_) => object(value.entries().map(|(key, inner)| match (key, inner) {
            ("description", Value::String(_)) => (key, Value::Undefined),
            ("default" | "enum", _) => (key, inner.clone()),
            _ => (key, without_descriptions(inner)),
        })),
        _ => value.clone(),
    }
}

/// For the built-in rules and the placement functions.
pub fn to_placement(whole: &Value, workloads: &Workloads) -> Value {
    let kind = whole.field("kind").str();
    let rest = match (kind, workloads.source(whole)) {
        // A Pod is its own template.
        (_, Some(source)) if source.template.0.is_empty() => {
            return replicas::share(pod::pod(whole));
        }
        (_, Some(source)) => workload(whole, &source.template),
        ("Node", _) => node(whole),
        ("CustomResourceDefinition", _) => definition(whole),
        ("ConfigMap" | "Namespace", _) => Value::Undefined,
        ("ClusterServiceVersion", _) => cluster_service_version(whole),
        ("PersistentVolumeClaim", _) => storage::claim(whole),
        ("PersistentVolume", _) => storage::volume(whole),
        ("StorageClass", _) => storage::class(whole),
        ("PodDisruptionBudget", _) => budget(whole),
        ("Service", _) if group_of(whole).is_empty() => calls::service(whole),
        ("APIService", _) => calls::api_service(whole),
        ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", _) => {
            calls::webhooks(whole)
        }
        ("Event", _) => event(whole),
        _ => with_field(&lightly(whole), &["status"], Value::Undefined),
    };
    let kept = with_field(&rest, &["apiVersion"], whole.field("apiVersion").clone());
    let kept = with_field(&kept, &["kind"], whole.field("kind").clone());
    let kept = with_field(&kept, &["metadata"], metadata(whole.field("metadata")));
    if kind != "StorageClass" {
        return kept;
    }
    // Of several default classes, the newest counts.
    let created = ["metadata", "creationTimestamp"];
    with_field(&kept, &created, whole.at(&created).clone())
}

fn node(whole: &Value) -> Value {
    let spec = pick(whole.field("spec"), &["taints", "unschedulable"]);
    let status = pick(whole.field("status"), &["allocatable", "capacity"]);
    object([("spec", spec), ("status", status)])
}

fn workload(whole: &Value, template_path: &FieldPath) -> Value {
    let template = whole.follow(template_path);
    let template = object([
        ("metadata", metadata(template.field("metadata"))),
        ("spec", pod::spec(template.field("spec"))),
    ]);
    let keys: Vec<&str> = template_path.0.iter().filter_map(Step::as_key).collect();
    let claims = whole.at(&["spec", "volumeClaimTemplates"]);
    let claims = each(claims, storage::claim_template);
    let spec = pick(whole.field("spec"), &WORKLOAD_FIELDS);
    let spec = with_field(&spec, &["volumeClaimTemplates"], claims);
    let kept = with_field(&object([("spec", spec)]), &keys, template);
    let failure = each(whole.at(&["status", "conditions"]), |condition| {
        pod::condition_if(condition, "ReplicaFailure", "True")
    });
    with_field(&kept, &["status", "conditions"], failure)
}

/// The rest of its status changes with every pod that starts or stops.
fn budget(whole: &Value) -> Value {
    let status = pick(whole.field("status"), &["desiredHealthy", "expectedPods"]);
    object([("spec", whole.field("spec").clone()), ("status", status)])
}

fn event(whole: &Value) -> Value {
    let kept = pick(whole, &["reason", "message", "lastTimestamp"]);
    let about = pick(whole.field("involvedObject"), &["kind", "name"]);
    with_field(&kept, &["involvedObject"], about)
}

fn cluster_service_version(whole: &Value) -> Value {
    let keys = ["spec", "install", "spec", "deployments"];
    with_field(
        &Value::Undefined,
        &keys,
        each(whole.at(&keys), bundled_deployment),
    )
}

fn bundled_deployment(whole: &Value) -> Value {
    let deployment = workload(whole, &FieldPath::of(&["spec", "template"]));
    let kept = pick(whole, &["name", "label"]);
    with_field(&kept, &["spec"], deployment.field("spec").clone())
}
