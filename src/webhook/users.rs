//! Which requesting users are the cluster itself. Unlike an owner reference, a user name cannot be forged.

use super::review::Request;
use crate::model::{Fields, Workloads};

pub const KUBELET: &str = "system:node:";
/// The controllers share this name unless they run with `--use-service-account-credentials`.
const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";

pub const WORKLOAD_CONTROLLERS: [&str; 9] = [
    CONTROLLER_MANAGER,
    "system:serviceaccount:kube-system:cronjob-controller",
    "system:serviceaccount:kube-system:daemon-set-controller",
    "system:serviceaccount:kube-system:deployment-controller",
    "system:serviceaccount:kube-system:job-controller",
    "system:serviceaccount:kube-system:replicaset-controller",
    "system:serviceaccount:kube-system:replication-controller",
    "system:serviceaccount:kube-system:statefulset-controller",
    "system:serviceaccount:openshift-infra:deploymentconfig-controller",
];

/// How the names start of the users whose changes to Nodes are never held up.
pub const NODE_KEEPERS: [&str; 5] = [
    KUBELET,
    CONTROLLER_MANAGER,
    "system:cloud-controller-manager",
    "system:serviceaccount:kube-system:",
    "system:serviceaccount:openshift-",
];

/// Whether a controller made the object from a workload, which was judged in its place.
pub fn is_generated(request: &Request, workloads: &Workloads, trusted: &[String]) -> bool {
    let user = request.user();
    let owners = request
        .object()
        .at(&["metadata", "ownerReferences"])
        .items();
    let is_mirror = |node| {
        owners
            .iter()
            .any(|owner| (owner.field("kind").str(), owner.field("name").str()) == ("Node", node))
    };
    let by_controller = WORKLOAD_CONTROLLERS.contains(&user)
        || trusted.iter().any(|name| name == user)
        || user.strip_prefix(KUBELET).is_some_and(is_mirror);
    by_controller && workloads.is_generated(request.object())
}

pub fn keeps_nodes(user: &str, trusted: &[String]) -> bool {
    NODE_KEEPERS.iter().any(|start| user.starts_with(start))
        || trusted.iter().any(|name| name == user)
}
