//! Forecasts a change to some nodes, or the loss of each zone, pool or node in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::change::{Change, Chosen, Verb};
use super::cluster::Cluster;
use super::drain::Drain;
use super::findings::{Consequence, DRAIN_RULE, Findings};
use super::leaving::{LeavingPod, leaving};
use super::stand_in::stand_in;
use super::{replacements, workloads};
use crate::engine::{Engine, Input, Outcome, Placer};
use crate::inventory::Inventory;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Identity, Problem, Value};
use crate::placement::scheduler::Scheduler;
use crate::placement::{Node, NodeChange, NodeIndex, NodeSet, Taint};
use crate::report::Report;
use crate::report::forecast::{Domain, Forecast, Replacement};

const NO_PODS_TO_DRAIN: &str = "the inventory has no Pods, so it cannot tell what a drain does; \
    use --live or `moorline snapshot --pods`";

/// One change to one set of nodes.
struct Scenario<'a> {
    cluster: &'a Cluster<'a>,
    asked: &'a Change,
    before: Vec<Node>,
    /// Empty if the nodes are removed.
    after: Vec<Node>,
    positions: NodeSet,
    domain: Option<Domain>,
}

pub fn foresee(engine: &Engine, inventory: Inventory, asked: &Change) -> Result<Report, Problem> {
    let inventory = Arc::new(inventory);
    let selections = asked.nodes(inventory.nodes()).map_err(Problem::new)?;
    let cluster = Cluster::new(Placer {
        config: engine.config(),
        inventory: &inventory,
        from: None,
    });
    let has_pods = cluster.now.knows_pods || cluster.now.scheduler.occupancy().size() > 0;
    if asked.verb == Verb::Drain && !has_pods {
        return Err(Problem::new(NO_PODS_TO_DRAIN));
    }

    let mut findings = Findings::new(engine, &inventory);
    let foreseen: Vec<_> = selections
        .into_par_iter()
        .map(|chosen| Scenario::new(&cluster, asked, chosen).foresee(&findings))
        .collect();
    for (forecast, outcome) in foreseen {
        findings.report.absorb(outcome);
        match forecast.domain {
            Some(_) => findings.report.forecasts.push(forecast),
            None => findings.report.forecast = Some(forecast),
        }
    }
    findings
        .report
        .notices
        .extend(asked.left_out(inventory.nodes()));
    let rule = match asked.verb {
        Verb::Drain => DRAIN_RULE,
        _ => "node-change-impact",
    };
    Ok(findings.finish(cluster.workloads.len(), cluster.now.knows_pods, rule))
}

impl<'a> Scenario<'a> {
    fn new(cluster: &'a Cluster, asked: &'a Change, chosen: Chosen) -> Self {
        let Chosen { nodes, domain } = chosen;
        let index = cluster.placer.inventory.nodes();
        let mut positions = index.none();
        positions.extend(nodes.iter().filter_map(|node| index.position(&node.name)));
        Self {
            after: nodes.iter().filter_map(|node| asked.apply(node)).collect(),
            before: nodes,
            cluster,
            asked,
            positions,
            domain,
        }
    }

    fn foresee(self, findings: &Findings) -> (Forecast, Outcome) {
        let Self { cluster, asked, .. } = self;
        let index = cluster.placer.inventory.nodes().clone();
        let change = NodeChange::new(index, self.before.clone(), self.after.clone());
        let affected = workloads::affected(cluster, &change, asked.verb, &self.positions);

        let mut pods = leaving(cluster, &change, asked.verb, &self.positions);
        let drain = (asked.verb == Verb::Drain).then(|| Drain::new(cluster, &pods));
        if let Some(drain) = &drain {
            drain.mark_pods_that_may_stay(&mut pods, self.before.len());
        }
        let placed = replacements::place(cluster, &self.scheduler(), &mut pods);

        let mut forecast = Forecast {
            change: asked.to_string(),
            nodes: self.before.iter().map(|node| node.name.clone()).collect(),
            workloads: affected.fates,
            pods_known: cluster.now.knows_pods,
            outages: outages(cluster, &pods),
            shortfall: placed.shortfall.clone(),
            unmodelled: placed.unmodelled.clone(),
            domain: self.domain.clone(),
            ..Forecast::default()
        };
        let node = self.stand_in();
        let mut consequences = self.pending_replacements(&forecast, &pods);
        consequences.extend(self.shortfall(&forecast, &node));
        if let Some(drain) = &drain {
            consequences.extend(drain.conclude(&pods, &placed, asked.drain, &mut forecast));
        }
        forecast.pods = pods.into_iter().map(|pod| pod.fate).collect();

        let mut outcome = findings.judge(&node, Input::NodeChange(&array(affected.impacts)));
        if !change.matters() && drain.is_none() {
            outcome
                .notices
                .push("the nodes are like that already".to_owned());
        }
        let judged = consequences
            .par_iter()
            .map(|it| findings.judge_consequence(it));
        for more in judged.collect::<Vec<_>>() {
            outcome.merge(more);
        }
        (forecast, outcome)
    }

