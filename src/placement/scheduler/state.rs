//! What the scheduler sees: nodes, and the pods on them. A forecast takes nodes and pods away from
//! a copy, which shares the indexes and owns only what differs.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::claim::Attachment;
use super::occupancy::Occupancy;
use super::pod_index::PodId;
use super::term::PodSelector;
use super::usage::{self, Free, Usage};
use crate::placement::index::NodeIndex;
use crate::placement::node_set::NodeSet;

#[derive(Clone, Debug)]
pub struct Scheduler {
    pub(super) nodes: Arc<NodeIndex>,
    pub(super) occupancy: Arc<Occupancy>,
    pub(super) removed_nodes: NodeSet,
    removed_pods: FixedBitSet,
    usage: Usage,
}

impl Scheduler {
    /// `occupancy` must have been built for these nodes.
    pub fn new(nodes: Arc<NodeIndex>, occupancy: Arc<Occupancy>) -> Self {
        Self {
            removed_nodes: nodes.none(),
            removed_pods: FixedBitSet::with_capacity(occupancy.size()),
            usage: occupancy.usage.clone(),
            nodes,
            occupancy,
        }
    }

    /// With no pod on any node.
    pub fn empty(nodes: Arc<NodeIndex>) -> Self {
        Self::new(nodes, Arc::default())
    }

    pub fn nodes(&self) -> &Arc<NodeIndex> {
        &self.nodes
    }

    pub fn occupancy(&self) -> &Occupancy {
        &self.occupancy
    }

    /// Puts in an index of the same nodes, with other labels, taints or cordons.
    pub fn update_nodes(&mut self, nodes: Arc<NodeIndex>) {
        self.nodes = nodes;
    }

    /// Takes a node away, and its pods with it.
    pub fn remove_node(&mut self, node: usize) {
        self.removed_nodes.insert(node);
        let pods = self.occupancy.pods_on(node);
        self.removed_pods.extend(pods.iter().copied());
    }

    pub fn remove_pod(&mut self, pod: PodId) {
        if self.removed_pods.put(pod) {
            return;
        }
        let occupancy = self.occupancy.clone();
        let node = occupancy.node_of(pod);
        let size = self.nodes.nodes().len();
        for (resource, amount) in occupancy.bound[pod].requests.iter() {
            self.usage.add(resource, node, -amount, size);
        }
        for attachment in &occupancy.bound[pod].attachments {
            if !self.nodes_attaching(attachment).any(|user| user == node) {
                let resource = usage::attachments_of(&attachment.driver);
                self.usage.add(&resource, node, -1, size);
            }
        }
    }

    pub fn has_pod(&self, pod: PodId) -> bool {
        !self.removed_pods.contains(pod)
    }

    /// The Nodes that are left, without the pools.
    pub(super) fn real_nodes(&self) -> NodeSet {
        let mut nodes = self.nodes.all_real();
        nodes.difference_with(&self.removed_nodes);
        nodes
    }

    /// The pods that are left and that a selector matches.
    pub(super) fn pods_selected_by(&self, selector: &PodSelector) -> Vec<PodId> {
        let mut pods = self.occupancy.index.selected_by(selector);
        pods.retain(|pod| self.has_pod(*pod));
        pods
    }

    pub(super) fn nodes_of(&self, pods: &[PodId]) -> impl Iterator<Item = usize> {
        pods.iter().map(|pod| self.occupancy.node_of(*pod))
    }

    pub(super) fn nodes_attaching(&self, attachment: &Attachment) -> impl Iterator<Item = usize> {
        let users = self.occupancy.attachment_users.get(attachment);
        users
            .into_iter()
            .flatten()
            .filter(|pod| self.has_pod(**pod))
            .map(|pod| self.occupancy.node_of(*pod))
    }

    pub(super) fn free(&self, resource: &str) -> Free<'_> {
        let allocatable = match self.occupancy.attachment_limits.get(resource) {
            Some(limits) => limits,
            None => self.nodes.allocatable.amounts(resource),
        };
        Free {
            allocatable,
            used: self.usage.of(resource),
        }
    }

    /// Whether any node limits the attachments that go by this resource's name.
    pub(super) fn limits_attachments(&self, resource: &str) -> bool {
        self.occupancy.attachment_limits.contains_key(resource)
    }

    /// The state that preemption by a pod of this priority can bring about at most. There is none
    /// if no pod has a lower priority.
    pub(super) fn after_preemption(&self, priority: i64) -> Option<Self> {
        if priority <= self.occupancy.lowest_priority {
            return None;
        }
        let pods = 0..self.occupancy.size();
        let victims = pods.filter(|pod| self.occupancy.bound[*pod].priority < priority);
        let mut after = self.clone();
        for victim in victims {
            after.remove_pod(victim);
        }
        Some(after)
    }
}
