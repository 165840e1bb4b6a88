//! Finds the workloads that a command line asks about.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Survey, Target};
use crate::config::Config;
use crate::inventory::{Inventory, Needs, Query};
use crate::manifest::{Found, HelmOptions, Reader, Source};
use crate::model::kinds::{Kind, WORKLOAD, plural};
use crate::model::text::did_you_mean;
use crate::model::{Fields, Identity, Problem, Value, Workloads};

const SHORT_NAMES: [(&str, &str); 9] = [
    ("cj", "CronJob"),
    ("dc", "DeploymentConfig"),
    ("deploy", "Deployment"),
    ("ds", "DaemonSet"),
    ("po", "Pod"),
    ("rc", "ReplicationController"),
    ("ro", "Rollout"),
    ("rs", "ReplicaSet"),
    ("sts", "StatefulSet"),
];

/// `KIND/NAME`, as kubectl takes it.
#[derive(Debug)]
pub struct Name {
    pub kind: Kind,
    name: String,
}

impl Name {
    /// Nothing, unless the kind is one that makes pods.
    pub fn parse(text: &str, workloads: &Workloads) -> Option<Self> {
        let (kind, name) = text
            .split_once('/')
            .filter(|(_, name)| !name.is_empty() && !name.contains('/'))?;
        let (word, group) = kind
            .split_once('.')
            .map_or((kind, None), |(word, group)| (word, Some(group)));
        let word = SHORT_NAMES
            .iter()
            .find(|(short, _)| *short == word)
            .map_or(word, |(_, long)| long);
        let kind = workloads
            .expand([&Kind::parse(WORKLOAD)])
            .into_iter()
            .find(|kind| {
                (kind.name.eq_ignore_ascii_case(word)
                    || plural(&kind.name).eq_ignore_ascii_case(word))
                    && group
                        .is_none_or(|group| kind.group.as_deref().is_none_or(|own| own == group))
            })?;
        Some(Self {
            kind,
            name: name.to_owned(),
        })
    }
}

impl<'a> Survey<'a> {
    fn new(config: &'a Config, inventory: Arc<Inventory>) -> Self {
        Self {
            config,
            inventory,
            targets: Vec::new(),
            skipped: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// The inventory's own objects of these kinds.
    pub fn of_cluster(config: &'a Config, inventory: Inventory, kinds: &BTreeSet<Kind>) -> Self {
        let (inventory, query) = (Arc::new(inventory), Query::default());
        let objects = kinds.iter().flat_map(|kind| inventory.search(kind, &query));
        let target = |workload: &Value| Target {
            workload: workload.clone(),
            file: None,
            inventory: inventory.clone(),
        };
        let mut targets: Vec<Target> = objects
            .filter(|it| makes_pods(config, it))
            .map(target)
            .collect();
        targets.sort_by_cached_key(|target| Identity::of(&target.workload));
        Self {
            targets,
            ..Self::new(config, inventory)
        }
    }

    /// The workloads in files, whose other objects are laid over the cluster's.
    pub fn of_files(
        config: &'a Config,
        cluster: Inventory,
        needs: &Needs,
        (found, reader, helm): (Found, Reader, HelmOptions),
    ) -> Self {
        let mut survey = Self::new(config, Arc::new(cluster.clone()));
        (survey.skipped, survey.errors) = (found.skipped, found.errors);
        let mut read = |base: &Inventory, sources: &[Source]| {
            let read = reader.read(sources, |document| {
                let objects = document.objects.iter();
                objects
                    .map(|it| {
                        (
                            needs.entries(&it.value, Some(&it.file)),
                            within(config, &it.value),
                            it.file.clone(),
                        )
                    })
                    .collect()
            });
            let entries = || read.items.iter().flat_map(|(entries, ..)| entries).cloned();
            let mut inventory = base.clone();
            inventory.extend(entries());
            Arc::make_mut(&mut survey.inventory).extend(entries());
            let inventory = Arc::new(inventory);
            for (_, workloads, file) in read.items {
                let target = |workload| Target {
                    workload,
                    file: Some(file.clone()),
                    inventory: inventory.clone(),
                };
                survey.targets.extend(workloads.into_iter().map(target));
            }
            survey.skipped.extend(read.skipped);
            survey.errors.extend(read.errors);
            inventory
        };
        let plain = read(&cluster, &found.sources);
        let mut unrendered = Vec::new();
        for rendered in found
            .packages
            .par_iter()
            .map(|package| package.render(&helm))
            .collect::<Vec<_>>()
        {
            match rendered {
                Ok(source) => drop(read(&plain, &[source])),
                Err(problem) => unrendered.push(problem),
            }
        }
        survey.errors.extend(unrendered);
        survey
    }

    /// What a controller made is explained by the workload that it was made from.
    pub fn keep_topmost(&mut self) {
        let is_topmost = |target: &Target| !self.config.workloads.is_generated(&target.workload);
        // But the output of `kubectl get pod -o yaml` is meant to be explained.
        if self.targets.iter().any(is_topmost) {
            self.targets.retain(is_topmost);
        }
    }

    pub fn keep_namespace(&mut self, namespace: &str) {
        self.targets
            .retain(|target| Identity::of(&target.workload).namespace_or_default() == namespace);
    }

    /// Keeps the named workloads, in that order. A name is sought in `home` first, and then in every namespace.
    pub fn keep_named(&mut self, names: &[Name], home: &str) {
        let all: Vec<_> = self
            .targets
            .drain(..)
            .map(|target| (Identity::of(&target.workload), target))
            .collect();
        for Name { kind, name } in names {
            let of_kind = || {
                all.iter()
                    .filter(|(identity, _)| identity.kind == kind.name)
            };
            let mut named: Vec<_> = of_kind()
                .filter(|(identity, _)| identity.name.as_ref() == Some(name))
                .collect();
            if named
                .iter()
                .any(|(identity, _)| identity.namespace_or_default() == home)
            {
                named.retain(|(identity, _)| identity.namespace_or_default() == home);
            }
            if named.is_empty() {
                let hint = did_you_mean(
                    name,
                    of_kind().filter_map(|(identity, _)| identity.name.as_deref()),
                );
                self.errors.push(Problem::new(format!(
                    "no {} called `{name}` was found{hint}",
                    kind.name
                )));
            }
            self.targets
                .extend(named.into_iter().map(|(_, target)| target.clone()));
        }
    }

    /// An answer about no nodes or no workloads would be no answer.
    pub fn require_substance(&mut self) {
        if self.index().nodes().is_empty() {
            self.targets.clear();
            self.errors.push(Problem::new(
                "no nodes are known: pass --live, or --inventory with the output of `moorline snapshot` or \
                 `kubectl get nodes -o yaml`, or declare `pools` in moorline.yaml",
            ));
        } else if self.targets.is_empty() && self.errors.is_empty() {
            self.errors.push(Problem::new(
                "no workloads were found: name a file or a folder that holds some",
            ));
        }
    }
}

fn makes_pods(config: &Config, object: &Value) -> bool {
    config.workloads.template(object).field("spec").is_object()
}

/// The object if it is a workload, or the Deployments that it holds.
fn within(config: &Config, object: &Value) -> Vec<Value> {
    let own = Some(object.clone()).filter(|object| makes_pods(config, object));
    own.into_iter()
        .chain(
            Workloads::embedded(object)
                .into_iter()
                .map(|(_, deployment)| deployment),
        )
        .collect()
}
