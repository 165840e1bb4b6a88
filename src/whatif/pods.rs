//! What becomes of the pods that are on the changed nodes today.

use crate::engine::{Placer, Question};
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{Fields, Identity, Value, controller_of, is_finished};
use crate::placement::{Loss, NodeChange, Toleration};
use crate::report::forecast::{PodFate, Replacement};

/// The inventory leaves out the kind in the middle, which is named after its maker with one more part.
const MADE_BY: [(&str, &str); 4] = [
    ("ReplicaSet", "Deployment"),
    ("ReplicaSet", "Rollout"),
    ("ReplicationController", "DeploymentConfig"),
    ("Job", "CronJob"),
];

/// Any snapshot has bare Pods. Only one that was taken with Pods has those of other workloads.
pub fn are_known(placer: &Placer) -> bool {
    let (kind, query) = (Kind::in_group("Pod", ""), Query::default());
    placer
        .inventory
        .search(&kind, &query)
        .any(|pod| placer.config.workloads.is_generated(pod))
}

pub fn fates(placer: &Placer, change: &NodeChange) -> Vec<PodFate> {
    let (kind, query) = (Kind::in_group("Pod", ""), Query::default());
    placer
        .inventory
        .search(&kind, &query)
        .filter_map(|pod| fate(placer, change, pod))
        .collect()
}

fn fate(placer: &Placer, change: &NodeChange, pod: &Value) -> Option<PodFate> {
    let (node, owner) = (pod.at(&["spec", "nodeName"]).str(), controller_of(pod));
    if !change.touches(node) || is_finished(pod) {
        return None;
    }
    let workload = workload_of(placer, pod);
    let daemon = workload
        .as_ref()
        .is_some_and(|workload| Question::about(workload) == Question::Controller);
    let next = placer.next_pod(workload.as_ref().unwrap_or(pod));
    let own = Toleration::list(
        pod.at(&["spec", "tolerations"]),
        placer.config.cluster.comparison_tolerations,
    );
    let loss = change.fate(&own, &next, daemon, node)?;
    let replacement = match (&loss, owner.field("kind").str()) {
        // The kubelet runs a static pod whatever becomes of its mirror, and a bare pod has no next rollout.
        (Loss::Removed, "Node") => Replacement::None,
        (_, "Node") | (Loss::NextRollout(_), "") => return None,
        _ if daemon && change.leaves_open(&next, node) => Replacement::SameNode,
        (_, "" | "DaemonSet") => Replacement::None,
        _ if workload.is_none() => Replacement::Unknown,
        _ if change.leaves_room_for(&next) => Replacement::Schedulable,
        _ => Replacement::Pending,
    };
    Some(PodFate {
        object: Identity::of(pod),
        node: node.to_owned(),
        workload: workload.as_ref().map(Identity::of),
        when: loss.when(),
        seconds: if let Loss::After(seconds, _) = loss {
            Some(seconds)
        } else {
            None
        },
        reason: loss.reason(),
        replacement,
    })
}

fn workload_of(placer: &Placer, pod: &Value) -> Option<Value> {
    let (owner, any) = (controller_of(pod), Kind::parse(WORKLOAD));
    let (kind, name) = (owner.field("kind").str(), owner.field("name").text()?);
    let find = |kind: &str, name: &str| {
        let namespace = Some(pod.at(&["metadata", "namespace"]).str());
        let query = Query {
            namespace,
            name: Some(name),
            ..Query::default()
        };
        placer
            .inventory
            .search(&any, &query)
            .find(|found| found.field("kind").str() == kind)
            .cloned()
    };
    let mut makers = MADE_BY.iter().filter(|(made, _)| *made == kind);
    find(kind, name).or_else(|| makers.find_map(|(_, maker)| find(maker, name.rsplit_once('-')?.0)))
}
