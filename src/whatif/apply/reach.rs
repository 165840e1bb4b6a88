//! The nodes and pools that each workload gains and loses when manifests are applied.

use crate::engine::{Placer, Question, Replica};
use crate::model::{Fields, Identity, Value, is_finished};
use crate::placement::scheduler::Scheduler;
use crate::placement::{Answer, Cause, Names, NodeIndex, NodeSet};
use crate::report::forecast::{Lost, WorkloadFate};
use crate::whatif::cluster::{Cluster, Workload};
use crate::whatif::workloads::is_scaled_to_zero;

const KARPENTER_POOL: &str = "karpenter.sh/nodepool";

pub struct Reach<'a> {
    before: &'a Placer<'a>,
    after: &'a Placer<'a>,
    /// For each node and pool of today, its position afterwards. Applying removes none.
    positions: Vec<usize>,
    /// The nodes and pools that are new, or differ.
    changed: NodeSet,
    /// The Nodes of a changed Karpenter pool, which it will replace with its new kind.
    drifted: NodeSet,
}

impl<'a> Reach<'a> {
    pub fn new(before: &'a Placer, cluster: &'a Cluster) -> Self {
        let old = before.inventory.nodes();
        let new = cluster.placer.inventory.nodes();
        let mut old_nodes = old.nodes().iter().peekable();
        let mut positions = Vec::new();
        let mut changed = new.all();
        // Both indexes are in the same order.
        for (position, node) in new.nodes().iter().enumerate() {
            if let Some(was) = old_nodes.next_if(|was| was.name == node.name) {
                positions.push(position);
                changed.set(position, !was.is_like(node));
            }
        }
        Self {
            after: &cluster.placer,
            drifted: drifted(new, &changed),
            before,
            positions,
            changed,
        }
    }

    pub fn changed_nodes(&self) -> Vec<String> {
        self.index()
            .names(&self.changed)
            .map(str::to_owned)
            .collect()
    }

    /// A workload that is not among the manifests and is no DaemonSet is of interest only if it
    /// loses its last node, or gains its first.
    pub fn fate(&self, object: &Identity, workload: &Workload, is_applied: bool) -> WorkloadFate {
        let mut fate = WorkloadFate {
            object: object.clone(),
            ..WorkloadFate::default()
        };
        let is_pod = object.kind == "Pod";
        let stays_put = is_pod && workload.next_pod.bound || is_finished(&workload.object);
        if stays_put || is_scaled_to_zero(&workload.object) {
            return fate;
        }
        let had = self.nodes_before(&workload.object);
        let answer = answer(self.after, &workload.object);
        fate.stranded = !had.is_subset(&self.drifted) && answer.eligible.is_subset(&self.drifted);
        if is_applied || workload.daemon || fate.stranded || had.is_clear() {
            fate.loses = self.losses(&answer, &had, workload.daemon);
            fate.gains = self.names(&answer.eligible.difference(&had).collect());
        }
        fate
    }

    fn index(&self) -> &NodeIndex {
        self.after.inventory.nodes()
    }

    /// In the positions that they will have.
    fn nodes_before(&self, workload: &Value) -> NodeSet {
        let mut nodes = self.index().none();
        if let Some(stored) = self.before.stored_form_of(workload) {
            let eligible = answer(self.before, &stored).eligible;
            if eligible.len() == nodes.len() {
                return eligible;
            }
            nodes.extend(eligible.ones().map(|node| self.positions[node]));
        }
        nodes
    }

    fn losses(&self, answer: &Answer, had: &NodeSet, daemon: bool) -> Vec<Lost> {
        let groups = answer.groups(self.index(), had).into_iter();
        let each = groups.map(|group| {
            let reasons: Vec<_> = group.causes.iter().map(Cause::reason).collect();
            // The DaemonSet controller deletes a pod whose node no longer matches its template.
            let is_deleted = daemon && group.causes.iter().any(Cause::is_choice);
            Lost {
                nodes: self.names(&group.nodes),
                when: if is_deleted { "now" } else { "next-rollout" },
                reason: reasons.join("; "),
            }
        });
        each.collect()
    }

    fn names(&self, nodes: &NodeSet) -> Names {
        self.index().names(nodes).map(str::to_owned).collect()
    }
}

/// Where a workload's pods can ever run.
fn answer(placer: &Placer, workload: &Value) -> Answer {
    let nodes = placer.inventory.nodes();
    if Question::about(workload) == Question::Controller {
        return Answer::clone(&nodes.answer(&placer.next_pod(workload)));
    }
    let pod = placer.new_pod(workload, Replica::default());
    Scheduler::empty(nodes.clone()).structural_answer(&pod, &[])
}

fn drifted(index: &NodeIndex, changed: &NodeSet) -> NodeSet {
    let pools = index.names(changed);
    let pools: Vec<_> = pools
        .filter_map(|it| it.strip_prefix("NodePool/"))
        .collect();
    let mut drifted = index.none();
    for (position, node) in index.real_nodes().iter().enumerate() {
        drifted.set(
            position,
            pools.contains(&node.labels.field(KARPENTER_POOL).str()),
        );
    }
    drifted
}
