//! Pods by their labels, anti-affinity and host ports, so that a question about one pod visits only
//! the pods that may concern it.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::host_port::HostPort;
use super::term::{AffinityTerm, PodLabels, PodSelector};
use crate::model::Fields;

/// A position in a [`PodIndex`].
pub type PodId = usize;

/// The hash of a namespace, a label and its value. Two may collide, so every candidate is checked.
type LabelHash = u64;

/// Stands for any namespace, or any label, in a [`LabelHash`].
const ANY: &str = "";

#[derive(Debug, Default)]
pub struct PodIndex {
    labels: Vec<PodLabels>,
    by_namespace: FxHashMap<Arc<str>, Vec<PodId>>,
    by_label: FxHashMap<LabelHash, Vec<PodId>>,
    anti_affinity: Vec<(PodId, AffinityTerm)>,
    /// Positions in `anti_affinity`, by a label that the pods which the term selects must have.
    anti_affinity_by_label: FxHashMap<LabelHash, Vec<usize>>,
    by_host_port: FxHashMap<i64, Vec<(PodId, HostPort)>>,
}

impl PodIndex {
    pub fn add(&mut self, pod: PodLabels, anti_affinity: Vec<AffinityTerm>, ports: Vec<HostPort>) {
        let id = self.labels.len();
        let in_namespace = self.by_namespace.entry(pod.namespace.clone());
        in_namespace.or_default().push(id);
        for label in label_hashes(&pod.namespace, &pod) {
            self.by_label.entry(label).or_default().push(id);
        }
        for term in anti_affinity {
            for label in selected_labels(&term.pods) {
                let terms = self.anti_affinity_by_label.entry(label).or_default();
                terms.push(self.anti_affinity.len());
            }
            self.anti_affinity.push((id, term));
        }
        for port in ports {
            let users = self.by_host_port.entry(port.number).or_default();
            users.push((id, port));
        }
        self.labels.push(pod);
    }

    pub fn labels(&self, pod: PodId) -> &PodLabels {
        &self.labels[pod]
    }

    /// The pods that a selector matches, in order.
    pub fn selected_by(&self, selector: &PodSelector) -> Vec<PodId> {
        let mut pods = Vec::new();
        for namespace in self.namespaces_of(selector) {
            pods.extend(self.candidates(namespace, selector));
        }
        pods.sort_unstable();
        pods.dedup();
        pods.retain(|pod| selector.matches(&self.labels[*pod]));
        pods
    }

    /// The anti-affinity terms that select this pod, each with the pod that has it.
    pub fn avoiding(&self, pod: &PodLabels) -> Vec<(PodId, &AffinityTerm)> {
        let mut positions: Vec<usize> = Vec::new();
        for namespace in [&pod.namespace, ANY] {
            for label in label_hashes(namespace, pod).chain([hash(namespace, ANY, ANY)]) {
                positions.extend(
                    self.anti_affinity_by_label
                        .get(&label)
                        .into_iter()
                        .flatten(),
                );
            }
        }
        positions.sort_unstable();
        positions.dedup();
        positions
            .into_iter()
            .map(|position| &self.anti_affinity[position])
            .filter(|(_, term)| term.pods.matches(pod))
            .map(|(owner, term)| (*owner, term))
            .collect()
    }

    /// The pods that cannot share a node with a pod that has this port.
    pub fn using(&self, port: &HostPort) -> impl Iterator<Item = PodId> {
        let users = self.by_host_port.get(&port.number).into_iter().flatten();
        users
            .filter(|(_, taken)| taken.conflicts_with(port))
            .map(|(pod, _)| *pod)
    }

    fn namespaces_of<'a>(&'a self, selector: &'a PodSelector) -> Vec<&'a str> {
        if selector.namespace_selector.is_none() {
            return selector.namespaces.iter().map(String::as_str).collect();
        }
        let namespaces = self.by_namespace.iter();
        namespaces
            .filter(|(_, pods)| selector.covers_namespace(&self.labels[pods[0]]))
            .map(|(namespace, _)| &**namespace)
            .collect()
    }

    /// The shortest list of pods that holds all of a namespace which the selector matches.
    fn candidates(&self, namespace: &str, selector: &PodSelector) -> Vec<PodId> {
        let by_requirement = selector.required_values().map(|requirement| {
            let values = requirement.values.iter();
            values
                .filter_map(|value| self.by_label.get(&hash(namespace, &requirement.key, value)))
                .collect::<Vec<_>>()
        });
        let shortest = by_requirement
            .min_by_key(|lists| lists.iter().map(|pods| pods.len()).sum::<usize>())
            .unwrap_or_else(|| self.by_namespace.get(namespace).into_iter().collect());
        shortest.into_iter().flatten().copied().collect()
    }
}

fn hash(namespace: &str, key: &str, value: &str) -> LabelHash {
    FxBuildHasher.hash_one((namespace, key, value))
}

fn label_hashes(namespace: &str, pod: &PodLabels) -> impl Iterator<Item = LabelHash> {
    pod.labels
        .entries()
        .map(move |(key, value)| match value.text() {
            Some(text) => hash(namespace, key, text),
            None => hash(namespace, key, &value.spelling()),
        })
}

/// Every pod that the selector matches has one of these labels.
fn selected_labels(selector: &PodSelector) -> Vec<LabelHash> {
    let namespaces: Vec<&str> = match selector.namespace_selector {
        Some(_) => vec![ANY],
        None => selector.namespaces.iter().map(String::as_str).collect(),
    };
    let mut labels = Vec::new();
    for namespace in namespaces {
        match selector.required_values().next() {
            Some(required) => {
                let values = required.values.iter();
                labels.extend(values.map(|value| hash(namespace, &required.key, value)));
            }
            None => labels.push(hash(namespace, ANY, ANY)),
        }
    }
    labels
}
