//! Places the replacements of the pods that leave, together and against the room that is left.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::cluster::Cluster;
use super::leaving::LeavingPod;
use crate::engine::ordinal_of;
use crate::model::value::with_field;
use crate::model::{Fields, Identity, Value, controller_of, is_ready};
use crate::placement::scheduler::{Batch, HangsOn, Outlook, Scheduler, Shortfall, Verdict};
use crate::report::forecast::{PodFate, Replacement};

/// Labels that differ between the pods of one template.
const OWN_LABELS: [&str; 3] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
];

/// What placing comes to, beside each pod's own fate.
pub struct Placed {
    /// For the cluster's background, in its order.
    pub background: Vec<Outlook>,
    pub shortfall: Option<String>,
    pub unmodelled: Vec<&'static str>,
}

/// What makes pods alike to the scheduler.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness<'a> {
    namespace: &'a str,
    controller: &'a str,
    controller_kind: &'a str,
    is_replaced: bool,
    /// Only for a StatefulSet with claim templates.
    ordinal: Option<i64>,
    labels: Value,
    affinity: Value,
    /// The other fields of the spec, but for the node.
    spec: Vec<(&'a str, &'a Value)>,
}

/// `scheduler` has the nodes as they will be. Sets the fate of each pod's replacement.
pub fn place(cluster: &Cluster, scheduler: &Scheduler, pods: &mut [LeavingPod]) -> Placed {
    let groups = groups(pods);
    let mut batches: Vec<_> = groups
        .par_iter()
        .map(|members| batch(cluster, pods, members))
        .collect();
    batches.extend(cluster.background.iter().map(|it| it.batch.clone()));
    let mut prospects = scheduler.forecast(&batches);

    let mut unmodelled = BTreeSet::new();
    for (position, members) in groups.iter().enumerate() {
        let outlook = &prospects.outlooks[position];
        for (number, member) in members.iter().enumerate() {
            let pod = &mut pods[*member];
            pod.batch = position;
            if pod.is_replaced() && pod.workload.is_some() {
                set_verdict(&mut pod.fate, outlook.verdict(number), &outlook.obstacle);
                unmodelled.extend(&batches[position].pod.unmodelled);
            }
        }
        if scheduler.may_preempt_for(&batches[position], outlook) {
            unmodelled.insert("preemption");
        }
    }
    wait_for_earlier_replicas(cluster, pods);
    Placed {
        background: prospects.outlooks.split_off(groups.len()),
        shortfall: prospects.shortfall.as_ref().map(describe_shortfall),
        unmodelled: unmodelled.into_iter().collect(),
    }
}

pub fn describe_shortfall(shortfall: &Shortfall) -> String {
    let Shortfall {
        resource,
        requested,
        free,
    } = shortfall;
    format!(
        "the pods whose fate is unsure request {} {resource}, and their nodes have {} free",
        requested.format(resource),
        free.format(resource)
    )
}

/// The positions of pods that are alike. A StatefulSet's are in the order in which it creates them.
fn groups(pods: &[LeavingPod]) -> Vec<Vec<usize>> {
    let likenesses: Vec<_> = pods.par_iter().map(Likeness::of).collect();
    let mut positions: Vec<usize> = (0..pods.len()).collect();
    positions.par_sort_by_key(|position| &likenesses[*position]);
    let alike = positions.par_chunk_by(|one, next| likenesses[*one] == likenesses[*next]);
    let mut groups: Vec<_> = alike.map(<[usize]>::to_vec).collect();
    for members in &mut groups {
        if controller_of(pods[members[0]].object).field("kind").str() == "StatefulSet" {
            members.sort_by_key(|member| ordinal_of(pods[*member].object));
        }
    }
    groups
}

