//! What a change to some nodes does to a workload. `whatif` and admission both ask here.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use super::constraints::ADMITTED;
use super::{Cause, Constraints, Effect, Node, NodeIndex, NodeSet, Stay, Taint, Toleration, stay};

/// Workloads that lose the same nodes share one list.
pub type Names = Arc<[String]>;

pub struct NodeChange {
    /// The changed nodes as they were and, in the same positions, as they will be. Removed, there are none.
    before: NodeIndex,
    after: NodeIndex,
    /// The NoExecute taints that the change adds, and where.
    evicting: Vec<(Arc<Taint>, NodeSet)>,
    cluster: Arc<NodeIndex>,
    untouched: NodeSet,
    names: Mutex<HashMap<NodeSet, Names>>,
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
            Self::After(seconds, taint) => {
                format!("taint {taint} is tolerated for only {seconds} s")
            }
        }
    }

    fn by_eviction(tolerations: &[Toleration], taint: &Arc<Taint>) -> Option<Self> {
        match stay(tolerations, taint) {
            Stay::Untolerated => Some(Self::Now(Cause::Taint(taint.clone()).reason())),
            Stay::Seconds(0) => Some(Self::Now(Self::After(0, taint.to_string()).reason())),
            Stay::Seconds(seconds) => Some(Self::After(seconds, taint.to_string())),
            Stay::ForGood => None,
        }
    }
}

impl NodeChange {
    /// `after` has the same nodes as `before` or, if they are removed, none.
    pub fn new(cluster: Arc<NodeIndex>, before: Vec<Node>, after: Vec<Node>) -> Self {
        let mut untouched = cluster.all();
        before
            .iter()
            .filter_map(|node| cluster.position(&node.name))
            .for_each(|position| untouched.remove(position));
        let (before, after) = (NodeIndex::new(before), NodeIndex::new(after));
        let evicting = after
            .taints
            .iter()
            .filter(|(taint, _)| taint.effect == Effect::NoExecute);
        let evicting = evicting
            .map(|(taint, nodes)| (taint.clone(), without(nodes, before.taints.get(taint))));
        let evicting = evicting.filter(|(_, nodes)| !nodes.is_clear()).collect();
        Self {
            before,
            after,
            evicting,
            cluster,
            untouched,
            names: Mutex::default(),
        }
    }

    /// Whether anything that placement reads has changed.
    pub fn matters(&self) -> bool {
        let same = |(old, new): (&Node, &Node)| {
            (&old.labels, &old.taints, old.cordoned) == (&new.labels, &new.taints, new.cordoned)
        };
        self.removes() || !self.before.nodes().iter().zip(self.after.nodes()).all(same)
    }

    pub fn touches(&self, node: &str) -> bool {
        self.before.position(node).is_some()
    }

    /// The changed nodes that a workload could use and will lose.
    pub fn losses(&self, pod: &Constraints, daemon: bool) -> BTreeMap<Loss, Names> {
        let losses = self.losses_among(pod, daemon, self.before.answer(pod).eligible.clone());
        losses
            .into_iter()
            .map(|(loss, nodes)| (loss, self.names(nodes)))
            .collect()
    }

    /// The changed nodes that a workload could not use and now can.
    pub fn gains(&self, pod: &Constraints) -> Names {
        let mut nodes = self.after.answer(pod).eligible.clone();
        nodes.difference_with(&self.before.answer(pod).eligible);
        self.names(nodes)
    }

    /// What becomes of a running pod. Eviction goes by its own tolerations, and all else by its workload's template.
    pub fn fate(
        &self,
        own: &[Toleration],
        template: &Constraints,
        daemon: bool,
        node: &str,
    ) -> Option<Loss> {
        let (position, mut only) = (self.before.position(node)?, self.before.none());
        only.insert(position);
        let by_template = self
            .losses_among(template, daemon, only)
            .into_keys()
            .filter_map(|loss| match loss {
                Loss::Now(reason) if !daemon => Some(Loss::NextRollout(reason)),
                Loss::After(..) => None,
                other => Some(other),
            });
        let taints = self
            .evicting
            .iter()
            .filter(|(_, nodes)| nodes.contains(position));
        taints
            .filter_map(|(taint, _)| Loss::by_eviction(own, taint))
            .chain(by_template)
            .min()
    }

    /// Each node counts once, under the loss that comes soonest.
    fn losses_among(
        &self,
        pod: &Constraints,
        daemon: bool,
        mut nodes: NodeSet,
    ) -> BTreeMap<Loss, NodeSet> {
        let mut losses = if self.removes() {
            vec![(Loss::Removed, nodes.clone())]
        } else {
            Vec::new()
        };
        let (before, after) = (self.before.answer(pod), self.after.answer(pod));
        for (cause, refused) in after
            .refusals
            .iter()
            .filter(|(_, refused)| !refused.is_disjoint(&nodes))
        {
            let already = match cause {
                Cause::Taint(taint) => self.before.taints.get(taint),
                _ => before
                    .refusals
                    .iter()
                    .find(|(known, _)| known == cause)
                    .map(|(_, nodes)| nodes),
            };
            // The DaemonSet controller deletes a pod whose node no longer matches; nothing does that to other pods.
            let deleted =
                daemon && cause.is_choice() && !matches!(cause, Cause::Selector(_, ADMITTED));
            let loss = if deleted {
                Loss::Now
            } else {
                Loss::NextRollout
            };
            losses.push((loss(cause.reason()), without(refused, already)));
        }
        for (taint, tainted) in &self.evicting {
            losses.extend(
                Loss::by_eviction(&pod.tolerations, taint).map(|loss| (loss, tainted.clone())),
            );
        }
        losses.sort_by(|a, b| a.0.cmp(&b.0));
        let claim = |(loss, mut lost): (Loss, NodeSet)| {
            lost.intersect_with(&nodes);
            nodes.difference_with(&lost);
            (!lost.is_clear()).then_some((loss, lost))
        };
        losses.into_iter().filter_map(claim).collect()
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
        self.after
            .position(node)
            .is_some_and(|node| self.after.answer(pod).eligible.contains(node))
    }

    pub fn leaves_room_for(&self, pod: &Constraints) -> bool {
        !self.after.answer(pod).eligible.is_clear()
            || !self
                .cluster
                .answer(pod)
                .eligible
                .is_disjoint(&self.untouched)
    }

    fn removes(&self) -> bool {
        self.after.nodes().is_empty()
    }

    fn names(&self, nodes: NodeSet) -> Names {
        let mut known = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry(nodes)
            .or_insert_with_key(|nodes| self.before.names(nodes).map(str::to_owned).collect())
            .clone()
    }
}

fn without(nodes: &NodeSet, others: Option<&Arc<NodeSet>>) -> NodeSet {
    let mut rest = nodes.clone();
    others
        .into_iter()
        .for_each(|others| rest.difference_with(others));
    rest
}
