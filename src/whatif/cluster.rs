//! The cluster before a change, with all that several forecasts about it can share.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::engine::{Now, Placer, Question};
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{Fields, Identity, Value, controller_of};
use crate::placement::scheduler::Batch;
use crate::placement::{Answer, Constraints};

pub struct Cluster<'a> {
    pub placer: Placer<'a>,
    pub now: Now,
    /// By identity, since an operator's Deployment is also there in its ClusterServiceVersion.
    pub workloads: BTreeMap<Identity, Workload>,
    /// What goes on whatever the change is: pods that wait for a node, and pods that are stopping.
    pub background: Vec<Background>,
}

pub struct Workload {
    pub object: Value,
    pub daemon: bool,
    /// What its next pod will demand of a node.
    pub next_pod: Constraints,
    /// The nodes that meet that demand today.
    pub answer: Arc<Answer>,
}

pub struct Background {
    pub batch: Batch,
    pub workload: Option<Value>,
}

impl<'a> Cluster<'a> {
    pub fn new(placer: Placer<'a>) -> Self {
        let (now, workloads) = rayon::join(|| placer.now(), || workloads(&placer));
        let mut background = waiting_pods(&placer, &now);
        background.extend(stopping_pods(&placer, &now));
        Self {
            placer,
            now,
            workloads,
            background,
        }
    }
}

fn workloads(placer: &Placer) -> BTreeMap<Identity, Workload> {
    let kind = Kind::parse(WORKLOAD);
    let everything = Query::default();
    let objects: Vec<_> = placer.inventory.search(&kind, &everything).collect();
    let each = objects.into_par_iter().map(|object| {
        let next_pod = placer.next_pod(object);
        let workload = Workload {
            object: object.clone(),
            daemon: Question::about(object) == Question::Controller,
            answer: placer.inventory.nodes().answer(&next_pod),
            next_pod,
        };
        (Identity::of(object), workload)
    });
    each.collect()
}

/// A pod with a scheduling gate is not tried at all.
fn waiting_pods(placer: &Placer, now: &Now) -> Vec<Background> {
    let mut alike = BTreeMap::<_, Vec<&Value>>::new();
    for pod in &now.unscheduled {
        if pod.at(&["spec", "schedulingGates"]).items().is_empty() {
            let namespace = pod.at(&["metadata", "namespace"]);
            let labels = pod.at(&["metadata", "labels"]);
            let key = (namespace, controller_of(pod), labels, pod.field("spec"));
            alike.entry(key).or_default().push(pod);
        }
    }
    let each = alike.into_values().map(|pods| Background {
        batch: Batch {
            is_pending_already: true,
            ..Batch::new(placer.new_pod(pods[0], Default::default()), pods.len())
        },
        workload: placer.workload_of(pods[0]),
    });
    each.collect()
}

/// Their room may be free by the time that a new pod needs it, or may not.
fn stopping_pods(placer: &Placer, now: &Now) -> Vec<Background> {
    let occupancy = now.scheduler.occupancy();
    let stopping = (0..occupancy.size()).filter(|pod| occupancy.is_terminating(*pod));
    let each = stopping.map(|pod| Background {
        batch: Batch {
            predecessors: vec![pod],
            may_stay: true,
            ..Batch::new(placer.replacement(occupancy.object(pod), None), 0)
        },
        workload: None,
    });
    each.collect()
}
