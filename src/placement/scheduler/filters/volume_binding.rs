//! A pod goes only where each of its claims has a volume, or can get one.

use std::collections::HashMap;

use crate::model::{Fields, Operator, Requirement, Value};
use crate::placement::answer::Answer;
use crate::placement::cause::{Conflict, all_of};
use crate::placement::index::NodeIndex;
use crate::placement::node_set::{NodeSet, complement};
use crate::placement::scheduler::claim::{Binding, DelayedBinding};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::state::Scheduler;

/// Requirements that a node must meet all of. A node must meet one such term.
type Terms = Vec<Vec<Requirement>>;

/// A claim that is missing, or that waits for its volume, keeps the pod off every node.
pub fn filter_blocked_claims(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    for claim in &pod.claims {
        if let Binding::Blocked { reason, remedy } = &claim.binding {
            let conflict = Conflict::new("volume", reason.clone(), remedy.clone());
            answer.refuse(conflict.into(), scheduler.nodes.all());
        }
    }
}

pub fn filter(nodes: &NodeIndex, pod: &Pod, answer: &mut Answer) {
    let mut delayed = Vec::new();
    for claim in &pod.claims {
        if let Some(volume) = &claim.awaited_volume {
            filter_bound(nodes, &claim.name, volume, answer);
        }
        match &claim.binding {
            Binding::Bound(volume) => filter_bound(nodes, &claim.name, volume, answer),
            Binding::Delayed(binding) => delayed.push((claim.name.as_str(), binding)),
            Binding::Blocked { .. } | Binding::Unknown(_) => {}
        }
    }
    // The scheduler gives the smallest claim the first pick.
    delayed.sort_by_key(|(_, binding)| binding.size);
    let mut taken = HashMap::new();
    for (claim, binding) in delayed {
        let mut served = take_volumes(nodes, binding, &mut taken);
        served.union_with(&provisionable(nodes, binding));
        answer.refuse(unserved(claim, binding).into(), complement(served));
    }
}

fn filter_bound(nodes: &NodeIndex, claim: &str, volume: &Value, answer: &mut Answer) {
    let Some(terms) = node_affinity(volume) else {
        return;
    };
    let name = volume.at(&["metadata", "name"]).str();
    let conflict = Conflict::new(
        "volume",
        format!(
            "the volume {name} of the claim {claim} needs {}",
            any_of(&terms)
        ),
        "add a node that reaches the volume, or move its data",
    );
    answer.refuse(conflict.into(), complement(matching(nodes, &terms)));
}

/// The nodes on which a free volume suits the claim. `taken` has, for each volume, the nodes on
/// which another claim of the pod has picked it.
fn take_volumes<'a>(
    nodes: &NodeIndex,
    binding: &'a DelayedBinding,
    taken: &mut HashMap<&'a str, NodeSet>,
) -> NodeSet {
    let mut served = nodes.none();
    for volume in &binding.volumes {
        let name = volume.at(&["metadata", "name"]).str();
        let taken_on = taken.entry(name).or_insert_with(|| nodes.none());
        let mut picked_on = match node_affinity(volume) {
            Some(terms) => matching(nodes, &terms),
            None => nodes.all(),
        };
        picked_on.difference_with(taken_on);
        picked_on.difference_with(&served);
        taken_on.union_with(&picked_on);
        served.union_with(&picked_on);
    }
    served
}

fn provisionable(nodes: &NodeIndex, binding: &DelayedBinding) -> NodeSet {
    if !binding.can_provision() {
        return nodes.none();
    }
    let mut provisionable = match allowed_topologies(&binding.class) {
        Some(terms) => matching(nodes, &terms),
        None => nodes.all(),
    };
    if let Some(node) = &binding.selected_node {
        provisionable.intersect_with(&nodes.named(node));
    }
    provisionable
}

fn unserved(claim: &str, binding: &DelayedBinding) -> Conflict {
    let class = binding.class.at(&["metadata", "name"]).str();
    if let Some(node) = &binding.selected_node {
        let reason = format!("the claim {claim} is being provisioned for {node}");
        return Conflict::new("volume", reason, "create the claim again");
    }
    match allowed_topologies(&binding.class).filter(|_| binding.can_provision()) {
        Some(terms) => Conflict::new(
            "volume",
            format!(
                "the class {class} of the claim {claim} needs {}",
                any_of(&terms)
            ),
            format!("use a class other than {class}, whose allowedTopologies cover the node"),
        ),
        None => Conflict::new(
            "volume",
            format!("no free volume of the class {class} suits the claim {claim}"),
            "add a PersistentVolume that the node reaches",
        ),
    }
}

/// The scheduler matches a volume against a node's labels alone, so `matchFields` always holds.
fn node_affinity(volume: &Value) -> Option<Terms> {
    let required = volume.at(&["spec", "nodeAffinity", "required"]);
    let mut terms = Vec::new();
    for term in required.field("nodeSelectorTerms").items() {
        let expressions = term.field("matchExpressions").items();
        if !expressions.is_empty() || !term.field("matchFields").items().is_empty() {
            terms.push(expressions.iter().map(Requirement::from_value).collect());
        }
    }
    (!required.is_absent()).then_some(terms)
}

fn allowed_topologies(class: &Value) -> Option<Terms> {
    let written = class.field("allowedTopologies").items();
    let mut terms = Vec::new();
    for term in written {
        let expressions = term.field("matchLabelExpressions").items();
        if !expressions.is_empty() {
            terms.push(expressions.iter().map(topology_requirement).collect());
        }
    }
    (!written.is_empty()).then_some(terms)
}

fn topology_requirement(expression: &Value) -> Requirement {
    Requirement {
        operator: Operator::In,
        ..Requirement::from_value(expression)
    }
}

fn matching(nodes: &NodeIndex, terms: &Terms) -> NodeSet {
    let mut matching = nodes.none();
    for term in terms {
        let mut meeting = nodes.all();
        for requirement in term {
            meeting.intersect_with(&nodes.with_label(requirement));
        }
        matching.union_with(&meeting);
    }
    matching
}

fn any_of(terms: &Terms) -> String {
    if terms.is_empty() {
        return "a term that is not empty".to_owned();
    }
    let texts: Vec<_> = terms.iter().map(|term| all_of(term)).collect();
    texts.join(", or ")
}
