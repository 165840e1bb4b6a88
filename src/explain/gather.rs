//! Gathers a survey's workloads from a cluster or from files. A file that cannot be read or
//! rendered becomes one of the survey's errors, and the others are still explained.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::survey::{Derivation, Survey, Workload};
use crate::config::Config;
use crate::engine::{Subject, derived_workloads, not_judged};
use crate::inventory::{Entry, Inventory, Needs, Query};
use crate::manifest::{Document, Found, Reader, Source};
use crate::model::kinds::Kind;
use crate::model::{Finding, Value, Workloads};
use crate::report::Skipped;

/// What is kept of one object of a file.
struct KeptObject {
    entries: Vec<Entry>,
    workloads: Vec<(Value, Option<Derivation>)>,
    not_judged: Option<Finding>,
    file: Arc<Path>,
}

impl<'a> Survey<'a> {
    /// Surveys the inventory's own objects of these kinds.
    pub fn of_cluster(config: &'a Config, inventory: Inventory, kinds: &BTreeSet<Kind>) -> Self {
        let mut survey = Self::new(config, inventory);
        let everything = Query::default();
        for kind in kinds {
            for object in survey.inventory.search(kind, &everything) {
                for found in workloads_in(config, &Subject::new(object)) {
                    let workload = Workload::new(found, None, &survey.inventory);
                    survey.workloads.push(workload);
                }
            }
        }
        survey.workloads.sort_by_cached_key(Workload::identity);
        survey
    }

    /// Surveys the workloads in files. The other objects of the files are laid over the cluster's.
    pub fn of_files(
        config: &'a Config,
        cluster: Inventory,
        needs: &Needs,
        found: Found,
        reader: &Reader,
    ) -> Self {
        let mut survey = Self::new(config, cluster.clone());
        survey.skipped = found.skipped.into_iter().map(Skipped::from).collect();
        survey.errors = found.errors;
        let with_plain_files = survey.add_files(reader, needs, &cluster, &found.sources);
        for rendered in &found.rendered {
            survey.add_files(reader, needs, &with_plain_files, &rendered.sources);
        }
        survey
    }

    /// Adds the workloads of some files. Returns the inventory that they see, which is `base` with
    /// the objects of these files laid over it.
    fn add_files(
        &mut self,
        reader: &Reader,
        needs: &Needs,
        base: &Inventory,
        sources: &[Source],
    ) -> Arc<Inventory> {
        let config = self.config;
        let read = reader.read(sources, |document| keep(config, needs, document));
        self.skipped
            .extend(read.skipped.into_iter().map(Skipped::from));
        self.errors.extend(read.errors);

        let entries = read.items.iter().flat_map(|kept| &kept.entries).cloned();
        let mut inventory = base.clone();
        inventory.extend(entries.clone());
        Arc::make_mut(&mut self.inventory).extend(entries.clone());
        self.file_entries.extend(entries);

        let inventory = Arc::new(inventory);
        for kept in read.items {
            self.skipped.extend(kept.not_judged.map(Skipped::from));
            for object in kept.workloads {
                let file = Some(kept.file.clone());
                self.workloads.push(Workload::new(object, file, &inventory));
            }
        }
        inventory
    }
}

fn keep(config: &Config, needs: &Needs, document: &Document) -> Vec<KeptObject> {
    let mut kept = Vec::new();
    for object in &document.objects {
        let subject = Subject {
            writing: Some(&object.writing),
            ..Subject::in_file(&object.value, &object.file)
        };
        kept.push(KeptObject {
            entries: needs.entries(&object.value, Some(&object.file)),
            workloads: workloads_in(config, &subject),
            not_judged: not_judged::in_object(config, &subject),
            file: object.file.clone(),
        });
    }
    let objects = document.objects.iter().zip(&mut kept);
    document.locate(objects.filter_map(|(object, kept)| Some((object, kept.not_judged.as_mut()?))));
    kept
}

/// The object itself if it is a workload, the Deployments that it holds, and the workloads that
/// stand for its pods.
fn workloads_in(config: &Config, subject: &Subject) -> Vec<(Value, Option<Derivation>)> {
    let object = subject.object;
    let mut workloads = Vec::new();
    if config.workloads.makes_pods(object) {
        workloads.push((object.clone(), None));
    }
    for (_, deployment) in Workloads::embedded(object) {
        workloads.push((deployment, None));
    }
    for derived in derived_workloads(config, subject) {
        let workload = derived.workload.clone();
        let resource = object.clone();
        workloads.push((workload, Some(Derivation { resource, derived })));
    }
    workloads
}