    fn stand_in(&self) -> Value {
        let nodes = if self.after.is_empty() {
            &self.before
        } else {
            &self.after
        };
        stand_in(self.cluster.placer.inventory, nodes)
    }

    /// What the scheduler sees after the change, while the pods are still where they were.
    fn scheduler(&self) -> Scheduler {
        let mut scheduler = self.cluster.now.scheduler.clone();
        if self.after.is_empty() {
            for node in self.positions.ones() {
                scheduler.remove_node(node);
            }
            return scheduler;
        }
        let mut nodes = scheduler.nodes().nodes().to_vec();
        for (position, changed) in self.positions.ones().zip(&self.after) {
            let node = &mut nodes[position];
            node.clone_from(changed);
            // The node controller adds this, and a spread that honors taints goes by it.
            if node.cordoned && !node.taints.contains(&Taint::cordon()) {
                node.taints.push(Taint::cordon());
            }
        }
        scheduler.update_nodes(Arc::new(NodeIndex::new(nodes)));
        scheduler
    }

    /// One for each workload. One that is left with no node at all has a finding for that.
    fn pending_replacements(&self, forecast: &Forecast, pods: &[LeavingPod]) -> Vec<Consequence> {
        let stranded = forecast.workloads.iter().filter(|it| it.stranded);
        let stranded: BTreeSet<_> = stranded.map(|workload| &workload.object).collect();
        let mut by_workload = BTreeMap::<_, Vec<&LeavingPod>>::new();
        for pod in pods {
            let workload = pod.fate.topmost();
            if pod.fate.replacement == Replacement::Pending && !stranded.contains(workload) {
                by_workload.entry(workload).or_default().push(pod);
            }
        }
        let each = by_workload.into_values().map(|pods| {
            let first = pods[0];
            let pending = object([
                ("count", pods.len().into()),
                ("when", first.fate.when.into()),
                ("cause", or_undefined(first.fate.cause.as_deref())),
            ]);
            Consequence {
                object: first.workload.unwrap_or(first.object).clone(),
                facts: object([("change", self.phrase()), ("pending", pending)]),
            }
        });
        each.collect()
    }

    fn shortfall(&self, forecast: &Forecast, node: &Value) -> Option<Consequence> {
        let shortfall = forecast.shortfall.as_deref()?;
        Some(Consequence {
            object: node.clone(),
            facts: object([("change", self.phrase()), ("shortfall", shortfall.into())]),
        })
    }

    fn phrase(&self) -> Value {
        self.asked.phrase(&self.before, self.domain.as_ref()).into()
    }
}

/// The workloads whose pods all go without waiting for a rollout.
fn outages(cluster: &Cluster, pods: &[LeavingPod]) -> Vec<Identity> {
    let mut by_workload = BTreeMap::<&Identity, (&Value, usize)>::new();
    for pod in pods.iter().filter(|pod| pod.is_replaced() && !pod.may_stay) {
        if let Some(workload) = pod.workload {
            let (_, lost) = by_workload
                .entry(pod.fate.topmost())
                .or_insert((workload, 0));
            *lost += 1;
        }
    }
    by_workload.retain(|_, (workload, lost)| cluster.now.pods_of(workload).len() == *lost);
    by_workload.into_keys().cloned().collect()
}
