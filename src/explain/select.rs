//! Narrows a survey to the workloads that a command line asks about. A name that matches nothing
//! is an error, and so is a survey with nothing to explain.

use super::name::Name;
use super::survey::{Survey, Workload};
use crate::config::Config;
use crate::model::text::did_you_mean;
use crate::model::{Identity, Problem};

impl Survey<'_> {
    /// Drops what controllers made, since the workload that it was made from explains it.
    pub fn keep_topmost(&mut self) {
        let config = self.config;
        // If nothing else would be left, as with `kubectl get pod -o yaml`, the Pods are meant.
        if self.workloads.iter().any(|it| is_topmost(config, it)) {
            self.workloads.retain(|it| is_topmost(config, it));
        }
    }

    /// Drops the workloads of other namespaces.
    pub fn keep_namespace(&mut self, namespace: &str) {
        self.workloads
            .retain(|workload| workload.identity().namespace_or_default() == namespace);
    }

    /// Keeps the named workloads, in the order of the names. A name is sought in `namespace`
    /// first, and then in every namespace.
    pub fn keep_named(&mut self, names: &[Name], namespace: &str) {
        let candidates = std::mem::take(&mut self.workloads);
        let identities: Vec<_> = candidates.iter().map(Workload::identity).collect();
        for name in names {
            let positions = positions_of(name, namespace, &identities);
            if positions.is_empty() {
                self.errors.push(not_found(name, &identities));
            }
            for position in positions {
                self.workloads.push(candidates[position].clone());
            }
        }
    }

    /// Records an error if there are no nodes or no workloads, since that would be no answer.
    pub fn require_substance(&mut self) {
        if self.index().nodes().is_empty() {
            self.workloads.clear();
            self.errors.push(Problem::new(
                "no nodes are known: pass --live, or --inventory with the output of \
                 `moorline snapshot` or `kubectl get nodes -o yaml`, or declare `pools` in \
                 moorline.yaml",
            ));
        } else if self.workloads.is_empty() && self.errors.is_empty() {
            self.errors.push(Problem::new(
                "no workloads were found: name a file or a folder that holds some",
            ));
        }
    }
}

fn is_topmost(config: &Config, workload: &Workload) -> bool {
    !config.workloads.is_generated(&workload.object)
}

fn positions_of(name: &Name, namespace: &str, identities: &[Identity]) -> Vec<usize> {
    let mut in_namespace = Vec::new();
    let mut elsewhere = Vec::new();
    for (position, identity) in identities.iter().enumerate() {
        if identity.kind != name.kind.name || identity.name.as_ref() != Some(&name.name) {
            continue;
        }
        if identity.namespace_or_default() == namespace {
            in_namespace.push(position);
        } else {
            elsewhere.push(position);
        }
    }
    if in_namespace.is_empty() {
        elsewhere
    } else {
        in_namespace
    }
}

fn not_found(Name { kind, name }: &Name, identities: &[Identity]) -> Problem {
    let known = identities
        .iter()
        .filter(|identity| identity.kind == kind.name)
        .filter_map(|identity| identity.name.as_deref());
    let hint = did_you_mean(name, known);
    Problem::new(format!("no {} called `{name}` was found{hint}", kind.name))
}
