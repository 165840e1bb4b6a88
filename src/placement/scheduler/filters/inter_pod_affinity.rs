//! Required pod affinity and anti-affinity. Anti-affinity holds both ways: a pod is also kept out
//! by the terms of the pods that are there.

use std::collections::BTreeMap;

use crate::model::Operator;
use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::node_set::{NodeSet, complement};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::pod_index::PodId;
use crate::placement::scheduler::state::Scheduler;
use crate::placement::topology::Topology;

/// The pods that a pod's affinity draws it to.
pub struct Attraction {
    /// Those that meet every term.
    pub pods: Vec<PodId>,
    /// No such pod is in any domain, and the pod meets its own terms. Then it may go anywhere, or
    /// else a group of such pods could never start.
    pub is_first_of_group: bool,
}

impl Attraction {
    /// There is none for a pod without affinity.
    pub fn of(scheduler: &Scheduler, pod: &Pod) -> Option<Self> {
        let mut pods = scheduler.pods_selected_by(&pod.affinity.first()?.pods);
        pods.retain(|other| pod.is_drawn_to(scheduler.occupancy.index.labels(*other)));
        let is_in_a_domain = pod.affinity.iter().any(|term| {
            let topology = scheduler.nodes.topology(&term.topology_key);
            let mut nodes = scheduler.nodes_of(&pods);
            nodes.any(|node| topology.labelled.contains(node))
        });
        Some(Self {
            is_first_of_group: !is_in_a_domain && pod.is_drawn_to(&pod.labels),
            pods,
        })
    }
}

pub fn filter_affinity(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    let attraction = Attraction::of(scheduler, pod);
    let Some(Attraction { pods, .. }) = attraction.filter(|it| !it.is_first_of_group) else {
        return;
    };
    for term in &pod.affinity {
        let topology = scheduler.nodes.topology(&term.topology_key);
        let mut allowed = beside(scheduler, &topology, &pods, Operator::In);
        // Nodes without the label have been refused for that.
        allowed.union_with(&(&scheduler.real_nodes() & &complement(topology.labelled.clone())));
        let unit = topology.unit();
        let conflict = Conflict::new(
            "podAffinity",
            format!("pod affinity needs {} in the same {unit}", term.pods),
            "run such a pod there, or make the pod affinity preferred",
        );
        answer.refuse(conflict.into(), complement(allowed));
    }
}

pub fn filter_anti_affinity(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    let mut avoided = Vec::new();
    for term in &pod.anti_affinity {
        let pods = scheduler.pods_selected_by(&term.pods);
        avoided.extend(
            pods.iter()
                .map(|other| (term.topology_key.as_str(), *other)),
        );
        let topology = scheduler.nodes.topology(&term.topology_key);
        let unit = topology.unit();
        let conflict = Conflict::new(
            "podAntiAffinity",
            format!("anti-affinity avoids {} in the same {unit}", term.pods),
            format!("add another {unit}, or make the anti-affinity preferred"),
        );
        refuse_beside(scheduler, &topology, pods, conflict, answer);
    }
    avoided.sort_unstable();

    let mut avoiding = BTreeMap::<&str, Vec<PodId>>::new();
    for (other, term) in scheduler.occupancy.index.avoiding(&pod.labels) {
        let key = term.topology_key.as_str();
        // Replicas avoid each other, and it is enough to say so once.
        if scheduler.has_pod(other) && avoided.binary_search(&(key, other)).is_err() {
            avoiding.entry(key).or_default().push(other);
        }
    }
    for (key, pods) in avoiding {
        let topology = scheduler.nodes.topology(key);
        let unit = topology.unit();
        let conflict = Conflict::new(
            "podAntiAffinity",
            format!("the anti-affinity of other pods keeps it out of their {unit}"),
            "change the labels that they avoid, or move them",
        );
        refuse_beside(scheduler, &topology, pods, conflict, answer);
    }
}

fn refuse_beside(
    scheduler: &Scheduler,
    topology: &Topology,
    pods: Vec<PodId>,
    conflict: Conflict,
    answer: &mut Answer,
) {
    let allowed = beside(scheduler, topology, &pods, Operator::NotIn);
    let conflict = conflict.by_pods_in_the_domain(pods, &topology.key);
    answer.refuse(conflict.into(), complement(allowed));
}

/// The nodes and pools that are `In`, or `NotIn`, the domains of these pods.
fn beside(scheduler: &Scheduler, topology: &Topology, pods: &[PodId], how: Operator) -> NodeSet {
    let domains = topology.domains_of(scheduler.nodes_of(pods));
    scheduler.nodes.by_domain(topology, how, &domains)
}
