//! The ways in which a pod selects other pods: affinity terms and spread constraints.

use std::fmt;
use std::sync::Arc;

use crate::model::{Fields, LabelSelector, Operator, Requirement, Value};
use crate::placement::constraints::REQUIRED;

/// All that a term can see of a pod.
#[derive(Clone, Debug, PartialEq)]
pub struct PodLabels {
    pub namespace: Arc<str>,
    pub namespace_labels: Value,
    pub labels: Value,
}

/// Selects pods by their labels and their namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct PodSelector {
    /// Without one, no pod is selected.
    pub labels: Option<LabelSelector>,
    pub namespaces: Vec<String>,
    /// Selects further namespaces.
    pub namespace_selector: Option<LabelSelector>,
}

/// A required term of a pod affinity or anti-affinity.
#[derive(Clone, Debug, PartialEq)]
pub struct AffinityTerm {
    pub pods: PodSelector,
    pub topology_key: String,
}

/// A topology spread constraint with `DoNotSchedule`.
#[derive(Clone, Debug, PartialEq)]
pub struct SpreadConstraint {
    pub pods: PodSelector,
    pub topology_key: String,
    pub max_skew: i64,
    pub min_domains: usize,
    pub honors_node_affinity: bool,
    pub honors_taints: bool,
}

impl PodSelector {
    /// Reads the selectors of a term or a constraint of the pod `owner`.
    fn new(term: &Value, owner: &PodLabels) -> Self {
        let namespace_selector = selector(term.field("namespaceSelector"));
        let listed = term.field("namespaces").items();
        let mut namespaces: Vec<_> = listed.iter().map(Fields::spelling).collect();
        namespaces.sort();
        namespaces.dedup();
        if namespaces.is_empty() && namespace_selector.is_none() {
            namespaces.push(owner.namespace.to_string());
        }
        let mut labels = selector(term.field("labelSelector"));
        if let Some(labels) = &mut labels {
            add_label_keys(labels, term.field("matchLabelKeys"), Operator::In, owner);
            add_label_keys(
                labels,
                term.field("mismatchLabelKeys"),
                Operator::NotIn,
                owner,
            );
        }
        Self {
            labels,
            namespaces,
            namespace_selector,
        }
    }

    pub fn matches(&self, pod: &PodLabels) -> bool {
        let labels = self.labels.as_ref();
        labels.is_some_and(|selector| selector.matches(&pod.labels)) && self.covers_namespace(pod)
    }

    pub fn covers_namespace(&self, pod: &PodLabels) -> bool {
        let selector = self.namespace_selector.as_ref();
        self.namespaces.iter().any(|name| **name == *pod.namespace)
            || selector.is_some_and(|selector| selector.matches(&pod.namespace_labels))
    }

    /// The requirements of which every selected pod has one of the values.
    pub fn required_values(&self) -> impl Iterator<Item = &Requirement> {
        let requirements = self.labels.iter().flat_map(|selector| &selector.0);
        requirements.filter(|requirement| requirement.operator == Operator::In)
    }
}

/// Reads like `pods with app=web`.
impl fmt::Display for PodSelector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.labels {
            None => out.write_str("the pods of a labelSelector that is missing"),
            Some(selector) if selector.0.is_empty() => out.write_str("any pods"),
            Some(selector) => {
                let parts: Vec<_> = selector.0.iter().map(ToString::to_string).collect();
                write!(out, "pods with {}", parts.join(","))
            }
        }
    }
}

impl AffinityTerm {
    /// The required terms under `podAffinity` or `podAntiAffinity` of a pod spec.
    pub fn list(pod: &Value, affinity: &str, owner: &PodLabels) -> Vec<Self> {
        let terms = pod.at(&["affinity", affinity, REQUIRED]).items().iter();
        terms
            .map(|term| Self {
                pods: PodSelector::new(term, owner),
                topology_key: term.field("topologyKey").spelling(),
            })
            .collect()
    }
}

impl SpreadConstraint {
    pub fn list(pod: &Value, owner: &PodLabels) -> Vec<Self> {
        let constraints = pod.field("topologySpreadConstraints").items().iter();
        constraints
            .filter(|constraint| constraint.field("whenUnsatisfiable").str() != "ScheduleAnyway")
            .map(|constraint| Self {
                pods: PodSelector::new(constraint, owner),
                topology_key: constraint.field("topologyKey").spelling(),
                max_skew: constraint.field("maxSkew").as_u32().unwrap_or(1).into(),
                min_domains: constraint.field("minDomains").as_u32().unwrap_or(1) as usize,
                honors_node_affinity: constraint.field("nodeAffinityPolicy").str() != "Ignore",
                honors_taints: constraint.field("nodeTaintsPolicy").str() == "Honor",
            })
            .collect()
    }

    /// The scheduler counts no pod for an empty selector, although that matches every pod.
    pub fn counts_pods(&self) -> bool {
        let selector = self.pods.labels.as_ref();
        selector.is_some_and(|selector| !selector.0.is_empty())
    }
}

fn selector(written: &Value) -> Option<LabelSelector> {
    (!written.is_absent()).then(|| LabelSelector::from_value(written))
}

/// Adds the owner's values of these labels, as the API server does when it creates the pod. A
/// stored Pod has them already.
fn add_label_keys(selector: &mut LabelSelector, keys: &Value, operator: Operator, of: &PodLabels) {
    for key in keys.items() {
        let value = of.labels.field(key.str());
        // The selector may name the key itself, as with `Exists` beside `mismatchLabelKeys`.
        let mut known = selector.0.iter();
        let is_merged = known.any(|known| known.key == key.str() && known.operator == operator);
        if !value.is_absent() && !is_merged {
            selector.0.push(Requirement {
                key: key.spelling(),
                operator,
                values: vec![value.spelling()],
            });
        }
    }
}
