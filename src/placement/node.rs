//! What placement reads of a Node. A pool has the same shape, so the filters treat both alike.

use super::open_labels::OpenLabels;
use super::pool::PoolTemplate;
use super::resources::Resources;
use super::taint::Taint;
use crate::model::value::with_field;
use crate::model::{Fields, Requirement, Value};

/// Labels by which providers and people name a node's pool, the most specific first.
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

/// A Node, or a pool that stands for nodes that may not exist yet.
#[derive(Clone, Debug)]
pub struct Node {
    /// A pool's name is `Kind/name`, which no Node can be called.
    pub name: String,
    pub labels: Value,
    pub taints: Vec<Taint>,
    /// The Node's `spec.unschedulable`.
    pub cordoned: bool,
    /// Absent where the size is unknown, in which case every request fits.
    pub allocatable: Option<Resources>,
    /// Present for a pool, and only for a pool.
    pub(super) open_labels: Option<OpenLabels>,
}

impl Node {
    /// Reads a Node or an object of any of the pool kinds.
    pub fn from_object(object: &Value) -> Self {
        if object.field("kind").str() != "Node" {
            return Self::from_pool(PoolTemplate::from_object(object));
        }
        // The API server copies capacity where allocatable is missing.
        let status = object.field("status");
        let allocatable = Resources::if_listed(status.field("allocatable"))
            .or_else(|| Resources::if_listed(status.field("capacity")));
        Self {
            name: object.at(&["metadata", "name"]).spelling(),
            labels: with_beta_labels(object.at(&["metadata", "labels"]).clone()),
            taints: Taint::list(object.at(&["spec", "taints"])),
            cordoned: object.at(&["spec", "unschedulable"]).is_true(),
            allocatable,
            open_labels: None,
        }
    }

    fn from_pool(pool: PoolTemplate) -> Self {
        Self {
            name: pool.name,
            labels: with_beta_labels(pool.labels),
            taints: pool.taints,
            cordoned: false,
            allocatable: pool.allocatable,
            open_labels: Some(pool.open_labels),
        }
    }

    /// Whether this stands for a pool, and not for one Node.
    pub fn is_pool(&self) -> bool {
        self.open_labels.is_some()
    }

    /// Whether both have the same labels, taints and size, or leave the same open.
    pub fn is_like(&self, other: &Self) -> bool {
        self.labels == other.labels
            && self.taints == other.taints
            && self.cordoned == other.cordoned
            && self.allocatable == other.allocatable
            && self.open_labels == other.open_labels
    }

    /// Whether this node, or some node of this pool, meets all these requirements on one label.
    pub(super) fn may_satisfy(&self, key: &str, requirements: &[&Requirement]) -> bool {
        let label = match (self.labels.field(key), &self.open_labels) {
            (Value::Undefined, Some(open)) => return open.may_satisfy(key, requirements),
            (Value::Undefined, None) => None,
            (label, _) => Some(label.spelling()),
        };
        requirements
            .iter()
            .all(|requirement| requirement.accepts(label.as_deref()))
    }

    /// The column under which a table shows this node: its pool, or else its roles, or else the
    /// keys of its taints.
    pub fn group(&self) -> String {
        if self.is_pool() {
            return self.name.clone();
        }
        for key in POOL_LABELS {
            let pool = self.labels.field(key).str();
            if !pool.is_empty() {
                return pool.to_owned();
            }
        }
        let roles = self.roles();
        if !roles.is_empty() {
            return roles.join(",");
        }
        let taints = self.custom_taint_keys();
        if !taints.is_empty() {
            return taints.join(",");
        }
        "nodes".to_owned()
    }

    fn roles(&self) -> Vec<&str> {
        self.labels
            .entries()
            .filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"))
            .collect()
    }

    /// Leaves out the taints that Kubernetes sets for a node's conditions, which come and go.
    fn custom_taint_keys(&self) -> Vec<&str> {
        self.taints
            .iter()
            .map(|taint| taint.key.as_str())
            .filter(|key| !key.starts_with("node.kubernetes.io/"))
            .collect()
    }
}

/// Adds the deprecated labels that the node controller keeps beside their successors, so that a
/// file need not have them.
fn with_beta_labels(mut labels: Value) -> Value {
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
