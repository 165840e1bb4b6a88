//! The faults that `invalid-placement` and `misplaced-field` report. They are left out by where
//! they stand, and not by what those rules found, since rules are independent.

use super::fault::{Cause, Fault};
use crate::model::{FieldPath, Fields, Step, Value};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const ANY: &str = "*";

/// The values that `invalid-placement` judges, by their path in a pod spec.
const PLACEMENT: &[&[&str]] = &[
    &["tolerations"],
    &["tolerations", ANY],
    &["tolerations", ANY, ANY],
    &["nodeSelector"],
    &["nodeSelector", ANY],
    &["affinity"],
    &["affinity", ANY],
    &["affinity", ANY, ANY],
    &["affinity", ANY, PREFERRED, ANY, "weight"],
    &["affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"],
    &["topologySpreadConstraints"],
    &["topologySpreadConstraints", ANY, "maxSkew"],
    &["topologySpreadConstraints", ANY, "whenUnsatisfiable"],
    &["resources", ANY, ANY],
    &["containers", ANY, "resources", "limits", ANY],
    &["containers", ANY, "resources", "requests", ANY],
    &["initContainers", ANY, "resources", "limits", ANY],
    &["initContainers", ANY, "resources", "requests", ANY],
];

/// The same, by how the path ends, anywhere in affinity and in spread constraints.
const IN_TERMS: &[&[&str]] = &[
    &["nodeSelectorTerms", ANY, "matchExpressions"],
    &["nodeSelectorTerms", ANY, "matchExpressions", ANY],
    &["nodeSelectorTerms", ANY, "matchExpressions", ANY, ANY],
    &[
        "nodeSelectorTerms",
        ANY,
        "matchExpressions",
        ANY,
        "values",
        ANY,
    ],
    &["nodeSelectorTerms", ANY, "matchFields", ANY, "operator"],
    &["preference", "matchExpressions", ANY, ANY],
    &["preference", "matchExpressions", ANY, "values", ANY],
    &["labelSelector", "matchLabels", ANY],
    &["topologyKey"],
];

/// The fields that `misplaced-field` looks for, in lower case.
const MISPLACED: [&str; 14] = [
    "affinity",
    "nodeaffinity",
    "nodename",
    "nodeselector",
    "nodeselectors",
    "podaffinity",
    "podantiaffinity",
    "priorityclass",
    "priorityclassname",
    "runtimeclassname",
    "schedulername",
    "toleration",
    "tolerations",
    "topologyspreadconstraints",
];

/// Where in a pod spec it looks for them.
const HOLDERS: &[&[&str]] = &[
    &[],
    &["affinity"],
    &["securityContext"],
    &["containers", ANY],
    &["initContainers", ANY],
    &["ephemeralContainers", ANY],
];

/// `template` is the path of the object's pod template.
pub fn is_reported(fault: &Fault, object: &Value, template: &FieldPath) -> bool {
    let pod = template.clone().key("spec");
    if matches!(fault.cause, Cause::Unknown(_) | Cause::Uncertain) {
        return is_miscased(fault, &pod) || is_misplaced(fault, object, template, &pod);
    }
    let Some(steps) = fault.path.0.strip_prefix(&pod.0[..]) else {
        return false;
    };
    let first = steps.first().and_then(Step::as_key);
    let is_in_terms = matches!(first, Some("affinity" | "topologySpreadConstraints"));
    PLACEMENT.iter().any(|pattern| fits(steps, pattern))
        || (is_in_terms && IN_TERMS.iter().any(|pattern| ends_with(steps, pattern)))
}

fn is_misplaced(fault: &Fault, object: &Value, template: &FieldPath, pod: &FieldPath) -> bool {
    let holder = fault.holder();
    let in_pod = holder.strip_prefix(&pod.0[..]);
    let is_searched = pod.0.starts_with(holder)
        || holder == template.clone().key("metadata").0
        || in_pod.is_some_and(|steps| HOLDERS.iter().any(|pattern| fits(steps, pattern)));
    is_searched
        && MISPLACED.contains(&key_of(fault).to_ascii_lowercase().as_str())
        && !is_empty(object.follow(&fault.path))
}

fn is_miscased(fault: &Fault, pod: &FieldPath) -> bool {
    let Cause::Unknown(Some(meant)) = &fault.cause else {
        return false;
    };
    let in_pod = fault.holder().strip_prefix(&pod.0[..]).unwrap_or_default();
    meant.eq_ignore_ascii_case(key_of(fault))
        && (fits(in_pod, &["tolerations", ANY]) || fits(in_pod, &["affinity", ANY]))
}

fn key_of(fault: &Fault) -> &str {
    let last = fault.path.0.last();
    last.and_then(Step::as_key).unwrap_or_default()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Bool(_) | Value::Number(_) => false,
        _ => value.str().is_empty() && value.items().is_empty() && value.entries().count() == 0,
    }
}

fn fits(steps: &[Step], pattern: &[&str]) -> bool {
    steps.len() == pattern.len() && ends_with(steps, pattern)
}

fn ends_with(steps: &[Step], pattern: &[&str]) -> bool {
    let mut pairs = steps.iter().rev().zip(pattern.iter().rev());
    steps.len() >= pattern.len()
        && pairs.all(|(step, word)| *word == ANY || step.as_key() == Some(word))
}
