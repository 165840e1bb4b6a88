//! What a change to some nodes does to a workload. `whatif` and admission both ask here.

use std::sync::Arc;

use super::{Cause, Constraints, Effect, Node, NodeIndex, NodeSet, Stay, stay};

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

    /// The changed nodes that a workload could use and will lose.
    pub fn losses(&self, pod: &Constraints, daemon: bool) -> Vec<(&str, Loss)> {
        let before = self.before.answer(pod);
        before
            .eligible
            .ones()
            .map(|position| self.before.nodes()[position].name.as_str())
            .filter_map(|node| Some((node, self.loss(pod, daemon, node)?)))
            .collect()
    }

    /// What becomes of a pod that runs on `node` today.
    pub fn loss(&self, pod: &Constraints, daemon: bool, node: &str) -> Option<Loss> {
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
        let added = self.after.nodes()[new]
            .taints
            .iter()
            .filter(|taint| taint.effect == Effect::NoExecute && !self.before.nodes()[old].taints.contains(taint));
        if let Some((Stay::Seconds(seconds), taint)) = added.map(|taint| (stay(&pod.tolerations, taint), taint)).min() {
            return Some(Loss::After(seconds, taint.to_string()));
        }
        causes.first().map(|cause| Loss::NextRollout(cause.reason()))
    }

    /// Whether the workload had somewhere to run, and will have nowhere.
    pub fn strands(&self, pod: &Constraints) -> bool {
        !self.before.answer(pod).eligible.is_clear()
            && self.after.answer(pod).eligible.is_clear()
            && self.cluster.answer(pod).eligible.is_disjoint(&self.untouched)
    }
}
