//! The pods that go, the workloads that lose or gain nodes, and what holds up a drain.
//! The JSON report holds these types as they are, so their fields are a contract.

use serde::Serialize;

use crate::model::Identity;
use crate::placement::Names;
use crate::placement::scheduler::HangsOn;

/// The effects of one change.
#[derive(Clone, Debug, Default, Serialize)]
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
    /// The workloads that lose all their pods at once.
    pub outages: Vec<Identity>,
    /// The pods whose fate is unsure ask for more than is free, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<String>,
    /// What could change the forecast, and is left out of it.
    pub unmodelled: Vec<&'static str>,
    /// For a drain, the budgets that hold it up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<Budget>,
    /// With `--each`, which nodes this one is about.
    #[serde(flatten)]
    pub domain: Option<Domain>,
    /// The change is to apply some manifests.
    #[serde(skip)]
    pub is_of_manifests: bool,
}

/// The nodes that have one value of a label.
#[derive(Clone, Debug, Serialize)]
pub struct Domain {
    pub label: String,
    pub value: String,
}

/// A PodDisruptionBudget that stops a drain, or may.
#[derive(Clone, Debug, Serialize)]
pub struct Budget {
    pub object: Identity,
    /// `at-once`, `later`, `maybe`, or `overlap` where another budget covers the same pods.
    pub blocks: &'static str,
    pub reason: String,
    /// The names of its pods on the drained nodes.
    pub pods: Vec<String>,
}

/// How many of the pods that a manifest brings will fit.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replicas {
    /// The pods that have to be placed.
    pub new: usize,
    pub sure: usize,
    pub pending: usize,
    /// What decides for the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hangs_on: Option<HangsOn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// The nodes that one workload loses and gains.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkloadFate {
    pub object: Identity,
    /// The workload is left with no node.
    pub stranded: bool,
    pub loses: Vec<Lost>,
    pub gains: Names,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<Replicas>,
    /// Why the first pod of a rollout gets no node, while no old pod may stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stalls: Option<String>,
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
#[serde(rename_all = "camelCase")]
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
    /// What decides, where the replacement's fate is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hangs_on: Option<HangsOn>,
    /// What keeps the replacement off today's nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl PodFate {
    /// The pod's workload, or else the pod itself.
    pub fn topmost(&self) -> &Identity {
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
    /// It is not sure whether a new pod is created, or gets a node.
    Unknown,
    /// A new pod is created, and is sure to get a node.
    Schedulable,
}
