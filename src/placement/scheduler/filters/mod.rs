//! Runs the filters for one pod. Each filter has a file, named after the scheduler's plugin.

mod inter_pod_affinity;
mod node_ports;
mod node_resources_fit;
mod node_volume_limits;
mod pod_topology_spread;
mod volume_binding;
mod volume_restrictions;
mod volume_zone;

pub(super) use inter_pod_affinity::Attraction;
pub(super) use node_volume_limits::attachment_requests;
pub(super) use pod_topology_spread::Spread;

use super::pod::Pod;
use super::state::Scheduler;
use crate::model::{Operator, Requirement};
use crate::placement::answer::Answer;
use crate::placement::cause::{Cause, Conflict};
use crate::placement::index::NodeIndex;
use crate::placement::node_set::{NodeSet, complement};

impl Scheduler {
    /// Where one more pod can go now.
    pub fn answer(&self, pod: &Pod) -> Answer {
        let mut answer = self.structural_answer(pod, &[]);
        self.filter_for_good(pod, &self.nodes.all_real(), &mut answer);
        inter_pod_affinity::filter_affinity(self, pod, &mut answer);
        pod_topology_spread::filter(self, pod, &mut answer);
        answer
    }

    /// Where a pod can ever go: what other pods do, and which claims exist yet, play no part. With
    /// several pods, as the replicas of a StatefulSet, these are the nodes that take any of them.
    pub fn structural_answer(&self, pod: &Pod, others: &[Pod]) -> Answer {
        let mut answer = self.answer_by_nodes(pod);
        let mut by_volumes = self.answer_by_volumes(pod);
        for other in others {
            by_volumes.admit(&self.answer_by_volumes(other).eligible);
        }
        for (cause, nodes) in by_volumes.refusals {
            answer.refuse(cause, nodes);
        }
        answer
    }

    /// The Nodes that pass the filters whose refusals no further pod can lift.
    pub(super) fn open_nodes(&self, pod: &Pod) -> NodeSet {
        let mut answer = self.structural_answer(pod, &[]);
        let nodes = &answer.eligible & &self.real_nodes();
        self.filter_for_good(pod, &nodes, &mut answer);
        &answer.eligible & &nodes
    }

    /// Room takes a look at each node, so it is judged only on the nodes `among`.
    fn filter_for_good(&self, pod: &Pod, among: &NodeSet, answer: &mut Answer) {
        volume_binding::filter_blocked_claims(self, pod, answer);
        volume_restrictions::filter(self, pod, answer);
        node_volume_limits::filter(self, pod, answer);
        node_resources_fit::filter(self, pod, among, answer);
        node_ports::filter(self, pod, answer);
        inter_pod_affinity::filter_anti_affinity(self, pod, answer);
    }

    fn answer_by_nodes(&self, pod: &Pod) -> Answer {
        let mut answer = Answer::clone(&self.nodes.answer(&pod.constraints));
        answer.eligible.difference_with(&self.removed_nodes);
        for term in &pod.affinity {
            let key = &term.topology_key;
            require_topology_key(&self.nodes, key, "podAffinity", "pod affinity", &mut answer);
        }
        for constraint in &pod.spread {
            let key = &constraint.topology_key;
            require_topology_key(&self.nodes, key, "spread", "topology spread", &mut answer);
        }
        answer
    }

    fn answer_by_volumes(&self, pod: &Pod) -> Answer {
        let mut answer = Answer::everywhere(self.nodes.all());
        volume_binding::filter(&self.nodes, pod, &mut answer);
        volume_zone::filter(&self.nodes, pod, &mut answer);
        answer
    }
}

/// Refuses the nodes that are in no domain. `kind` is the cause's, and `feature` says it in words.
fn require_topology_key(
    nodes: &NodeIndex,
    key: &str,
    kind: &'static str,
    feature: &str,
    answer: &mut Answer,
) {
    let cause = Cause::from(Conflict::new(
        kind,
        format!("{feature} needs the label {key}"),
        format!("label the node, or correct the topologyKey of the {feature}"),
    ));
    if answer.refused_for(&cause).is_none() {
        let labelled = nodes.with_label(&Requirement::new(key, Operator::Exists, []));
        answer.refuse(cause, complement(labelled));
    }
}
