//! One workload's placement in words: its nodes, and the other nodes grouped by what is in the way.
//! The detailed page and the JSON both show this, so they say the same.

use std::collections::BTreeSet;

use serde::Serialize;

use super::answers::Answers;
use crate::model::text::{count, some_of};
use crate::model::{Fields, Identity};
use crate::placement::scheduler::Scheduler;
use crate::placement::{Answer, Cause, Loss, NodeIndex, NodeSet, TimedEviction};

/// How many of the pods that are in the way are named for one cause.
const PODS_NAMED: usize = 20;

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
}

/// Nodes that have the same objections to a pod.
pub(super) struct Group {
    pub nodes: NodeSet,
    pub objections: Vec<Objection>,
}

/// A [`Cause`] in words.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Objection {
    pub cause: &'static str,
    pub reason: String,
    /// What the nodes have in place of the labels that the pod asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    pub remedy: String,
    /// The first of the pods that are in the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<Identity>,
    /// How many are in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_count: Option<usize>,
    #[serde(skip)]
    by_choice: bool,
}

impl Explanation {
    pub fn of(answers: &Answers) -> Self {
        let Answers {
            scheduler,
            creation,
            scheduling,
            ..
        } = answers;
        Self {
            daemon: answers.pod.daemon,
            nodes: creation.eligible.clone(),
            refused: refused_groups(scheduler, creation, &scheduler.nodes().all()),
            pending: refused_groups(scheduler, scheduling, &creation.eligible),
            evicted: evicted_groups(answers),
        }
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
    fn of_cause(scheduler: &Scheduler, cause: &Cause, nodes: &NodeSet) -> Self {
        let cause = scheduler.cause_among(cause, nodes);
        let found: Vec<_> = cause
            .labels()
            .map(|key| describe_label(scheduler.nodes(), nodes, key))
            .collect();
        let in_the_way = scheduler.pods_in_the_way(&cause, nodes);
        let named = in_the_way.iter().take(PODS_NAMED);
        Self {
            cause: cause.kind(),
            reason: cause.reason(),
            found: (!found.is_empty()).then(|| found.join("; ")),
            remedy: cause.remedy(),
            pods: named
                .map(|pod| Identity::of(scheduler.occupancy().object(*pod)))
                .collect(),
            pod_count: (!in_the_way.is_empty()).then_some(in_the_way.len()),
            by_choice: cause.is_choice(),
        }
    }

    fn of_eviction(TimedEviction { taint, seconds, .. }: &TimedEviction) -> Self {
        Self {
            cause: "taint",
            reason: Loss::After(*seconds, taint.to_string()).reason(),
            found: None,
            remedy: "tolerate it without tolerationSeconds, first in the list".to_owned(),
            pods: Vec::new(),
            pod_count: None,
            by_choice: false,
        }
    }
}

/// The nodes that a workload does not select, grouped without regard to their taints and sizes.
pub(super) fn unselected_groups(answers: &Answers) -> Vec<Group> {
    let index = answers.scheduler.nodes();
    let by_choice = answers.creation.by_choice(index);
    refused_groups(&answers.scheduler, &by_choice, &index.all())
}

fn refused_groups(scheduler: &Scheduler, answer: &Answer, among: &NodeSet) -> Vec<Group> {
    let mut groups = Vec::new();
    for refused in answer.groups(scheduler.nodes(), among) {
        let causes = refused.causes.iter();
        groups.push(Group {
            objections: causes
                .map(|cause| Objection::of_cause(scheduler, cause, &refused.nodes))
                .collect(),
            nodes: refused.nodes,
        });
    }
    groups
}

fn evicted_groups(answers: &Answers) -> Vec<Group> {
    let running = answers.running();
    let tolerations = &answers.pod.constraints.tolerations;
    let mut groups = Vec::new();
    for eviction in answers.scheduler.nodes().timed_evictions(tolerations) {
        let nodes = eviction.nodes & &running;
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
