//! What `whatif` foresees beside its findings: the pods that go, and the workloads that lose or
//! gain nodes. The JSON report holds these types as they are, so their fields are a contract.

use serde::Serialize;

use crate::model::Identity;
use crate::placement::Names;

/// The effects of one change to nodes.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// The change as it was asked for, such as `taint x=y:NoSchedule`.
    pub change: String,
    /// The names of the changed nodes.
    pub nodes: Vec<String>,
    pub workloads: Vec<WorkloadFate>,
    /// The inventory has running Pods. Otherwise `pods` lacks those that controllers made.
    pub pods_known: bool,
    pub pods: Vec<PodFate>,
}

/// The nodes that one workload loses and gains.
#[derive(Clone, Debug, Serialize)]
pub struct WorkloadFate {
    pub object: Identity,
    /// The workload is left with no node.
    pub stranded: bool,
    pub loses: Vec<Lost>,
    pub gains: Names,
}

/// Nodes that a workload loses at one time and for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct Lost {
    pub nodes: Names,
    pub when: &'static str,
    pub reason: String,
}

/// A pod that has to leave its node.
#[derive(Clone, Debug, Serialize)]
pub struct PodFate {
    pub object: Identity,
    pub node: String,
    /// The pod's topmost workload, if the inventory has it.
    pub workload: Option<Identity>,
    pub when: &'static str,
    /// How long the pod stays, if it is evicted later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<i64>,
    pub reason: String,
    pub replacement: Replacement,
}

impl PodFate {
    /// The pod's workload, or else the pod itself.
    pub(super) fn topmost(&self) -> &Identity {
        self.workload.as_ref().unwrap_or(&self.object)
    }
}

/// What takes the place of a pod that leaves. The gravest outcome sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replacement {
    /// A new pod is created, and no node can take it.
    Pending,
    /// No new pod is created.
    None,
    /// The DaemonSet controller puts a new pod on the same node.
    SameNode,
    /// The pod's controller is not in the inventory.
    Unknown,
    /// A new pod is created, and some node can take it.
    Schedulable,
}
