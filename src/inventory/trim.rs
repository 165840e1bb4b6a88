//! Cuts objects down. Besides saving memory, this keeps secrets and churn out of snapshots.

use crate::model::secret::{LAST_APPLIED, VALUE_FIELDS, is_secret, stored_copies};
use crate::model::value::{array, object, or_undefined, with_field};
use crate::model::{FieldPath, Fields, Step, Value, Workloads};

/// These change with every write, and say nothing about the object.
const BOOKKEEPING: [&[&str]; 3] = [
    &["metadata", "managedFields"],
    &["metadata", "resourceVersion"],
    &["metadata", "annotations", LAST_APPLIED],
];
/// The prefixes of the annotations that placement and the built-in rules read.
const ANNOTATIONS: [&str; 7] = [
    "moorline/",
    "helm.sh/hook",
    "meta.helm.sh/",
    "scheduler.alpha.kubernetes.io/",
    "openshift.io/node-selector",
    "openshift.io/sa.scc.uid-range",
    "kubernetes.io/config.source",
];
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

/// For the built-in rules and the placement functions.
pub fn to_placement(whole: &Value, workloads: &Workloads) -> Value {
    let kind = whole.field("kind").str();
    let rest = match (kind, workloads.source(whole)) {
        (_, Some(source)) => workload(whole, &source.template),
        ("Node", _) => node(whole),
        ("Namespace", _) => Value::Undefined,
        ("ClusterServiceVersion", _) => cluster_service_version(whole),
        _ => with_field(&lightly(whole), &["status"], Value::Undefined),
    };
    let kept = with_field(&rest, &["apiVersion"], whole.field("apiVersion").clone());
    let kept = with_field(&kept, &["kind"], whole.field("kind").clone());
    with_field(&kept, &["metadata"], metadata(whole.field("metadata")))
}

/// The named fields, or nothing if none is there. Keys are shared with the original.
fn pick(value: &Value, keys: &[&str]) -> Value {
    pick_where(value, |key| keys.contains(&key))
}

fn pick_where(value: &Value, wanted: impl Fn(&str) -> bool) -> Value {
    let Value::Object(fields) = value else {
        return Value::Undefined;
    };
    let mut picked = fields
        .iter()
        .filter(|(key, value)| wanted(key.str()) && !is_blank(value))
        .peekable();
    if picked.peek().is_none() {
        Value::Undefined
    } else {
        object(picked.map(|(key, value)| (key.clone(), value.clone())))
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_absent() || matches!(value, Value::Object(fields) if fields.is_empty())
}

/// The trimmed items, or nothing if none is left.
fn each(list: &Value, trim: impl Fn(&Value) -> Value) -> Value {
    let kept: Vec<Value> = list
        .items()
        .iter()
        .map(trim)
        .filter(|item| !item.is_absent())
        .collect();
    if kept.is_empty() {
        Value::Undefined
    } else {
        array(kept)
    }
}

fn metadata(whole: &Value) -> Value {
    let annotations = pick_where(whole.field("annotations"), |key| {
        ANNOTATIONS.iter().any(|kept| key.starts_with(kept))
    });
    let owners = each(whole.field("ownerReferences"), |owner| {
        pick(owner, &["apiVersion", "kind", "name", "controller"])
    });
    let kept = with_field(
        &pick(whole, &["name", "generateName", "namespace", "labels"]),
        &["annotations"],
        annotations,
    );
    with_field(&kept, &["ownerReferences"], owners)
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
        ("spec", pod(template.field("spec"))),
    ]);
    let keys: Vec<&str> = template_path.0.iter().filter_map(Step::as_key).collect();
    // A Pod is its own template.
    if keys.is_empty() {
        let status = pick(whole.field("status"), &["phase"]);
        return with_field(&template, &["status"], status);
    }
    let claims = whole.at(&["spec", "volumeClaimTemplates"]);
    let claims = each(claims, |_| Value::new_object());
    let spec = pick(whole.field("spec"), &["replicas", "selector"]);
    let spec = with_field(&spec, &["volumeClaimTemplates"], claims);
    with_field(&object([("spec", spec)]), &keys, template)
}

fn pod(whole: &Value) -> Value {
    let host_network = whole.field("hostNetwork").is_true();
    let mut kept = pick(whole, &POD_FIELDS);
    for list in ["containers", "initContainers"] {
        let containers = each(whole.field(list), |own| container(own, host_network));
        kept = with_field(&kept, &[list], containers);
    }
    let scheduler = whole.field("schedulerName");
    if scheduler.str() != "default-scheduler" {
        kept = with_field(&kept, &["schedulerName"], scheduler.clone());
    }
    with_field(&kept, &["volumes"], each(whole.field("volumes"), volume))
}

/// Only the ports that take a port of the node are kept.
fn container(whole: &Value, host_network: bool) -> Value {
    let ports = each(whole.field("ports"), |port| {
        let is_on_host = host_network || !port.field("hostPort").is_absent();
        or_undefined(is_on_host.then(|| port.clone()))
    });
    let kept = pick(whole, &["name", "resources", "restartPolicy"]);
    with_field(&kept, &["ports"], ports)
}

/// A host path is the sign of a node agent, and a claim ties a pod to its volume's nodes.
fn volume(whole: &Value) -> Value {
    match pick(whole, &["hostPath", "persistentVolumeClaim", "ephemeral"]) {
        Value::Undefined => Value::Undefined,
        source => with_field(&source, &["name"], whole.field("name").clone()),
    }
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
