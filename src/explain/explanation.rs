//! One workload's placement in words: its nodes, and the other nodes grouped by what is in the way.
//! The detailed page and the JSON both show this, so they say the same.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::engine::{Placer, Question};
use crate::model::text::{count, some_of};
use crate::model::{Fields, Value};
use crate::placement::{Answer, Cause, NodeIndex, NodeSet, TimedEviction, Toleration};

/// Where one workload can run, and why not elsewhere.
pub(super) struct Explanation {
    /// The workload is a DaemonSet.
    pub daemon: bool,
    /// The feasible nodes or, for a DaemonSet, those where its controller creates a pod.
    pub nodes: NodeSet,
    /// All the other nodes.
    pub refused: Vec<Group>,
    /// Those of a DaemonSet's nodes where the scheduler refuses the pod.
    pub pending: Vec<Group>,
    /// The nodes that let the pod in, and evict it when its toleration runs out.
    pub evicted: Vec<Group>,
    /// What the workload depends on that the placement model leaves out.
    pub unmodelled: Vec<&'static str>,
}

/// Nodes that have the same objections to a pod.
pub(super) struct Group {
    pub nodes: NodeSet,
    pub objections: Vec<Objection>,
}

/// A [`Cause`] in words.
#[derive(Serialize)]
pub(super) struct Objection {
    pub cause: &'static str,
    pub reason: String,
    /// What the nodes have in place of the labels that the pod asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    pub remedy: String,
    #[serde(skip)]
    by_choice: bool,
}

impl Explanation {
    pub fn of(index: &NodeIndex, placer: &Placer, workload: &Value) -> Self {
        let question = Question::about(workload);
        let answer = index.answer(&placer.constraints(workload, question));
        // For any workload but a DaemonSet, this is the same question again.
        let admitted = placer.constraints(workload, Question::Scheduler);
        let scheduler = index.answer(&admitted);
        let running = &answer.eligible & &scheduler.eligible;
        Self {
            daemon: question == Question::Controller,
            nodes: answer.eligible.clone(),
            refused: refused_groups(index, &answer, &index.all()),
            pending: refused_groups(index, &scheduler, &answer.eligible),
            evicted: evicted_groups(index, &admitted.tolerations, &running),
            unmodelled: placer.unmodelled(workload),
        }
    }

    /// The nodes where a pod would start.
    pub fn running(&self) -> NodeSet {
        let mut running = self.nodes.clone();
        for group in &self.pending {
            running.difference_with(&group.nodes);
        }
        running
    }

    /// Whether this is a DaemonSet that has no running pod on some node that it selects.
    pub fn has_gap(&self) -> bool {
        let is_turned_away = self.refused.iter().any(|group| !group.is_unselected());
        self.daemon && (is_turned_away || !self.pending.is_empty())
    }
}

impl Group {
    /// Whether the pod does not select these nodes, whatever else they hold against it.
    pub fn is_unselected(&self) -> bool {
        self.objections.iter().any(|objection| objection.by_choice)
    }
}

impl Objection {
    fn of_cause(index: &NodeIndex, cause: &Cause, nodes: &NodeSet) -> Self {
        let found: Vec<_> = cause
            .labels()
            .map(|key| describe_label(index, nodes, key))
            .collect();
        Self {
            cause: cause.kind(),
            reason: cause.reason(),
            found: (!found.is_empty()).then(|| found.join("; ")),
            remedy: cause.remedy(),
            by_choice: cause.is_choice(),
        }
    }

    fn of_eviction(TimedEviction { taint, seconds, .. }: &TimedEviction) -> Self {
        Self {
            cause: "taint",
            reason: format!("taint {taint} is tolerated for only {seconds} s"),
            found: None,
            remedy: "tolerate it without tolerationSeconds, first in the list".to_owned(),
            by_choice: false,
        }
    }
}

/// The nodes that a workload does not select, grouped without regard to their taints and sizes.
pub(super) fn unselected_groups(
    index: &NodeIndex,
    placer: &Placer,
    workload: &Value,
) -> Vec<Group> {
    let answer = index.answer(&placer.constraints(workload, Question::about(workload)));
    refused_groups(index, &answer.by_choice(index), &index.all())
}

fn refused_groups(index: &NodeIndex, answer: &Answer, among: &NodeSet) -> Vec<Group> {
    let mut groups = Vec::new();
    for refused in answer.groups(index, among) {
        let causes = refused.causes.iter();
        groups.push(Group {
            objections: causes
                .map(|cause| Objection::of_cause(index, cause, &refused.nodes))
                .collect(),
            nodes: refused.nodes,
        });
    }
    groups
}

fn evicted_groups(index: &NodeIndex, tolerations: &[Toleration], running: &NodeSet) -> Vec<Group> {
    let mut groups = Vec::new();
    for eviction in index.timed_evictions(tolerations) {
        let nodes = eviction.nodes & running;
        if !nodes.is_clear() {
            let objections = vec![Objection::of_eviction(&eviction)];
            groups.push(Group { nodes, objections });
        }
    }
    groups
}

/// The values that these nodes have for a label, as in `"a", "b" or no such label`.
fn describe_label(index: &NodeIndex, nodes: &NodeSet, key: &str) -> String {
    let mut values = BTreeSet::new();
    let mut some_lack_it = false;
    for node in nodes.ones() {
        let label = index.nodes()[node].labels.field(key);
        if label.is_absent() {
            some_lack_it = true;
        } else {
            values.insert(label.spelling());
        }
    }
    let quoted = values.iter().map(|value| format!("{value:?}"));
    let listed = some_of(quoted, values.len());
    if values.is_empty() {
        "no such label".to_owned()
    } else if some_lack_it {
        format!("{listed} or no such label")
    } else {
        listed
    }
}

/// Counts a set as in `3 nodes`, `1 pool` or `3 nodes and 1 pool`.
pub(super) fn count_nodes_and_pools(index: &NodeIndex, set: &NodeSet) -> String {
    match (index.count_nodes(set), index.count_pools(set)) {
        (nodes, 0) => count(nodes, "node"),
        (0, pools) => count(pools, "pool"),
        (nodes, pools) => format!("{} and {}", count(nodes, "node"), count(pools, "pool")),
    }
}
