use super::pool::{self, OpenLabels};
use super::{Resources, Taint};
use crate::model::value::with_field;
use crate::model::{Fields, Requirement, Value};

/// A Node, or a pool that stands for nodes that may not exist yet.
#[derive(Clone, Debug)]
pub struct Node {
    /// A pool's is `Kind/name`, which no Node can be called.
    pub name: String,
    pub labels: Value,
    pub taints: Vec<Taint>,
    pub cordoned: bool,
    /// Absent where the size is unknown: then every request fits.
    pub allocatable: Option<Resources>,
    /// Only for a pool.
    pub(super) open_labels: Option<OpenLabels>,
}

/// Labels by which providers and people name a node's pool, most telling first.
const POOL_LABELS: [&str; 9] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "hypershift.openshift.io/nodePool",
    "kops.k8s.io/instancegroup",
    "doks.digitalocean.com/node-pool",
    "nodepool",
    "pool",
];

impl Node {
    /// Reads a Node or any of the pool kinds.
    pub fn from_object(object: &Value) -> Self {
        if object.field("kind").str() != "Node" {
            return pool::read(object);
        }
        let status = object.field("status");
        // The API server copies capacity where allocatable is missing. A file with neither says nothing of size.
        let size = [status.field("allocatable"), status.field("capacity")]
            .into_iter()
            .find(|list| list.entries().next().is_some());
        Self {
            name: object.at(&["metadata", "name"]).spelling(),
            labels: with_beta_labels(object.at(&["metadata", "labels"]).clone()),
            taints: object
                .at(&["spec", "taints"])
                .items()
                .iter()
                .map(Taint::from_value)
                .collect(),
            cordoned: object.at(&["spec", "unschedulable"]).is_true(),
            allocatable: size.map(Resources::from_value),
            open_labels: None,
        }
    }

    pub fn is_pool(&self) -> bool {
        self.open_labels.is_some()
    }

    /// Whether this node, or some node of this pool, meets all these requirements on one label.
    pub(super) fn may_satisfy(&self, key: &str, wanted: &[&Requirement]) -> bool {
        let all_accept =
            |label: Option<&str>| wanted.iter().all(|requirement| requirement.accepts(label));
        match (self.labels.field(key), &self.open_labels) {
            (Value::Undefined, Some(open)) => open.may_satisfy(key, wanted),
            (Value::Undefined, None) => all_accept(None),
            (label, _) => all_accept(Some(&label.spelling())),
        }
    }

    /// The column under which a table shows this node: its pool, or else its roles, or else its taints.
    pub fn group(&self) -> String {
        if self.is_pool() {
            return self.name.clone();
        }
        if let Some(pool) = POOL_LABELS.iter().find_map(|key| {
            self.labels
                .field(key)
                .text()
                .filter(|pool| !pool.is_empty())
        }) {
            return pool.to_owned();
        }
        let mut parts: Vec<_> = self
            .labels
            .entries()
            .filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"))
            .collect();
        if parts.is_empty() {
            parts.extend(
                self.taints
                    .iter()
                    .map(|taint| taint.key.as_str())
                    .filter(|key| !key.starts_with("node.kubernetes.io/")),
            );
        }
        if parts.is_empty() {
            "nodes".to_owned()
        } else {
            parts.join(",")
        }
    }
}

/// The node controller keeps these retired labels beside their successors, so a file need not have them.
pub(super) fn with_beta_labels(mut labels: Value) -> Value {
    for (key, beta) in [
        ("kubernetes.io/os", "beta.kubernetes.io/os"),
        ("kubernetes.io/arch", "beta.kubernetes.io/arch"),
    ] {
        if labels.field(beta).is_absent() && !labels.field(key).is_absent() {
            labels = with_field(&labels, &[beta], labels.field(key).clone());
        }
    }
    labels
}
