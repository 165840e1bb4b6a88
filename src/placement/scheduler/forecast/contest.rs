//! The batches of one forecast, indexed like bound pods so that each can find those it bears on.

use rayon::prelude::*;

use super::batch::Batch;
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::filters::{Spread, attachment_requests};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::pod_index::{PodId, PodIndex};
use crate::placement::scheduler::state::Scheduler;
use crate::placement::scheduler::term::PodSelector;
use crate::placement::scheduler::usage::{self, Requests};

pub struct Contest<'a> {
    pub batches: &'a [Batch],
    /// When every predecessor has left, and no new pod has a node yet.
    pub end: Scheduler,
    /// A batch's position is its id here.
    pub index: PodIndex,
    /// For each batch, the Nodes that pass the filters whose refusals no new pod can lift.
    pub open: Vec<NodeSet>,
    /// For each batch, what one pod takes of its node.
    pub requests: Vec<Requests>,
    start: &'a Scheduler,
}

impl<'a> Contest<'a> {
    pub fn new(start: &'a Scheduler, batches: &'a [Batch]) -> Self {
        let mut end = start.clone();
        let mut index = PodIndex::default();
        for batch in batches {
            for predecessor in &batch.predecessors {
                end.remove_pod(*predecessor);
            }
            let Pod {
                labels,
                anti_affinity,
                host_ports,
                ..
            } = &batch.pod;
            index.add(labels.clone(), anti_affinity.clone(), host_ports.clone());
        }
        let each = batches.par_iter();
        Self {
            open: each.clone().map(|batch| open_nodes(&end, batch)).collect(),
            requests: each.map(|batch| requests(&end, &batch.pod)).collect(),
            batches,
            end,
            index,
            start,
        }
    }

    /// The predecessors that a selector matches, and that may outlast the placing of a new pod.
    pub fn lingering(&self, selector: &PodSelector) -> Vec<PodId> {
        let mut pods = self.start.pods_selected_by(selector);
        pods.retain(|pod| !self.end.has_pod(*pod));
        pods
    }

    /// The batches whose pods meet a pod's affinity.
    pub fn attracting(&self, pod: &Pod) -> Vec<usize> {
        let Some(first) = pod.affinity.first() else {
            return Vec::new();
        };
        let mut batches = self.index.selected_by(&first.pods);
        batches.retain(|batch| pod.is_drawn_to(self.index.labels(*batch)));
        batches
    }

    /// The batches whose pods a spread constraint counts.
    pub fn counted_by(&self, spread: &Spread) -> Vec<usize> {
        if !spread.constraint.counts_pods() {
            return Vec::new();
        }
        self.index.selected_by(&spread.constraint.pods)
    }
}

fn open_nodes(end: &Scheduler, batch: &Batch) -> NodeSet {
    if batch.count == 0 {
        return end.nodes.none();
    }
    // Another scheduler need not obey any filter.
    if !batch.pod.has_default_scheduler {
        return end.real_nodes();
    }
    end.open_nodes(&batch.pod)
}

fn requests(end: &Scheduler, pod: &Pod) -> Requests {
    let mut requests = usage::requests(pod.constraints.requests.as_ref());
    requests.extend(attachment_requests(end, pod));
    requests
}
