//! `explain`: where each workload can run, and why not elsewhere.

mod detail;
mod json;
mod select;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

pub use select::Name;

use crate::config::Config;
use crate::engine::{Placer, Question};
use crate::inventory::Inventory;
use crate::manifest::SkippedFile;
use crate::model::text::{count, one_line, some_of};
use crate::model::{Fields, Problem, Value};
use crate::placement::{Cause, NodeIndex, NodeSet};

/// The workloads to explain, and the cluster to explain them in.
pub struct Survey<'a> {
    config: &'a Config,
    inventory: Arc<Inventory>,
    targets: Vec<Target>,
    skipped: Vec<SkippedFile>,
    pub errors: Vec<Problem>,
}

#[derive(Clone)]
struct Target {
    workload: Value,
    file: Option<Arc<Path>>,
    /// What admission would read for it. An overlay sees no other overlay.
    inventory: Arc<Inventory>,
}

struct Explanation {
    daemon: bool,
    /// For a DaemonSet, where its controller creates a pod.
    nodes: NodeSet,
    refused: Vec<Group>,
    /// Those of a DaemonSet's nodes where the scheduler refuses the pod.
    pending: Vec<Group>,
    /// Those of the nodes where the pod is let in, and evicted when its toleration runs out.
    evicted: Vec<Group>,
    unmodelled: Vec<&'static str>,
}

/// Nodes that have the same objections to a pod.
struct Group {
    nodes: NodeSet,
    objections: Vec<Objection>,
}

#[derive(serde::Serialize)]
struct Objection {
    cause: &'static str,
    reason: String,
    /// What the nodes have in place of the labels that the pod asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    found: Option<String>,
    remedy: String,
    #[serde(skip)]
    by_choice: bool,
}

impl Survey<'_> {
    pub fn workloads(&self) -> usize {
        self.targets.len()
    }

    /// One line for each reason.
    pub fn write_skipped(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut reasons = BTreeMap::<&str, Vec<&str>>::new();
        self.skipped.iter().for_each(|skipped| {
            reasons
                .entry(skipped.reason)
                .or_default()
                .push(&skipped.file)
        });
        reasons.iter().try_for_each(|(reason, files)| {
            writeln!(
                out,
                "skipped {}: {reason}",
                one_line(&some_of(files, files.len()))
            )
        })
    }

    fn index(&self) -> &NodeIndex {
        self.inventory.nodes()
    }

    fn placer<'a>(&'a self, target: &'a Target) -> Placer<'a> {
        Placer {
            config: self.config,
            inventory: &target.inventory,
            from: target.file.as_deref(),
        }
    }

    /// The nodes that a workload does not select, grouped by that alone.
    fn unselected(&self, target: &Target) -> Vec<Group> {
        let (index, workload) = (self.index(), &target.workload);
        let answer = index.answer(
            &self
                .placer(target)
                .constraints(workload, Question::about(workload)),
        );
        let groups = answer.by_choice(index).groups(index, &index.all());
        groups
            .into_iter()
            .map(|(causes, nodes)| Group::refused(index, &causes, nodes))
            .collect()
    }

    fn explain(&self, target: &Target) -> Explanation {
        let (index, placer, workload) = (self.index(), self.placer(target), &target.workload);
        let question = Question::about(workload);
        let admitted = placer.constraints(workload, Question::Scheduler);
        let (answer, scheduler) = (
            index.answer(&placer.constraints(workload, question)),
            index.answer(&admitted),
        );
        let groups = |groups: Vec<(Vec<Cause>, NodeSet)>| {
            groups
                .into_iter()
                .map(|(causes, nodes)| Group::refused(index, &causes, nodes))
                .collect()
        };
        let running = &answer.eligible & &scheduler.eligible;
        let evicted = index
            .timed_stays(&admitted.tolerations)
            .map(|(taint, seconds, nodes)| Group {
                nodes: nodes & &running,
                objections: vec![Objection {
                    cause: "taint",
                    reason: format!("taint {taint} is tolerated for only {seconds} s"),
                    found: None,
                    remedy: "tolerate it without tolerationSeconds, first in the list".to_owned(),
                    by_choice: false,
                }],
            });
        Explanation {
            daemon: question == Question::Controller,
            nodes: answer.eligible.clone(),
            refused: groups(answer.groups(index, &index.all())),
            pending: groups(scheduler.groups(index, &answer.eligible)),
            evicted: evicted.filter(|group| !group.nodes.is_clear()).collect(),
            unmodelled: placer.unmodelled(workload),
        }
    }
}

impl Group {
    fn refused(index: &NodeIndex, causes: &[Cause], nodes: NodeSet) -> Self {
        let objection = |cause: &Cause| {
            let found: Vec<String> = cause
                .labels()
                .map(|key| label_on(index, &nodes, key))
                .collect();
            Objection {
                cause: cause.kind(),
                reason: cause.reason(),
                found: (!found.is_empty()).then(|| found.join("; ")),
                remedy: cause.remedy(),
                by_choice: cause.is_choice(),
            }
        };
        Self {
            objections: causes.iter().map(objection).collect(),
            nodes,
        }
    }

    fn is_unselected(&self) -> bool {
        self.objections.iter().any(|objection| objection.by_choice)
    }
}

/// `"a", "b"`, `no such label`, or both.
fn label_on(index: &NodeIndex, nodes: &NodeSet, key: &str) -> String {
    let labels = || {
        nodes
            .ones()
            .map(|node| index.nodes()[node].labels.field(key))
    };
    let values: BTreeSet<String> = labels()
        .filter(|label| !label.is_absent())
        .map(Fields::spelling)
        .collect();
    let listed = some_of(
        values.iter().map(|value| format!("{value:?}")),
        values.len(),
    );
    match (values.is_empty(), labels().any(Fields::is_absent)) {
        (true, _) => "no such label".to_owned(),
        (false, true) => format!("{listed} or no such label"),
        (false, false) => listed,
    }
}

/// `3 nodes`, `1 pool` or `3 nodes and 1 pool`.
fn tally(index: &NodeIndex, set: &NodeSet) -> String {
    match index.nodes_and_pools(set) {
        (nodes, 0) => count(nodes, "node"),
        (0, pools) => count(pools, "pool"),
        (nodes, pools) => format!("{} and {}", count(nodes, "node"), count(pools, "pool")),
    }
}
