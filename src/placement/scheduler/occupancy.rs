//! The pods that are bound to nodes, indexed for the filters. Finished pods, and pods whose node is
//! not known, take up nothing and are left out.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::claim::{Attachment, Claim, Storage};
use super::host_port::HostPort;
use super::pod_index::{PodId, PodIndex};
use super::term::{AffinityTerm, PodLabels};
use super::usage::{self, Requests, Usage};
use crate::model::{Fields, Value, is_finished, is_terminating};
use crate::placement::allocatable::{Amount, UNLIMITED};
use crate::placement::index::NodeIndex;
use crate::placement::resources::{PodResources, Resources};

/// Pods are read on all cores, this many at a time.
const BATCH: usize = 4096;
/// The fields of a pod spec that [`stored_requests`] reads.
const REQUEST_FIELDS: [&str; 4] = ["containers", "initContainers", "resources", "overhead"];

#[derive(Debug, Default)]
pub struct Occupancy {
    pub(super) index: PodIndex,
    pub(super) bound: Vec<BoundPod>,
    pub(super) usage: Usage,
    /// For each driver's attachments, how many each node can have.
    pub(super) attachment_limits: BTreeMap<String, Vec<Amount>>,
    pub(super) attachment_users: FxHashMap<Attachment, Vec<PodId>>,
    /// Only for `ReadWriteOncePod` claims, by namespace and name.
    pub(super) claim_users: FxHashMap<(Arc<str>, String), Vec<PodId>>,
    /// The lowest priority of any pod, or else zero.
    pub(super) lowest_priority: i64,
    /// The pods that are finished, or on no known node.
    pub left_out: Vec<Value>,
    by_node: FxHashMap<usize, Vec<PodId>>,
}

#[derive(Debug)]
pub(super) struct BoundPod {
    pub object: Value,
    pub node: usize,
    pub priority: i64,
    pub is_terminating: bool,
    /// Replicas that stand together share it.
    pub requests: Arc<Requests>,
    pub attachments: Vec<Attachment>,
}

/// What is read of one pod before it is indexed.
struct ParsedPod {
    pod: BoundPod,
    labels: PodLabels,
    anti_affinity: Vec<AffinityTerm>,
    host_ports: Vec<HostPort>,
    claims: Vec<Claim>,
}

impl Occupancy {
    /// `labels_of` gives a Pod's labels together with those of its namespace.
    pub fn new(
        nodes: &NodeIndex,
        pods: &[Value],
        csi_nodes: &[Value],
        storage: &dyn Storage,
        labels_of: impl Fn(&Value) -> PodLabels + Sync,
    ) -> Self {
        let mut occupancy = Self {
            attachment_limits: attachment_limits(nodes, csi_nodes),
            ..Self::default()
        };
        for batch in pods.chunks(BATCH) {
            let parsed: Vec<_> = batch
                .par_chunk_by(are_replicas)
                .flat_map_iter(|replicas| {
                    let requests = Arc::new(stored_requests(replicas[0].field("spec")));
                    let labels_of = &labels_of;
                    replicas
                        .iter()
                        .map(move |pod| ParsedPod::new(pod, &requests, nodes, storage, labels_of))
                })
                .collect();
            for (object, parsed) in batch.iter().zip(parsed) {
                match parsed {
                    Some(pod) => occupancy.add(pod, nodes.nodes().len()),
                    None => occupancy.left_out.push(object.clone()),
                }
            }
        }
        let priorities = occupancy.bound.iter().map(|pod| pod.priority);
        occupancy.lowest_priority = priorities.min().unwrap_or(0);
        occupancy
    }

    /// How many pods are bound. Their ids count up from zero.
    pub fn size(&self) -> usize {
        self.bound.len()
    }

    pub fn object(&self, pod: PodId) -> &Value {
        &self.bound[pod].object
    }

    /// Whether the pods are known to have one controller. They may have one even if not.
    pub fn are_known_replicas(&self, one: PodId, other: PodId) -> bool {
        Arc::ptr_eq(&self.bound[one].requests, &self.bound[other].requests)
    }

