//! Cuts objects down. Besides saving memory, this keeps secrets and churn out of snapshots.

use crate::model::secret::{LAST_APPLIED, VALUE_FIELDS, is_secret, stored_copies};
use crate::model::value::{array, object, with_field};
use crate::model::{FieldPath, Fields, Step, Value, Workloads};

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

/// For rules that may read any field. No rule gets the values of a Secret other than the one that it judges.
pub fn lightly(whole: &Value) -> Value {
    let noise: [&[&str]; 3] = [
        &["metadata", "managedFields"],
        &["metadata", "resourceVersion"],
        &["metadata", "annotations", LAST_APPLIED],
    ];
    noise
        .iter()
        .fold(without_secret_values(whole), |kept, keys| {
            with_field(&kept, keys, Value::Undefined)
        })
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
        ("Node", _) => object([
            (
                "spec",
                pick(whole.field("spec"), &["taints", "unschedulable"]),
            ),
            (
                "status",
                pick(whole.field("status"), &["allocatable", "capacity"]),
            ),
        ]),
        ("Namespace", _) => Value::Undefined,
        ("ClusterServiceVersion", _) => bundle(whole),
        _ => with_field(&lightly(whole), &["status"], Value::Undefined),
    };
    let head = [
        ("apiVersion", whole.field("apiVersion").clone()),
        ("kind", whole.field("kind").clone()),
    ];
    let kept = head
        .into_iter()
        .fold(rest, |kept, (key, value)| with_field(&kept, &[key], value));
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

fn workload(whole: &Value, template_path: &FieldPath) -> Value {
    let template = whole.follow(template_path);
    let template = object([
        ("metadata", metadata(template.field("metadata"))),
        ("spec", pod(template.field("spec"))),
    ]);
    let keys = template_path.0.iter().filter_map(|step| {
        if let Step::Key(key) = step {
            Some(key.as_str())
        } else {
            None
        }
    });
    let keys: Vec<&str> = keys.collect();
    if keys.is_empty() {
        return with_field(
            &template,
            &["status"],
            pick(whole.field("status"), &["phase"]),
        );
    }
    let spec = pick(whole.field("spec"), &["replicas", "selector"]);
    let claims = each(whole.at(&["spec", "volumeClaimTemplates"]), |_| {
        Value::new_object()
    });
    with_field(
        &object([("spec", with_field(&spec, &["volumeClaimTemplates"], claims))]),
        &keys,
        template,
    )
}

fn pod(whole: &Value) -> Value {
    let container = |container: &Value| {
        let on_host = |port: &&Value| {
            !port.field("hostPort").is_absent() || whole.field("hostNetwork").is_true()
        };
        let ports = each(container.field("ports"), |port| {
            Some(port)
                .filter(on_host)
                .cloned()
                .unwrap_or(Value::Undefined)
        });
        with_field(
            &pick(container, &["name", "resources", "restartPolicy"]),
            &["ports"],
            ports,
        )
    };
    // Host paths tell a node agent, and claims tie a pod to its volumes' nodes.
    let volume =
        |volume: &Value| match pick(volume, &["hostPath", "persistentVolumeClaim", "ephemeral"]) {
            Value::Undefined => Value::Undefined,
            source => with_field(&source, &["name"], volume.field("name").clone()),
        };
    let scheduler =
        Some(whole.field("schedulerName")).filter(|name| name.str() != "default-scheduler");
    let parts = [
        ("containers", each(whole.field("containers"), container)),
        (
            "initContainers",
            each(whole.field("initContainers"), container),
        ),
        ("volumes", each(whole.field("volumes"), volume)),
        (
            "schedulerName",
            scheduler.cloned().unwrap_or(Value::Undefined),
        ),
    ];
    parts
        .into_iter()
        .fold(pick(whole, &POD_FIELDS), |kept, (key, value)| {
            with_field(&kept, &[key], value)
        })
}

fn bundle(whole: &Value) -> Value {
    let keys = ["spec", "install", "spec", "deployments"];
    let deployment = |entry: &Value| {
        let spec = workload(entry, &FieldPath::of(&["spec", "template"]))
            .field("spec")
            .clone();
        with_field(&pick(entry, &["name", "label"]), &["spec"], spec)
    };
    with_field(&Value::Undefined, &keys, each(whole.at(&keys), deployment))
}
