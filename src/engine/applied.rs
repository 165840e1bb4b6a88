//! Prepares an object from a file for rules that want it as a cluster would hold it.

use crate::model::kinds::{is_cluster_scoped, known};
use crate::model::value::with_field;
use crate::model::{Fields, Value, Workloads};

const NAMESPACE: [&str; 2] = ["metadata", "namespace"];

/// A namespaced object that names no namespace lands in `default`, and a cluster-scoped object
/// loses the one that it names. The scope of other kinds is not known, so they stay as written.
pub fn as_applied(written: &Value, workloads: &Workloads) -> Value {
    let has_namespace = !written.at(&NAMESPACE).str().is_empty();
    match (
        has_namespace,
        is_cluster_scoped(written.field("kind").str()),
    ) {
        (true, true) if is_known(written) => with_field(written, &NAMESPACE, Value::Undefined),
        (false, false) if workloads.source(written).is_some() || is_known(written) => {
            with_field(written, &NAMESPACE, "default".into())
        }
        _ => written.clone(),
    }
}

fn is_known(object: &Value) -> bool {
    known().any(|kind| kind.matches(object))
}
