//! What a change to some nodes does to a workload. `whatif` and admission both ask here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Cause, Constraints, Effect, Node, NodeIndex, NodeSet, Stay, Taint, Toleration, stay};

pub struct NodeChange {
    /// The changed nodes as they were, and those of them that remain.
    before: NodeIndex,
    after: NodeIndex,
    cluster: Arc<NodeIndex>,
    untouched: NodeSet,
}

/// When a pod leaves a node that it was able to use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Removed,
    Now(String),
    After(i64, String),
    /// The pod stays, and its replacement is refused.
    NextRollout(String),
}

impl Loss {
    pub fn when(&self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Now(_) => "now",
            Self::After(..) => "later",
            Self::NextRollout(_) => "next-rollout",
        }
    }

    pub fn reason(&self) -> String {
        match self {
            Self::Removed => "the node is removed".to_owned(),
            Self::Now(reason) | Self::NextRollout(reason) => reason.clone(),
            Self::After(seconds, taint) => format!("taint {taint} is tolerated for only {seconds} s"),
        }
    }
}

impl NodeChange {
    /// A node of `before` that is not in `after` is removed.
    pub fn new(cluster: Arc<NodeIndex>, before: Vec<Node>, after: Vec<Node>) -> Self {
        let mut untouched = cluster.all();
        before.iter().filter_map(|node| cluster.position(&node.name)).for_each(|position| untouched.remove(position));
        Self { before: NodeIndex::new(before), after: NodeIndex::new(after), cluster, untouched }
    }

    /// Whether anything that placement reads has changed.
    pub fn matters(&self) -> bool {
        let same = |(old, new): (&Node, &Node)| {
            (&old.labels, &old.taints, old.cordoned) == (&new.labels, &new.taints, new.cordoned)
        };
        self.before.nodes().len() != self.after.nodes().len()
            || !self.before.nodes().iter().zip(self.after.nodes()).all(same)
    }

    pub fn touches(&self, node: &str) -> bool {
        self.before.position(node).is_some()
    }

    /// The changed nodes that a workload could use and will lose.
    pub fn losses(&self, pod: &Constraints, daemon: bool) -> BTreeMap<Loss, Vec<&str>> {
        let mut losses = BTreeMap::<_, Vec<_>>::new();
        for node in self.before.names(&self.before.answer(pod).eligible) {
            self.loss(pod, daemon, node).into_iter().for_each(|loss| losses.entry(loss).or_default().push(node));
        }
        losses
    }

    /// The changed nodes that a workload could not use and now can.
    pub fn gains(&self, pod: &Constraints) -> Vec<&str> {
        let (before, after) = (self.before.answer(pod), self.after.answer(pod));
        let is_new = |node: &&str| self.before.position(node).is_none_or(|old| !before.eligible.contains(old));
        self.after.names(&after.eligible).filter(is_new).collect()
    }

    /// What becomes of a running pod. Eviction goes by its own tolerations, and all else by its workload's template.
    pub fn fate(&self, own: &[Toleration], template: &Constraints, daemon: bool, node: &str) -> Option<Loss> {
        let by_template = match self.loss(template, daemon, node) {
            Some(Loss::Now(reason)) if !daemon => Some(Loss::NextRollout(reason)),
            Some(Loss::After(..)) => None,
            other => other,
        };
        let eviction = match self.shortest_stay(own, node) {
            Some((Stay::Untolerated, taint)) => Some(Loss::Now(Cause::Taint(taint.clone().into()).reason())),
            Some((Stay::Seconds(0), taint)) => Some(Loss::Now(Loss::After(0, taint.to_string()).reason())),
            Some((Stay::Seconds(seconds), taint)) => Some(Loss::After(seconds, taint.to_string())),
            _ => None,
        };
        by_template.into_iter().chain(eviction).min()
    }

    /// Under the NoExecute taints that the change adds.
    fn shortest_stay(&self, tolerations: &[Toleration], node: &str) -> Option<(Stay, &Taint)> {
        let old = &self.before.nodes()[self.before.position(node)?];
        let new = &self.after.nodes()[self.after.position(node)?];
        let added = new.taints.iter().filter(|taint| taint.effect == Effect::NoExecute && !old.taints.contains(taint));
        added.map(|taint| (stay(tolerations, taint), taint)).min()
    }

    fn loss(&self, pod: &Constraints, daemon: bool, node: &str) -> Option<Loss> {
        let old = self.before.position(node)?;
        let Some(new) = self.after.position(node) else { return Some(Loss::Removed) };
        let (before, after) = (self.before.answer(pod), self.after.answer(pod));
        let is_new =
            |cause: &&Cause| !before.refusals.iter().any(|(known, nodes)| known == *cause && nodes.contains(old));
        let causes: Vec<&Cause> = after
            .refusals
            .iter()
            .filter(|(_, nodes)| nodes.contains(new))
            .map(|(cause, _)| cause)
            .filter(is_new)
            .collect();

        // The DaemonSet controller deletes a pod whose node no longer matches; nothing does that to other pods.
        let evicts = |cause: &&&Cause| {
            matches!(cause, Cause::Taint(taint) if taint.effect == Effect::NoExecute) || (daemon && cause.is_choice())
        };
        if let Some(cause) = causes.iter().find(evicts) {
            return Some(Loss::Now(cause.reason()));
        }
        if let Some((Stay::Seconds(seconds), taint)) = self.shortest_stay(&pod.tolerations, node) {
            return Some(Loss::After(seconds, taint.to_string()));
        }
        causes.first().map(|cause| Loss::NextRollout(cause.reason()))
    }

    /// Whether the workload had somewhere to run, and will have nowhere.
    pub fn strands(&self, pod: &Constraints) -> bool {
        !self.before.answer(pod).eligible.is_clear() && !self.leaves_room_for(pod)
    }

    /// Whether the workload had nowhere to run, and will have somewhere.
    pub fn rescues(&self, pod: &Constraints) -> bool {
        !self.after.answer(pod).eligible.is_clear() && self.cluster.answer(pod).eligible.is_clear()
    }

    pub fn leaves_open(&self, pod: &Constraints, node: &str) -> bool {
        self.after.position(node).is_some_and(|node| self.after.answer(pod).eligible.contains(node))
    }

    pub fn leaves_room_for(&self, pod: &Constraints) -> bool {
        !self.after.answer(pod).eligible.is_clear() || !self.cluster.answer(pod).eligible.is_disjoint(&self.untouched)
    }
}
