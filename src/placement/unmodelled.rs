//! The scheduling features that the filters leave out. They are named, so that an answer never
//! looks more certain than it is.

use super::constraints::REQUIRED;
use crate::model::{Fields, Value};

/// The features that this pod uses and the filters leave out. Each can only take nodes away from
/// the answer.
pub fn unmodelled(workload: &Value, pod: &Value) -> Vec<&'static str> {
    let mut features = Vec::new();
    if has_items(pod.at(&["affinity", "podAffinity", REQUIRED])) {
        features.push("inter-pod affinity");
    }
    if has_items(pod.at(&["affinity", "podAntiAffinity", REQUIRED])) {
        features.push("inter-pod anti-affinity");
    }
    if requires_topology_spread(pod) {
        features.push("topology spread");
    }
    if claims_volumes(pod) || has_items(workload.at(&["spec", "volumeClaimTemplates"])) {
        features.push("volume topology");
    }
    if uses_host_ports(pod) {
        features.push("free host ports");
    }
    if has_items(pod.field("resourceClaims")) {
        features.push("resource claims");
    }
    if has_items(pod.field("schedulingGates")) {
        features.push("scheduling gates");
    }
    if !matches!(pod.field("schedulerName").str(), "" | "default-scheduler") {
        features.push("another scheduler");
    }
    features
}

fn has_items(list: &Value) -> bool {
    !list.items().is_empty()
}

fn requires_topology_spread(pod: &Value) -> bool {
    let mut constraints = pod.field("topologySpreadConstraints").items().iter();
    constraints.any(|spread| spread.field("whenUnsatisfiable").str() != "ScheduleAnyway")
}

fn claims_volumes(pod: &Value) -> bool {
    pod.field("volumes").items().iter().any(|volume| {
        volume.field("persistentVolumeClaim").is_object() || volume.field("ephemeral").is_object()
    })
}

/// On the host's network, every container port is a host port.
fn uses_host_ports(pod: &Value) -> bool {
    let host_network = pod.field("hostNetwork").is_true();
    let containers = pod.field("containers").items().iter();
    containers
        .chain(pod.field("initContainers").items())
        .flat_map(|container| container.field("ports").items())
        .any(|port| host_network || port.field("hostPort").as_i64().is_ok_and(|port| port > 0))
}
