//! Which nodes each workload loses and gains by a change to nodes.

use super::change::Verb;
use super::cluster::{Cluster, Workload};
use crate::engine::Placer;
use crate::inventory::KeptFields;
use crate::model::{Fields, Identity, Value};
use crate::placement::{Loss, Names, NodeChange, NodeSet};
use crate::report::forecast::{Lost, WorkloadFate};

#[derive(Default)]
pub struct Affected {
    pub fates: Vec<WorkloadFate>,
    /// The same, as `moorline.node_change` gives it to rules.
    pub impacts: Vec<Value>,
}

/// `nodes` are those that change.
pub fn affected(cluster: &Cluster, change: &NodeChange, verb: Verb, nodes: &NodeSet) -> Affected {
    let only_takes_away = matches!(verb, Verb::Delete | Verb::Cordon | Verb::Drain);
    let mut affected = Affected::default();
    for (identity, workload) in &cluster.workloads {
        let keeps_a_node = !workload.daemon && !workload.answer.eligible.is_subset(nodes);
        if !(only_takes_away && keeps_a_node) {
            affected.add(cluster, change, identity, workload);
        }
    }
    affected
}

impl Affected {
    fn add(&mut self, cluster: &Cluster, change: &NodeChange, object: &Identity, of: &Workload) {
        let mut fate = WorkloadFate {
            object: object.clone(),
            ..WorkloadFate::default()
        };
        if of.daemon || change.rescues(&of.next_pod) {
            fate.gains = change.gains(&of.next_pod);
        }
        if let Some(impact) = Placer::impact(&of.object, &of.next_pod, change) {
            let needs = cluster.placer.inventory.needs();
            let seen = needs.seen_with(KeptFields::Placement, &of.object);
            self.impacts.push(impact.to_value(seen));
            fate.stranded = impact.stranded;
            fate.loses = impact.losses.into_iter().map(lost).collect();
        }
        let is_affected = !fate.loses.is_empty() || !fate.gains.is_empty();
        if is_affected && !is_scaled_to_zero(&of.object) {
            self.fates.push(fate);
        }
    }
}

fn lost((loss, nodes): (Loss, Names)) -> Lost {
    Lost {
        nodes,
        when: loss.when(),
        reason: loss.reason(),
    }
}

pub fn is_scaled_to_zero(workload: &Value) -> bool {
    workload.at(&["spec", "replicas"]).as_i64().ok() == Some(0)
}
