//! Workloads by pools as the HTML report draws them: with the nodes that each cannot use, grouped
//! by what is in the way as `explain` groups them.
//!
//! Each distinct group and each distinct row of cells is kept once, so a picture grows with the
//! workloads and not with workloads times pools.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::layout::{Layout, Pool};
use super::placement::Answers;
use crate::engine::Placer;
use crate::model::text::some_of;
use crate::model::{Identity, Value};
use crate::placement::{Answer, Cause, NodeIndex, NodeSet};
use crate::report::distinct::Distinct;
use crate::report::plain::printable;

/// Where every node has a taint of its own, the groups past this many are merged into one.
const MAX_GROUPS: usize = 100;

#[derive(Clone, Debug)]
pub struct Picture {
    pub pools: Vec<Pool>,
    pub groups: Vec<Group>,
    pub patterns: Vec<Pattern>,
    pub rows: Vec<PictureRow>,
}

#[derive(Clone, Debug)]
pub struct PictureRow {
    pub object: Identity,
    /// The workload is a DaemonSet.
    pub daemon: bool,
    pub caption: Caption,
    /// A position in [`Picture::patterns`].
    pub pattern: usize,
}

/// What a picture says of a workload beside its name.
#[derive(Clone, Debug)]
pub struct Caption {
    /// The file, chart or overlay, which tells apart variants of one object.
    pub source: Option<String>,
    /// Why the workload is a critical DaemonSet, if it is one.
    pub critical: Option<String>,
    /// What the workload depends on that the placement model leaves out.
    pub unmodelled: Vec<&'static str>,
}

/// Where a workload can run. Each node is either eligible or in one of the groups.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Pattern {
    /// How many nodes of each pool it can use.
    eligible: Vec<usize>,
    /// Positions in [`Picture::groups`].
    groups: Vec<usize>,
}

/// Nodes that a workload cannot use, all for the same reasons. Its texts are ready to show.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Group {
    verdict: Verdict,
    /// The position of each pool that has some of the nodes, and how many.
    pools: Vec<(usize, usize)>,
    /// The first few nodes by name.
    names: String,
    reasons: Vec<String>,
    remedies: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    /// The workload selects the nodes, and they turn it away.
    Refused,
    /// The DaemonSet controller creates a pod, and the scheduler refuses it.
    Pending,
    Unselected,
}

impl Picture {
    /// Makes a row for each workload and its caption, with at most `max_columns` columns.
    pub fn of<'a>(
        index: &NodeIndex,
        workloads: impl IntoIterator<Item = (Placer<'a>, &'a Value)>,
        captions: Vec<Caption>,
        max_columns: usize,
    ) -> Self {
        let layout = Layout::of(index, workloads, max_columns);
        let mut grouper = Grouper::new(index, &layout);
        let mut patterns = Distinct::default();
        let mut pattern_by_placement = Vec::new();
        for placement in &layout.placements {
            let pattern = grouper.pattern(&placement.answers(index));
            pattern_by_placement.push(patterns.position(pattern));
        }
        let mut rows = Vec::new();
        for ((object, placement), caption) in layout.workloads.iter().zip(captions) {
            rows.push(PictureRow {
                object: object.clone(),
                daemon: layout.placements[*placement].is_daemon(),
                caption,
                pattern: pattern_by_placement[*placement],
            });
        }
        Self {
            pools: layout.pools(index),
            groups: grouper.groups.into_vec(),
            patterns: patterns.into_vec(),
            rows,
        }
    }
}

/// Collects the groups of one picture.
struct Grouper<'a> {
    index: &'a NodeIndex,
    layout: &'a Layout,
    /// The position of each node's column.
    column_by_node: Vec<usize>,
    groups: Distinct<Group>,
}

impl<'a> Grouper<'a> {
    fn new(index: &'a NodeIndex, layout: &'a Layout) -> Self {
        let mut column_by_node = vec![0; index.nodes().len()];
        for (position, column) in layout.columns.iter().enumerate() {
            for node in column.nodes.ones() {
                column_by_node[node] = position;
            }
        }
        Self {
            index,
            layout,
            column_by_node,
            groups: Distinct::default(),
        }
    }

    fn pattern(&mut self, answers: &Answers) -> Pattern {
        let mut groups = self.groups(Verdict::Refused, &answers.answer, &answers.selected);
        if let Some(scheduler) = &answers.daemon_pod {
            groups.extend(self.groups(Verdict::Pending, scheduler, &answers.answer.eligible));
        }
        let choices = answers.answer.by_choice(self.index);
        groups.extend(self.groups(Verdict::Unselected, &choices, &self.index.all()));

        let columns = self.layout.columns.iter();
        let eligible = columns.map(|column| answers.eligible.intersection_count(&column.nodes));
        let groups = groups.into_iter().map(|group| self.groups.position(group));
        Pattern {
            eligible: eligible.collect(),
            groups: groups.collect(),
        }
    }

    /// The groups that are nearest to letting the pod in come first, and then the largest.
    fn groups(&self, verdict: Verdict, answer: &Answer, among: &NodeSet) -> Vec<Group> {
        if among.is_subset(&answer.eligible) {
            return Vec::new();
        }
        let mut refused = answer.groups(self.index, among);
        refused.sort_by_cached_key(|it| (it.causes.len(), Reverse(it.nodes.count_ones(..))));
        let (shown, rest) = refused.split_at(refused.len().min(MAX_GROUPS));
        let mut groups = Vec::new();
        for it in shown {
            groups.push(self.group(verdict, &it.nodes, &it.causes));
        }
        if !rest.is_empty() {
            let mut nodes = self.index.none();
            for it in rest {
                nodes.union_with(&it.nodes);
            }
            groups.push(Group {
                reasons: vec!["other reasons, which `moorline explain -o wide` lists".to_owned()],
                ..self.group(verdict, &nodes, &[])
            });
        }
        groups
    }

    fn group(&self, verdict: Verdict, nodes: &NodeSet, causes: &[Cause]) -> Group {
        let mut pools = BTreeMap::<usize, usize>::new();
        for node in nodes.ones() {
            *pools.entry(self.column_by_node[node]).or_default() += 1;
        }
        Group {
            verdict,
            pools: pools.into_iter().collect(),
            names: printable(some_of(self.index.names(nodes), nodes.count_ones(..))),
            reasons: causes.iter().map(Cause::reason).map(printable).collect(),
            remedies: causes.iter().map(Cause::remedy).map(printable).collect(),
        }
    }
}
