//! What stops `kubectl drain`: pods that it refuses to evict, and budgets that refuse an eviction.

mod budget;

use std::collections::{BTreeMap, BTreeSet};

use super::change::DrainFlags;
use super::cluster::Cluster;
use super::findings::Consequence;
use super::leaving::LeavingPod;
use super::replacements::Placed;
use crate::model::kinds::Kind;
use crate::model::text::some_of;
use crate::model::value::object;
use crate::model::{Fields, Identity, Value, controller_of};
use crate::report::forecast::{self, Forecast};
use budget::{Block, Budget};

pub struct Drain<'a> {
    cluster: &'a Cluster<'a>,
    /// Those that cover a pod on the nodes.
    budgets: Vec<Budget>,
    /// For each pod that has several, the positions of its budgets.
    overlaps: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Drain<'a> {
    pub fn new(cluster: &'a Cluster, pods: &[LeavingPod]) -> Self {
        let mut by_namespace = BTreeMap::<&str, Vec<usize>>::new();
        for (position, pod) in pods.iter().enumerate() {
            let namespace = pod.fate.object.namespace_or_default();
            by_namespace.entry(namespace).or_default().push(position);
        }
        let mut budgets = Vec::new();
        for object in cluster.placer.all("PodDisruptionBudget", "policy") {
            if let Some(near) = by_namespace.get(Identity::of(&object).namespace_or_default()) {
                budgets.extend(Budget::covering(cluster, object, pods, near));
            }
        }
        let mut overlaps = BTreeMap::<usize, Vec<usize>>::new();
        for (position, budget) in budgets.iter().enumerate() {
            for pod in &budget.guarded {
                overlaps.entry(*pod).or_default().push(position);
            }
        }
        overlaps.retain(|_, budgets| budgets.len() > 1);
        Self {
            cluster,
            budgets,
            overlaps,
        }
    }

    /// A pod may stay if its budget does not let all go at once. kubectl drains one node after
    /// another, so then the pods of the other nodes wait too.
    pub fn mark_pods_that_may_stay(&self, pods: &mut [LeavingPod], nodes: usize) {
        let mut held: BTreeSet<usize> = self.overlaps.keys().copied().collect();
        for budget in self.budgets.iter().filter(|it| !it.lets_all_go(pods)) {
            held.extend(&budget.guarded);
        }
        for (position, pod) in pods.iter_mut().enumerate() {
            pod.may_stay = held.contains(&position) || (nodes > 1 && !held.is_empty());
        }
    }

    /// Adds the budgets that hold up the drain to the forecast.
    pub fn conclude(
        &self,
        pods: &[LeavingPod],
        placed: &Placed,
        flags: DrainFlags,
        forecast: &mut Forecast,
    ) -> Vec<Consequence> {
        let budgets = Kind::in_group("PodDisruptionBudget", "policy");
        if self.cluster.placer.inventory.lacks(&budgets) {
            forecast.unmodelled.push("disruption budgets");
        }
        let mut consequences = refusals(pods, flags);
        for (position, budget) in self.budgets.iter().enumerate() {
            let overlap = self.overlap_of(position);
            let Some(block) = overlap.or_else(|| budget.block(self.cluster, pods, placed)) else {
                continue;
            };
            let names = budget
                .guarded
                .iter()
                .map(|pod| &pods[*pod].fate.object.name);
            let held = forecast::Budget {
                object: Identity::of(&budget.object),
                blocks: block.when,
                reason: block.reason,
                pods: names.flatten().cloned().collect(),
            };
            consequences.push(budget_consequence(&budget.object, &held));
            forecast.budgets.push(held);
        }
        consequences
    }

    fn overlap_of(&self, budget: usize) -> Option<Block> {
        let overlaps = self.overlaps.values().filter(|all| all.contains(&budget));
        let others: BTreeSet<_> = overlaps.flatten().filter(|it| **it != budget).collect();
        let names = others.iter().map(|other| self.budgets[**other].name());
        (!others.is_empty()).then(|| Block {
            when: "overlap",
            reason: format!(
                "its pods are also covered by {}, and a pod with two budgets cannot be evicted",
                some_of(names, others.len())
            ),
        })
    }
}

fn budget_consequence(budget: &Value, held: &forecast::Budget) -> Consequence {
    let facts = object([
        ("blocks", held.blocks.into()),
        ("reason", held.reason.as_str().into()),
        ("pods", some_of(&held.pods, held.pods.len()).into()),
    ]);
    Consequence {
        object: budget.clone(),
        facts: object([("budget", facts)]),
    }
}

/// The pods for which kubectl refuses the node, before it evicts anything.
fn refusals(pods: &[LeavingPod], flags: DrainFlags) -> Vec<Consequence> {
    let mut consequences = Vec::new();
    for pod in pods {
        let is_bare = controller_of(pod.object).is_absent() && !flags.force;
        let mut volumes = pod.object.at(&["spec", "volumes"]).items().iter();
        let has_local_data = volumes.any(|volume| volume.field("emptyDir").is_object())
            && !flags.delete_emptydir_data;
        if is_bare || has_local_data {
            let refused = object([
                ("node", pod.fate.node.as_str().into()),
                ("bare", is_bare.into()),
                ("local_data", has_local_data.into()),
            ]);
            consequences.push(Consequence {
                object: pod.object.clone(),
                facts: object([("refused", refused)]),
            });
        }
    }
    consequences
}
