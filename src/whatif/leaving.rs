//! The pods that have to leave the changed nodes: when each goes, and whether anything creates
//! another. Where a pod's controller is not in the inventory, the forecast does not guess.

use rayon::prelude::*;

use super::change::Verb;
use super::cluster::Cluster;
use crate::model::{Fields, Identity, Value, controller_of};
use crate::placement::scheduler::{HangsOn, PodId};
use crate::placement::{Constraints, Loss, NodeChange, NodeSet, Toleration};
use crate::report::forecast::{PodFate, Replacement};

pub struct LeavingPod<'a> {
    pub id: PodId,
    pub object: &'a Value,
    /// The topmost workload, if the inventory has it.
    pub workload: Option<&'a Value>,
    pub fate: PodFate,
    /// It may stay on its node for good.
    pub may_stay: bool,
    /// The position of its replacement's batch, once there is one.
    pub batch: usize,
}

/// In the order of their namespaces and names. The replacements that the scheduler will have to
/// place are `Unknown` so far.
pub fn leaving<'a>(
    cluster: &'a Cluster,
    change: &NodeChange,
    verb: Verb,
    nodes: &NodeSet,
) -> Vec<LeavingPod<'a>> {
    let occupancy = cluster.now.scheduler.occupancy();
    let on_nodes = nodes.ones().flat_map(|node| occupancy.pods_on(node));
    let mut pods: Vec<PodId> = on_nodes.copied().collect();
    pods.retain(|pod| !occupancy.is_terminating(*pod));
    pods.sort_unstable();
    pods.into_par_iter()
        .filter_map(|pod| BoundPod::new(cluster, pod).leave(change, verb))
        .collect()
}

impl LeavingPod<'_> {
    /// Whether some controller creates a pod that needs a node.
    pub fn is_replaced(&self) -> bool {
        !matches!(
            self.fate.replacement,
            Replacement::None | Replacement::SameNode
        )
    }
}

struct BoundPod<'a, 'c> {
    cluster: &'a Cluster<'c>,
    id: PodId,
    object: &'a Value,
    workload: Option<&'a Value>,
}

impl<'a, 'c> BoundPod<'a, 'c> {
    fn new(cluster: &'a Cluster<'c>, id: PodId) -> Self {
        Self {
            object: cluster.now.scheduler.occupancy().object(id),
            workload: cluster.now.workload_of(id),
            cluster,
            id,
        }
    }

    /// Returns `None` if the pod stays for good.
    fn leave(self, change: &NodeChange, verb: Verb) -> Option<LeavingPod<'a>> {
        let loss = match (verb, self.controller_kind()) {
            (Verb::Delete, _) => Loss::Removed,
            // The kubelet runs a static pod whatever becomes of its mirror.
            (_, "Node") | (Verb::Drain, "DaemonSet") => return None,
            (Verb::Drain, _) => Loss::Now("the node is drained".to_owned()),
            _ => self.loss(change)?,
        };
        let replacement = self.replacement(change, &loss);
        let fate = PodFate {
            object: Identity::of(self.object),
            node: self.node().to_owned(),
            workload: self.workload.map(Identity::of),
            when: loss.when(),
            seconds: match loss {
                Loss::After(seconds, _) => Some(seconds),
                _ => None,
            },
            reason: loss.reason(),
            hangs_on: (replacement == Replacement::Unknown).then_some(HangsOn::Controller),
            cause: None,
            replacement,
        };
        Some(LeavingPod {
            id: self.id,
            object: self.object,
            workload: self.workload,
            may_stay: matches!(loss, Loss::NextRollout(_)),
            batch: 0,
            fate,
        })
    }

    fn loss(&self, change: &NodeChange) -> Option<Loss> {
        let comparisons = self.cluster.placer.config.cluster.comparison_tolerations;
        let tolerations = Toleration::list(self.object.at(&["spec", "tolerations"]), comparisons);
        let loss = change.fate(
            &tolerations,
            &self.next_pod(),
            self.is_daemon(),
            self.node(),
        )?;
        // A bare pod has no next rollout.
        let never_comes = self.controller_kind().is_empty() && matches!(loss, Loss::NextRollout(_));
        (!never_comes).then_some(loss)
    }

    fn replacement(&self, change: &NodeChange, loss: &Loss) -> Replacement {
        let may_return = self.is_daemon() && *loss != Loss::Removed;
        if may_return && change.leaves_open(&self.next_pod(), self.node()) {
            Replacement::SameNode
        } else if matches!(self.controller_kind(), "" | "Node" | "DaemonSet") {
            Replacement::None
        } else {
            Replacement::Unknown
        }
    }

    fn next_pod(&self) -> Constraints {
        let template = self.workload.unwrap_or(self.object);
        self.cluster.placer.next_pod(template)
    }

    fn is_daemon(&self) -> bool {
        self.workload
            .is_some_and(|workload| workload.field("kind").str() == "DaemonSet")
    }

    /// Empty for a bare pod.
    fn controller_kind(&self) -> &'a str {
        controller_of(self.object).field("kind").str()
    }

    fn node(&self) -> &'a str {
        self.object.at(&["spec", "nodeName"]).str()
    }
}
