//! The scheduling features that an answer leaves out. They are named, so that it never looks more
//! certain than it is. Each can only take nodes away from the answer.

use super::constraints::REQUIRED;
use super::scheduler::HostPort;
use crate::model::{Fields, Value};

/// What a pod uses that depends on the pods which are running.
pub fn depends_on_other_pods(pod: &Value) -> Vec<&'static str> {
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
    if !HostPort::list(pod).is_empty() {
        features.push("free host ports");
    }
    features
}

/// What a pod uses that no filter here covers.
pub fn never_modelled(pod: &Value) -> Vec<&'static str> {
    let mut features = Vec::new();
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

/// What a pod uses that the filters which read only Nodes leave out.
pub fn unmodelled(workload: &Value, pod: &Value) -> Vec<&'static str> {
    let mut features = depends_on_other_pods(pod);
    if claims_volumes(pod) || has_items(workload.at(&["spec", "volumeClaimTemplates"])) {
        features.push("volume topology");
    }
    features.extend(never_modelled(pod));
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
