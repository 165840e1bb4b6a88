//! The cluster as it is now: the pods on its nodes, those that wait for one, and whose they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lookup::Placer;
use super::new_pod::namespace_of;
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{Fields, Identity, Value, controller_of, is_terminating};
use crate::placement::scheduler::{Occupancy, PodId, PodLabels, Scheduler};

pub struct Now {
    pub scheduler: Scheduler,
    /// The Pods that wait for a node.
    pub unscheduled: Vec<Value>,
    /// The inventory has the Pods that controllers made. Any snapshot has the bare ones.
    pub knows_pods: bool,
    /// The topmost workloads that have bound pods, each with those pods.
    owners: Vec<(Value, Vec<PodId>)>,
    owner_by_identity: BTreeMap<Identity, usize>,
    owner_by_pod: Vec<Option<usize>>,
}

impl Placer<'_> {
    pub fn now(&self) -> Now {
        let pods = self.all("Pod", "");
        let names = self.inventory.namespaces_with(&Kind::in_group("Pod", ""));
        let namespaces: FxHashMap<_, _> = names
            .map(|name| (&**name, (name.clone(), self.namespace_labels(name))))
            .collect();
        let nodes = self.inventory.nodes();
        let csi_nodes = self.all("CSINode", "storage.k8s.io");
        let occupancy = Occupancy::new(nodes, &pods, &csi_nodes, self, |pod| {
            let (namespace, namespace_labels) = namespaces[namespace_of(pod)].clone();
            PodLabels {
                namespace,
                namespace_labels,
                labels: pod.at(&["metadata", "labels"]).clone(),
            }
        });

        let has_all_pods = self.inventory.is_complete() && !self.lacks_csi_nodes();
        let workloads = &self.config.workloads;
        let left_out = occupancy.left_out.iter();
        let mut now = Now {
            unscheduled: left_out.filter(|it| is_unscheduled(it)).cloned().collect(),
            scheduler: Scheduler::new(nodes.clone(), Arc::new(occupancy)),
            knows_pods: has_all_pods || pods.iter().any(|pod| workloads.is_generated(pod)),
            owners: Vec::new(),
            owner_by_identity: BTreeMap::new(),
            owner_by_pod: Vec::new(),
        };
        now.find_owners(self);
        now
    }

    /// The pod's controller or, where the inventory leaves that out, the controller's own.
    pub fn workload_of(&self, pod: &Value) -> Option<Value> {
        let namespace = namespace_of(pod);
        let kind = controller_of(pod).field("kind").str();
        let name = controller_of(pod).field("name").text()?;
        if let Some(controller) = self.find_workload(kind, namespace, name) {
            return Some(controller);
        }
        // A ReplicaSet or a Job is named after its owner, with a suffix.
        let (owner_name, _) = name.rsplit_once('-')?;
        let mut owner_kinds = owner_kinds_of(kind).iter();
        owner_kinds.find_map(|owner_kind| self.find_workload(owner_kind, namespace, owner_name))
    }

    /// What the inventory has under the same identity.
    pub fn stored_form_of(&self, object: &Value) -> Option<Value> {
        let namespace = namespace_of(object);
        let name = object.at(&["metadata", "name"]).text()?;
        let stored = self
            .inventory
            .find(&Kind::of(object), namespace, name, None);
        stored.or_else(|| self.find_workload(object.field("kind").str(), namespace, name))
    }

    fn find_workload(&self, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        let any_workload = Kind::parse(WORKLOAD);
        let query = Query {
            namespace: Some(namespace),
            name: Some(name),
            ..Query::default()
        };
        let mut named = self.inventory.search(&any_workload, &query);
        let found = named.find(|workload| workload.field("kind").str() == kind);
        found.cloned()
    }
}

impl Now {
    /// The topmost workload of a bound pod, if the inventory has it.
    pub fn workload_of(&self, pod: PodId) -> Option<&Value> {
        self.owner_by_pod[pod].map(|owner| &self.owners[owner].0)
    }

    /// The bound pods of a workload. A Pod is its own.
    pub fn pods_of(&self, workload: &Value) -> Vec<PodId> {
        let identity = key_of(workload);
        if identity.kind != "Pod" {
            let owner = self.owner_by_identity.get(&identity);
            return owner.map_or_else(Vec::new, |owner| self.owners[*owner].1.clone());
        }
        let occupancy = self.scheduler.occupancy();
        let node = workload.at(&["spec", "nodeName"]).str();
        let node = self.scheduler.nodes().position(node);
        let neighbours = node.into_iter().flat_map(|node| occupancy.pods_on(node));
        neighbours
            .filter(|pod| key_of(occupancy.object(**pod)) == identity)
            .copied()
            .collect()
    }

    /// The pods of a workload that wait for a node.
    pub fn unscheduled_of(&self, placer: &Placer, workload: &Value) -> Vec<&Value> {
        let identity = key_of(workload);
        let name = identity.name.as_deref().unwrap_or_default();
        let pods = self.unscheduled.iter();
        pods.filter(|pod| pod.at(&["metadata", "name"]).str().starts_with(name))
            .filter(|pod| {
                key_of(pod) == identity
                    || placer
                        .workload_of(pod)
                        .is_some_and(|it| key_of(&it) == identity)
            })
            .collect()
    }

    /// The pods of one controller mostly stand together, and then it is looked up once.
    fn find_owners(&mut self, placer: &Placer) {
        let occupancy = self.scheduler.occupancy();
        let pods: Vec<PodId> = (0..occupancy.size()).collect();
        let owned: Vec<_> = pods
            .par_chunk_by(|one, next| occupancy.are_known_replicas(*one, *next))
            .filter_map(|replicas| {
                let workload = placer.workload_of(occupancy.object(replicas[0]))?;
                Some((key_of(&workload), workload, replicas))
            })
            .collect();
        self.owner_by_pod = vec![None; pods.len()];
        for (identity, workload, replicas) in owned {
            let owner = *self.owner_by_identity.entry(identity).or_insert_with(|| {
                self.owners.push((workload, Vec::new()));
                self.owners.len() - 1
            });
            self.owners[owner].1.extend(replicas);
            for pod in replicas {
                self.owner_by_pod[*pod] = Some(owner);
            }
        }
    }
}

/// Whether this is a stored Pod that waits for the scheduler.
pub fn is_unscheduled(object: &Value) -> bool {
    object.field("kind").str() == "Pod"
        && object.at(&["status", "phase"]).str() == "Pending"
        && object.at(&["spec", "nodeName"]).str().is_empty()
        && !is_terminating(object)
}

/// The identity that a file and the cluster agree on.
fn key_of(object: &Value) -> Identity {
    Identity {
        namespace: Some(namespace_of(object).to_owned()),
        api_version: String::new(),
        ..Identity::of(object)
    }
}

fn owner_kinds_of(kind: &str) -> &'static [&'static str] {
    match kind {
        "ReplicaSet" => &["Deployment", "Rollout"],
        "ReplicationController" => &["DeploymentConfig"],
        "Job" => &["CronJob"],
        _ => &[],
    }
}
