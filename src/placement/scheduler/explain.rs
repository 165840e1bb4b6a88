//! Turns a refusal into what on-call needs: the pods that are in the way, and one line that says
//! why no node is left.

use std::cmp::Reverse;

use super::pod::Pod;
use super::pod_index::PodId;
use super::state::Scheduler;
use super::usage::PODS;
use crate::placement::allocatable::{Amount, to_quantity};
use crate::placement::answer::Answer;
use crate::placement::cause::{Cause, Conflict, Scope};
use crate::placement::node_set::NodeSet;

/// How many causes a summary names.
const CAUSES_SHOWN: usize = 3;

impl Scheduler {
    /// The same cause, with its figures taken from just these nodes.
    pub fn cause_among(&self, cause: &Cause, nodes: &NodeSet) -> Cause {
        let Cause::Occupied {
            name, requested, ..
        } = cause
        else {
            return cause.among(&self.nodes, nodes);
        };
        let free = self.free(name);
        let most = nodes.ones().map(|node| free.on(node)).fold(0, Amount::max);
        Cause::Occupied {
            name: name.clone(),
            requested: *requested,
            most: to_quantity(name, most),
        }
    }

    /// The pods that bring about a cause on these nodes. For a resource, they are those that
    /// request it on the node that has the most left, the largest first.
    pub fn pods_in_the_way(&self, cause: &Cause, nodes: &NodeSet) -> Vec<PodId> {
        match cause {
            Cause::Conflict(conflict) => self.conflicting_pods(conflict, nodes),
            Cause::Occupied { name, .. } if name != PODS => {
                let free = self.free(name);
                let roomiest = nodes.ones().min_by_key(|node| Reverse(free.on(*node)));
                roomiest.map_or_else(Vec::new, |node| self.largest_pods(name, node))
            }
            _ => Vec::new(),
        }
    }

    /// Whether some node is closed only by its pods, and has one that this pod may preempt.
    pub fn could_preempt(&self, pod: &Pod, answer: &Answer) -> bool {
        let Some(priority) = pod.preempts_below else {
            return false;
        };
        let mut closed = self.nodes.none();
        for (_, refused) in &answer.refusals {
            closed.union_with(refused);
        }
        closed.intersect_with(&answer.passing(&self.nodes, |it| !it.is_lifted_by_eviction()));
        let mut pods = closed.ones().flat_map(|node| self.occupancy.pods_on(node));
        pods.any(|other| self.has_pod(*other) && self.occupancy.bound[*other].priority < priority)
    }

    /// Says why nodes are refused. A node is counted once, under its first cause, and the causes
    /// that refuse the nodes which came nearest are named first.
    pub fn summary(&self, answer: &Answer) -> String {
        let mut left = self.nodes.all();
        left.difference_with(&self.removed_nodes);
        let mut causes = Vec::new();
        for (cause, refused) in &answer.refusals {
            let nodes = &left & &**refused;
            if !nodes.is_clear() {
                left.difference_with(&nodes);
                causes.push((cause, nodes));
            }
        }
        if causes.is_empty() {
            return "no node is left".to_owned();
        }
        let nearest = causes.iter().rev().take(CAUSES_SHOWN);
        let mut phrases: Vec<_> = nearest
            .map(|(cause, nodes)| {
                let reason = self.cause_among(cause, nodes).reason();
                format!("{reason} ({})", self.nodes.describe(nodes))
            })
            .collect();
        if causes.len() > CAUSES_SHOWN {
            phrases.push(format!("and {} more", causes.len() - CAUSES_SHOWN));
        }
        phrases.join("; ")
    }

    fn conflicting_pods(&self, conflict: &Conflict, nodes: &NodeSet) -> Vec<PodId> {
        let near = match &conflict.scope {
            Scope::Node => nodes.clone(),
            Scope::Domain(key) => self.nodes.topology(key).around(nodes.ones()),
            Scope::Cluster => self.nodes.all(),
        };
        let mut pods = conflict.pods.clone();
        pods.retain(|pod| near.contains(self.occupancy.node_of(*pod)));
        pods.dedup();
        pods
    }

    fn largest_pods(&self, resource: &str, node: usize) -> Vec<PodId> {
        let mut pods = Vec::new();
        for pod in self.occupancy.pods_on(node) {
            let mut requests = self.occupancy.bound[*pod].requests.iter();
            if let Some((_, amount)) = requests.find(|(name, _)| name == resource)
                && self.has_pod(*pod)
            {
                pods.push((Reverse(*amount), *pod));
            }
        }
        pods.sort_unstable();
        pods.into_iter().map(|(_, pod)| pod).collect()
    }
}
