//! The label selectors by which a policy chooses its objects and their namespaces. One that the API
//! server would refuse is refused here too, since it would select everything or nothing.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{FieldPath, Fields, LabelSelector, Operator, Problem, Requirement, Value};
use crate::policy::Document;

/// The API server gives every Namespace this label.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Read only to refuse a mistyped key.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenSelector {
    #[serde(rename = "matchLabels")]
    _labels: Option<BTreeMap<String, String>>,
    #[serde(rename = "matchExpressions")]
    _expressions: Option<Vec<serde_json::Value>>,
}

/// None if the document has no selector there.
pub fn read(document: &Document, at: &FieldPath) -> Result<Option<LabelSelector>, Problem> {
    let written = document.value().follow(at);
    for (index, expression) in written.field("matchExpressions").items().iter().enumerate() {
        if let Some(cause) = mistake(&Requirement::from_value(expression)) {
            let path = at.clone().key("matchExpressions").index(index);
            return Err(document.problem(&path, cause));
        }
    }
    Ok((!written.is_absent()).then(|| LabelSelector::from_value(written)))
}

fn mistake(requirement: &Requirement) -> Option<&'static str> {
    let has_values = !requirement.values.is_empty();
    match requirement.operator {
        _ if requirement.key.is_empty() => Some("an expression needs a `key`"),
        Operator::In | Operator::NotIn => (!has_values).then_some("In and NotIn need `values`"),
        Operator::Exists | Operator::DoesNotExist => {
            has_values.then_some("Exists and DoesNotExist take no `values`")
        }
        _ => Some("the operators are In, NotIn, Exists and DoesNotExist"),
    }
}

/// Whether the selector asks for more of a Namespace than its name.
pub fn needs_labels(selector: &LabelSelector) -> bool {
    selector.0.iter().any(|own| own.key != NAME_LABEL)
}

/// A Namespace's name is known without the Namespace, so requirements on that are tried first.
pub fn selects_namespace(
    selector: &LabelSelector,
    name: &str,
    namespace: &Value,
) -> Result<bool, String> {
    let requirements = selector.0.iter();
    let (by_name, others): (Vec<_>, Vec<_>) = requirements.partition(|own| own.key == NAME_LABEL);
    if !by_name.iter().all(|own| own.accepts(Some(name))) {
        return Ok(false);
    }
    if !others.is_empty() && namespace.is_absent() {
        return Err(format!(
            "its namespaceSelector needs the labels of Namespace {name}, which is not in the \
             inventory; add its manifest, or use --inventory or --live"
        ));
    }
    let labels = namespace.at(&["metadata", "labels"]);
    Ok(others
        .iter()
        .all(|own| own.accepts(labels.field(&own.key).text())))
}