    pub fn is_terminating(&self, pod: PodId) -> bool {
        self.bound[pod].is_terminating
    }

    pub fn node_of(&self, pod: PodId) -> usize {
        self.bound[pod].node
    }

    pub fn pods_on(&self, node: usize) -> &[PodId] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, parsed: ParsedPod, nodes: usize) {
        let id = self.bound.len();
        let mut pod = parsed.pod;
        for (resource, amount) in pod.requests.iter() {
            self.usage.add(resource, pod.node, *amount, nodes);
        }
        for claim in parsed.claims {
            if let Some(attachment) = claim.attachment
                && !pod.attachments.contains(&attachment)
            {
                self.attach(&attachment, id, pod.node, nodes);
                pod.attachments.push(attachment);
            }
            if claim.is_exclusive {
                let key = (parsed.labels.namespace.clone(), claim.name);
                self.claim_users.entry(key).or_default().push(id);
            }
        }
        self.index
            .add(parsed.labels, parsed.anti_affinity, parsed.host_ports);
        self.by_node.entry(pod.node).or_default().push(id);
        self.bound.push(pod);
    }

    /// Pods that share a volume on one node share its attachment.
    fn attach(&mut self, attachment: &Attachment, pod: PodId, node: usize, nodes: usize) {
        let users = self.attachment_users.entry(attachment.clone()).or_default();
        if !users.iter().any(|user| self.bound[*user].node == node) {
            let resource = usage::attachments_of(&attachment.driver);
            self.usage.add(&resource, node, 1, nodes);
        }
        users.push(pod);
    }
}

impl ParsedPod {
    fn new(
        object: &Value,
        requests: &Arc<Requests>,
        nodes: &NodeIndex,
        storage: &dyn Storage,
        labels_of: impl Fn(&Value) -> PodLabels,
    ) -> Option<Self> {
        let spec = object.field("spec");
        let node = nodes.position(spec.field("nodeName").str())?;
        if is_finished(object) {
            return None;
        }
        let labels = labels_of(object);
        Some(Self {
            pod: BoundPod {
                object: object.clone(),
                node,
                priority: spec.field("priority").as_i64().unwrap_or(0),
                is_terminating: is_terminating(object),
                requests: requests.clone(),
                attachments: Vec::new(),
            },
            anti_affinity: AffinityTerm::list(spec, "podAntiAffinity", &labels),
            host_ports: HostPort::list(spec),
            claims: Claim::of_stored_pod(storage, &labels.namespace, object),
            labels,
        })
    }
}

/// Whether two Pods have one controller and request the same. The inventory lets such Pods share
/// these fields, so this is quick.
fn are_replicas(one: &Value, other: &Value) -> bool {
    let is_same = |path: &[&str]| one.at(path) == other.at(path);
    is_same(&["metadata", "namespace"])
        && is_same(&["metadata", "ownerReferences"])
        && REQUEST_FIELDS.iter().all(|key| is_same(&["spec", key]))
}

/// A stored Pod has been through admission, so no default applies to it any more.
fn stored_requests(spec: &Value) -> Requests {
    let overhead = Resources::from_value(spec.field("overhead"));
    usage::requests(Some(&PodResources::of(spec, &[], &overhead).requests))
}

fn attachment_limits(nodes: &NodeIndex, csi_nodes: &[Value]) -> BTreeMap<String, Vec<Amount>> {
    let mut limits = BTreeMap::new();
    for csi_node in csi_nodes {
        let Some(node) = nodes.position(csi_node.at(&["metadata", "name"]).str()) else {
            continue;
        };
        for driver in csi_node.at(&["spec", "drivers"]).items() {
            if let Ok(count) = driver.at(&["allocatable", "count"]).as_i64() {
                let by_node = limits
                    .entry(usage::attachments_of(driver.field("name").str()))
                    .or_insert_with(|| vec![UNLIMITED; nodes.nodes().len()]);
                by_node[node] = count;
            }
        }
    }
    limits
}
