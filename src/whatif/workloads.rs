//! Which nodes each workload loses and gains by a change.

use std::collections::BTreeMap;

use crate::engine::{Placer, Question};
use crate::inventory::{Inventory, Query};
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{Fields, Identity, Value};
use crate::placement::{Loss, Names, NodeChange};
use crate::report::forecast::{Lost, WorkloadFate};

/// By identity, since an operator's Deployment is also there in its ClusterServiceVersion.
pub fn all(inventory: &Inventory) -> BTreeMap<Identity, Value> {
    inventory
        .search(&Kind::parse(WORKLOAD), &Query::default())
        .map(|workload| (Identity::of(workload), workload.clone()))
        .collect()
}

/// Only for the workloads that the change affects.
pub fn fates(
    placer: &Placer,
    change: &NodeChange,
    workloads: BTreeMap<Identity, Value>,
) -> Vec<WorkloadFate> {
    workloads
        .into_iter()
        .filter(|(_, workload)| !is_scaled_to_zero(workload))
        .map(|(object, workload)| fate(placer, change, object, &workload))
        .filter(|fate| !fate.loses.is_empty() || !fate.gains.is_empty())
        .collect()
}

fn fate(placer: &Placer, change: &NodeChange, object: Identity, workload: &Value) -> WorkloadFate {
    let impact = placer.impact(workload, change);
    let pod = placer.next_pod(workload);
    let counts_gains = Question::about(workload) == Question::Controller || change.rescues(&pod);
    let gains = if counts_gains {
        change.gains(&pod)
    } else {
        Names::default()
    };
    let stranded = impact.as_ref().is_some_and(|impact| impact.stranded);
    let losses = impact.into_iter().flat_map(|impact| impact.losses);
    WorkloadFate {
        object,
        stranded,
        loses: losses.map(lost).collect(),
        gains,
    }
}

fn lost((loss, nodes): (Loss, Names)) -> Lost {
    Lost {
        nodes,
        when: loss.when(),
        reason: loss.reason(),
    }
}

fn is_scaled_to_zero(workload: &Value) -> bool {
    workload.at(&["spec", "replicas"]).as_i64().ok() == Some(0)
}