impl<'a> Likeness<'a> {
    fn of(pod: &LeavingPod<'a>) -> Self {
        let controller = controller_of(pod.object);
        let controller_kind = controller.field("kind").str();
        let mut labels = pod.object.at(&["metadata", "labels"]).clone();
        for key in OWN_LABELS {
            labels = with_field(&labels, &[key], Value::Undefined);
        }
        let mut spec: Vec<_> = pod.object.field("spec").entries().collect();
        spec.retain(|(key, _)| !matches!(*key, "nodeName" | "affinity"));
        let mut affinity = pod.object.at(&["spec", "affinity"]).clone();
        // The DaemonSet controller pins each of its pods to a node in this way.
        if controller_kind == "DaemonSet" {
            affinity = with_field(&affinity, &["nodeAffinity"], Value::Undefined);
        }
        let has_own_claims = pod
            .workload
            .is_some_and(|it| !it.at(&["spec", "volumeClaimTemplates"]).is_absent());
        Self {
            namespace: pod.object.at(&["metadata", "namespace"]).str(),
            controller: controller.field("name").str(),
            is_replaced: pod.is_replaced(),
            ordinal: ordinal_of(pod.object).filter(|_| has_own_claims),
            controller_kind,
            labels,
            affinity,
            spec,
        }
    }
}

/// A controller that is not known probably replaces its pods, so they compete for room too.
fn batch(cluster: &Cluster, pods: &[LeavingPod], members: &[usize]) -> Batch {
    let first = &pods[members[0]];
    let count = if first.is_replaced() {
        members.len()
    } else {
        0
    };
    Batch {
        predecessors: members.iter().map(|member| pods[*member].id).collect(),
        may_stay: members.iter().any(|member| pods[*member].may_stay),
        ..Batch::new(
            cluster.placer.replacement(first.object, first.workload),
            count,
        )
    }
}

fn set_verdict(fate: &mut PodFate, verdict: Verdict, obstacle: &str) {
    (fate.replacement, fate.hangs_on) = match verdict {
        Verdict::Fits => (Replacement::Schedulable, None),
        Verdict::Pending => (Replacement::Pending, None),
        Verdict::Unsure(hangs_on) => (Replacement::Unknown, Some(hangs_on)),
    };
    let has_no_node = matches!(
        verdict,
        Verdict::Pending | Verdict::Unsure(HangsOn::Pool | HangsOn::Preemption)
    );
    fate.cause = has_no_node.then(|| obstacle.to_owned());
}

/// Unless its policy is `Parallel`, a StatefulSet creates a pod once those before it are ready.
fn wait_for_earlier_replicas(cluster: &Cluster, pods: &mut [LeavingPod]) {
    let mut by_set = BTreeMap::<Identity, Vec<&mut LeavingPod>>::new();
    for pod in pods {
        if let Some(set) = pod.workload.filter(|it| is_ordered_stateful_set(it)) {
            by_set.entry(Identity::of(set)).or_default().push(pod);
        }
    }
    for mut replicas in by_set.into_values() {
        let Some(stuck) = first_stuck_ordinal(cluster, &replicas) else {
            continue;
        };
        for replica in &mut replicas {
            if replica.fate.replacement == Replacement::Schedulable
                && ordinal_of(replica.object) > Some(stuck)
            {
                set_verdict(&mut replica.fate, Verdict::Unsure(HangsOn::Controller), "");
                replica.fate.cause = Some(format!("it is created once replica {stuck} is ready"));
            }
        }
    }
}

fn is_ordered_stateful_set(workload: &Value) -> bool {
    workload.field("kind").str() == "StatefulSet"
        && workload.at(&["spec", "podManagementPolicy"]).str() != "Parallel"
}

/// The lowest ordinal of a set that is not sure to be ready.
fn first_stuck_ordinal(cluster: &Cluster, replicas: &[&mut LeavingPod]) -> Option<i64> {
    let set = replicas[0].workload?;
    let occupancy = cluster.now.scheduler.occupancy();
    let mut staying = cluster.now.pods_of(set);
    staying.retain(|pod| replicas.iter().all(|leaving| leaving.id != *pod));
    let unready = staying
        .into_iter()
        .map(|pod| occupancy.object(pod))
        .filter(|pod| !is_ready(pod));
    let unsure = replicas
        .iter()
        .filter(|pod| pod.fate.replacement != Replacement::Schedulable)
        .map(|pod| pod.object);
    let waiting = cluster.now.unscheduled_of(&cluster.placer, set);
    unready
        .chain(unsure)
        .chain(waiting)
        .filter_map(ordinal_of)
        .min()
}
