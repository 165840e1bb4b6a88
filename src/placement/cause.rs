//! Why a filter refuses a node, and the least change that would lift the refusal.

use std::sync::Arc;

use super::constraints::SelectorSource;
use super::taint::Taint;
use crate::model::{Quantity, Requirement};

/// One filter's reason for refusing some nodes.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The pod names another node.
    NodeName(String),
    /// The node's labels fail this entry of a node selector.
    Selector(Requirement, SelectorSource),
    /// The nearest term of the required node affinity fails on these expressions. The list is
    /// empty if every term is empty.
    Affinity(Vec<Requirement>),
    /// No node of a pool can meet all of these requirements, which are about one label.
    Contradiction(Vec<Requirement>),
    /// The node is marked unschedulable.
    Cordon,
    /// The pod does not tolerate this taint.
    Taint(Arc<Taint>),
    /// The pod requests more of a resource than is allocatable.
    Resource {
        name: String,
        requested: Quantity,
        /// The largest allocatable amount among the refused nodes.
        most: Quantity,
    },
}

impl Cause {
    /// The name by which policies and JSON output know this kind of cause.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NodeName(_) => "nodeName",
            Self::Selector(..) | Self::Contradiction(_) => "selector",
            Self::Affinity(_) => "affinity",
            Self::Cordon => "cordon",
            Self::Taint(_) => "taint",
            Self::Resource { .. } => "resource",
        }
    }

    /// Whether the pod does not select the nodes. With any other cause, the nodes turn it away.
    pub fn is_choice(&self) -> bool {
        matches!(
            self,
            Self::NodeName(_) | Self::Selector(..) | Self::Affinity(_) | Self::Contradiction(_)
        )
    }

    /// The cause as a phrase for a message.
    pub fn reason(&self) -> String {
        match self {
            Self::NodeName(name) => format!("nodeName is {name}"),
            Self::Selector(requirement, source) => format!("{source} needs {requirement}"),
            Self::Affinity(unmet) if unmet.is_empty() => {
                "node affinity needs a term that is not empty".to_owned()
            }
            Self::Affinity(unmet) => format!("node affinity needs {}", all_of(unmet)),
            Self::Contradiction(clash) => format!("no node can have both {}", all_of(clash)),
            Self::Cordon => "cordoned".to_owned(),
            Self::Taint(taint) => format!("taint {taint} is not tolerated"),
            Self::Resource {
                name,
                requested,
                most,
            } => format!(
                "requests {} {name}, and at most {} is allocatable",
                requested.format(name),
                most.format(name)
            ),
        }
    }

    /// The least change that lifts this refusal.
    pub fn remedy(&self) -> String {
        match self {
            Self::NodeName(_) => "remove nodeName".to_owned(),
            Self::Selector(requirement, source) => format!("drop {requirement} from {source}"),
            Self::Affinity(unmet) if unmet.is_empty() => {
                "remove the required node affinity".to_owned()
            }
            // The advice is not to drop them, because a term that is left empty matches no node.
            Self::Affinity(unmet) => format!("widen {} in the node affinity", all_of(unmet)),
            Self::Contradiction(_) => "drop one of them".to_owned(),
            Self::Cordon => "uncordon the node".to_owned(),
            Self::Taint(taint) => toleration_remedy(taint),
            Self::Resource { name, most, .. } => request_remedy(name, *most),
        }
    }

    /// The keys of the labels that the pod and the nodes disagree on.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let unmet = match self {
            Self::Selector(requirement, _) => std::slice::from_ref(requirement),
            Self::Affinity(unmet) => unmet,
            _ => &[],
        };
        unmet
            .iter()
            .map(|requirement| requirement.key.as_str())
            .filter(|key| *key != "metadata.name")
    }
}

/// Advises the narrowest toleration of a taint.
fn toleration_remedy(taint: &Taint) -> String {
    let Taint { key, value, effect } = taint;
    let effect = effect.name();
    if value.is_empty() {
        format!("tolerate {{key: {key}, operator: Exists, effect: {effect}}}")
    } else {
        format!("tolerate {{key: {key}, value: {value:?}, effect: {effect}}}")
    }
}

fn request_remedy(resource: &str, allocatable: Quantity) -> String {
    if allocatable != Quantity::ZERO {
        let most = allocatable.format(resource);
        format!("request at most {most} {resource}")
    } else if resource == "pods" {
        "let the node allocate pods".to_owned()
    } else {
        format!("request no {resource}")
    }
}

/// Joins requirements as in `zone=a and gpu`.
pub(super) fn all_of(requirements: &[Requirement]) -> String {
    let texts: Vec<_> = requirements.iter().map(ToString::to_string).collect();
    texts.join(" and ")
}
