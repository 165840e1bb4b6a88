//! What becomes of the pods that are on the changed nodes today: when each has to leave, and what
//! replaces it. Where a pod's controller is not in the inventory, the forecast does not guess.

use crate::engine::{Placer, Question};
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{Fields, Identity, Value, controller_of, is_finished};
use crate::placement::{Constraints, Loss, NodeChange, Toleration};
use crate::report::forecast::{PodFate, Replacement};

/// Whether the inventory was taken with Pods. Any snapshot has the bare ones, so only a Pod that a
/// controller made shows this.
pub fn are_known(placer: &Placer) -> bool {
    let kind = Kind::in_group("Pod", "");
    let everything = Query::default();
    let mut pods = placer.inventory.search(&kind, &everything);
    pods.any(|pod| placer.config.workloads.is_generated(pod))
}

/// The fate of each pod that has to leave its node.
pub fn fates(placer: &Placer, change: &NodeChange) -> Vec<PodFate> {
    let kind = Kind::in_group("Pod", "");
    let everything = Query::default();
    let pods = placer.inventory.search(&kind, &everything);
    pods.filter(|pod| change.touches(node_of(pod)) && !is_finished(pod))
        .filter_map(|pod| RunningPod::new(placer, pod).fate(change))
        .collect()
}

/// A pod on a changed node, with what is known of its controller.
struct RunningPod<'a> {
    pod: &'a Value,
    tolerations: Vec<Toleration>,
    /// The topmost workload, if the inventory has it.
    workload: Option<Value>,
    /// The workload is a DaemonSet.
    daemon: bool,
    /// What a pod that replaces this one will demand.
    next_pod: Constraints,
}

impl<'a> RunningPod<'a> {
    fn new(placer: &Placer, pod: &'a Value) -> Self {
        let workload = workload_of(placer, pod);
        let template = workload.as_ref().unwrap_or(pod);
        let comparisons = placer.config.cluster.comparison_tolerations;
        Self {
            pod,
            tolerations: Toleration::list(pod.at(&["spec", "tolerations"]), comparisons),
            daemon: Question::about(template) == Question::Controller,
            next_pod: placer.next_pod(template),
            workload,
        }
    }

    /// Returns `None` if the pod stays for good.
    fn fate(&self, change: &NodeChange) -> Option<PodFate> {
        let node = node_of(self.pod);
        let loss = change.fate(&self.tolerations, &self.next_pod, self.daemon, node)?;
        if !self.is_subject_to(&loss) {
            return None;
        }
        Some(PodFate {
            object: Identity::of(self.pod),
            node: node.to_owned(),
            workload: self.workload.as_ref().map(Identity::of),
            when: loss.when(),
            seconds: match loss {
                Loss::After(seconds, _) => Some(seconds),
                _ => None,
            },
            reason: loss.reason(),
            replacement: self.replacement(change),
        })
    }

    fn is_subject_to(&self, loss: &Loss) -> bool {
        match self.controller_kind() {
            // The kubelet runs a static pod whatever becomes of its mirror.
            "Node" => *loss == Loss::Removed,
            // A bare pod has no next rollout.
            "" => !matches!(loss, Loss::NextRollout(_)),
            _ => true,
        }
    }

    fn replacement(&self, change: &NodeChange) -> Replacement {
        if self.daemon && change.leaves_open(&self.next_pod, node_of(self.pod)) {
            Replacement::SameNode
        } else if matches!(self.controller_kind(), "" | "Node" | "DaemonSet") {
            Replacement::None
        } else if self.workload.is_none() {
            Replacement::Unknown
        } else if change.leaves_room_for(&self.next_pod) {
            Replacement::Schedulable
        } else {
            Replacement::Pending
        }
    }

    /// Empty for a bare pod.
    fn controller_kind(&self) -> &str {
        controller_of(self.pod).field("kind").str()
    }
}

fn node_of(pod: &Value) -> &str {
    pod.at(&["spec", "nodeName"]).str()
}

/// The pod's controller or, where the inventory leaves that out, the controller's own controller.
fn workload_of(placer: &Placer, pod: &Value) -> Option<Value> {
    let namespace = pod.at(&["metadata", "namespace"]).str();
    let kind = controller_of(pod).field("kind").str();
    let name = controller_of(pod).field("name").text()?;
    if let Some(controller) = find_workload(placer, kind, namespace, name) {
        return Some(controller);
    }
    // A ReplicaSet or a Job is named after its owner, with a suffix.
    let (owner_name, _) = name.rsplit_once('-')?;
    let mut owner_kinds = owner_kinds_of(kind).iter();
    owner_kinds.find_map(|owner_kind| find_workload(placer, owner_kind, namespace, owner_name))
}

fn owner_kinds_of(kind: &str) -> &'static [&'static str] {
    match kind {
        "ReplicaSet" => &["Deployment", "Rollout"],
        "ReplicationController" => &["DeploymentConfig"],
        "Job" => &["CronJob"],
        _ => &[],
    }
}

fn find_workload(placer: &Placer, kind: &str, namespace: &str, name: &str) -> Option<Value> {
    let any_workload = Kind::parse(WORKLOAD);
    let query = Query {
        namespace: Some(namespace),
        name: Some(name),
        ..Query::default()
    };
    let mut named = placer.inventory.search(&any_workload, &query);
    let found = named.find(|workload| workload.field("kind").str() == kind);
    found.cloned()
}
