//! The scheduler's filters that need only Nodes: NodeName, NodeAffinity, NodeUnschedulable,
//! TaintToleration, and NodeResourcesFit on an empty node.
//!
//! The scheduler stops at the first filter that refuses a node. Here every filter sees every node,
//! so that an answer names all that is in the way.

use std::sync::Arc;

use super::affinity;
use super::answer::Answer;
use super::cause::Cause;
use super::constraints::Constraints;
use super::index::NodeIndex;
use super::node_set::{NodeSet, complement};
use super::taint::Taint;
use crate::model::Quantity;

impl NodeIndex {
    /// Where a pod with these constraints can run. The filters run once for equal constraints.
    pub fn answer(&self, constraints: &Constraints) -> Arc<Answer> {
        if let Some(cached) = self.answers.get(constraints) {
            return cached;
        }
        let answer = Arc::new(run_filters(self, constraints));
        self.answers.insert(constraints.clone(), answer.clone());
        answer
    }
}

fn run_filters(index: &NodeIndex, pod: &Constraints) -> Answer {
    let mut answer = Answer::everywhere(index.all());
    filter_node_name(index, pod, &mut answer);
    filter_node_selector(index, pod, &mut answer);
    filter_node_affinity(index, pod, &mut answer);
    filter_contradictions(index, pod, &mut answer);
    let selected = answer.eligible.clone();
    filter_unschedulable(index, pod, &mut answer);
    filter_taints(index, pod, &selected, &mut answer);
    filter_resources(index, pod, &mut answer);
    answer
}

fn filter_node_name(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    if let Some(name) = &pod.node_name {
        answer.refuse(Cause::NodeName(name.clone()), complement(index.named(name)));
    }
}

fn filter_node_selector(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    for entry in &pod.node_selector {
        let cause = Cause::Selector(entry.requirement.clone(), entry.source);
        answer.refuse(cause, complement(index.with_label(&entry.requirement)));
    }
}

fn filter_node_affinity(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    let Some(terms) = &pod.required_affinity else {
        return;
    };
    for mismatch in affinity::mismatches(index, terms) {
        answer.refuse(Cause::Affinity(mismatch.requirements), mismatch.nodes);
    }
}

/// Only pools need this filter. It looks at the pools that the filters before it have passed.
fn filter_contradictions(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    for mismatch in affinity::contradictions(index, pod, &answer.eligible) {
        answer.refuse(Cause::Contradiction(mismatch.requirements), mismatch.nodes);
    }
}

/// The scheduler obeys `spec.unschedulable` even before the taint for it arrives.
fn filter_unschedulable(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    let cordon = Taint::cordon();
    if pod.gets_past(&cordon) {
        return;
    }
    let mut nodes = NodeSet::clone(&index.cordoned);
    if let Some(tainted) = index.taints.get(&cordon) {
        nodes.union_with(tainted);
    }
    answer.refuse(Cause::Cordon, nodes);
}

fn filter_taints(index: &NodeIndex, pod: &Constraints, selected: &NodeSet, answer: &mut Answer) {
    let cordon = Taint::cordon();
    let most = pod.most_taints_named.unwrap_or(usize::MAX);
    let names_all = index.taints.len() <= most;
    let mut named = 0;
    let mut others = index.none();
    for (taint, nodes) in &index.taints {
        if **taint == cordon || pod.gets_past(taint) {
            continue;
        }
        if names_all || (named < most && !nodes.is_disjoint(selected)) {
            answer.refuse(Cause::Taint(taint.clone()), nodes.clone());
            named += 1;
        } else {
            others.union_with(nodes);
        }
    }
    answer.refuse(Cause::OtherTaints, others);
}

fn filter_resources(index: &NodeIndex, pod: &Constraints, answer: &mut Answer) {
    let Some(requests) = &pod.requests else {
        return;
    };
    for (name, requested) in &requests.0 {
        filter_resource(index, name, *requested, answer);
    }
    filter_resource(index, "pods", Quantity::ONE, answer);
}

fn filter_resource(index: &NodeIndex, name: &str, requested: Quantity, answer: &mut Answer) {
    let nodes = index.allocatable.insufficient(name, requested);
    let cause = Cause::Resource {
        name: name.to_owned(),
        requested,
        most: index.allocatable.most_below(name, requested, &nodes),
    };
    answer.refuse(cause, nodes);
}
