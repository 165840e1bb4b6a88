//! `check`: judges files. One pass gathers the inventory and another judges, so that no pass holds
//! every object.

mod environments;
mod judge;
mod mutate;
mod mutated;
mod node_files;

pub use mutate::Printed;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use crate::engine::{Context, EnforcementPoint, Engine, Outcome};
use crate::inventory::{Entry, Inventory};
use crate::manifest::{Document, Found, Read, Reader, Rendered, Source};
use crate::model::text::count;
use crate::model::{Problem, Value};
use crate::report::Report;
use crate::report::picture::{Scene, workloads_in};
use environments::EnvironmentFinder;
use judge::Judge;
use node_files::NodeFiles;

#[derive(Clone)]
pub struct Check<'a> {
    pub engine: &'a Engine,
    /// Those of the command line.
    pub paths: &'a [PathBuf],
    pub reader: Reader,
    /// What is known of the cluster apart from the files that are judged.
    pub cluster: Inventory,
    pub now: Timestamp,
    /// Objects are mutated before they are judged, and before others are judged against them.
    pub mutates: bool,
}

/// What came of one chart, overlay or cluster.
struct Judged {
    read: Read<Outcome>,
    /// The template or base of each object.
    files: Vec<Arc<Path>>,
    scene: Option<Scene>,
}

impl Check<'_> {
    pub fn run(&self, found: &Found) -> Report {
        let mut report = Report::new(self.engine.rules(), self.engine.config());
        let environments = EnvironmentFinder::new(self.engine.config(), self.paths);
        report.extent = environments.extent(found);
        report
            .notices
            .extend(environments.overruled_notice(&report.extent));
        report.errors.extend_from_slice(&found.errors);
        for file in &found.skipped {
            report.skip(file.clone());
        }

        let entries = self.entries(&found.sources);
        let node_files = NodeFiles::among(&entries);
        let shared = self.inventory_of(&self.cluster, entries, &found.sources, &environments);
        absorb(
            &mut report,
            self.judge(&shared, &environments).sources(&found.sources),
        );
        let mut scenes = Vec::from_iter(self.scene(&found.sources, &shared, &environments, None));
        scenes.extend(self.judge_all_rendered(
            &found.rendered,
            &shared,
            &environments,
            &mut report,
        ));
        report.draw(self.engine, scenes, EnforcementPoint::Check);

        report.notices.extend(node_files.notice(&report.findings));
        if report.errors.is_empty() && report.objects == 0 {
            report.errors.push(nothing_to_check(&report));
        }
        if report.errors.is_empty() && report.evaluations == 0 {
            report
                .notices
                .push("no rule applies to any of these objects".into());
        }
        let judged = &report.extent.environments;
        let notices = self.engine.notices(&report.suppressed, judged, self.now);
        report.notices.extend(notices);
        if self.engine.has_combined_rules() && !found.sources.is_empty() {
            let whole = environments.of_all_sources();
            report.extent.environments.push(whole);
        }
        report
    }

    /// Whatever cannot be read here is reported by the pass that judges.
    fn entries(&self, sources: &[Source]) -> Vec<Entry> {
        let needs = self.engine.manifest_needs();
        if needs.is_empty() {
            return Vec::new();
        }
        self.reader.keeping().entries(sources, needs).items
    }

    fn inventory(
        &self,
        base: &Inventory,
        sources: &[Source],
        environments: &EnvironmentFinder,
    ) -> Arc<Inventory> {
        self.inventory_of(base, self.entries(sources), sources, environments)
    }

    /// `entries` are those of the sources, as they are written.
    fn inventory_of(
        &self,
        base: &Inventory,
        entries: Vec<Entry>,
        sources: &[Source],
        environments: &EnvironmentFinder,
    ) -> Arc<Inventory> {
        let mut inventory = base.clone();
        if self.engine.manifest_needs().is_empty() {
            return Arc::new(inventory);
        }
        inventory.extend(entries);
        if self.mutates {
            let as_written = Arc::new(inventory.clone());
            let judge = self.judge(&as_written, environments);
            let changed = self.reader.read(sources, |it| changed_entries(&judge, it));
            inventory.extend(changed.items);
        }
        Arc::new(inventory)
    }

    fn judge<'j>(
        &'j self,
        inventory: &'j Arc<Inventory>,
        environments: &'j EnvironmentFinder,
    ) -> Judge<'j> {
        Judge {
            engine: self.engine,
            reader: &self.reader,
            environments,
            mutates: self.mutates,
            context: Context {
                now: self.now,
                ..Context::new(inventory, EnforcementPoint::Check)
            },
        }
    }

    /// Adds the findings of all that was rendered to the report, and returns their scenes.
    fn judge_all_rendered(
        &self,
        rendered: &[Rendered],
        shared: &Inventory,
        environments: &EnvironmentFinder,
        report: &mut Report,
    ) -> Vec<Scene> {
        let all: Vec<_> = rendered
            .par_iter()
            .map(|rendered| self.judge_rendered(rendered, shared, environments))
            .collect();

        // Overlays share their bases, and each file counts once.
        let files: HashSet<_> = all.iter().flat_map(|rendered| &rendered.files).collect();
        report.files += files.len();
        let mut scenes = Vec::new();
        for Judged {
            mut read, scene, ..
        } in all
        {
            read.files = 0;
            absorb(report, read);
            scenes.extend(scene);
        }
        scenes
    }

    /// Overlays of one base hold the same objects, so each sees the plain files and no other
    /// overlay.
    fn judge_rendered(
        &self,
        rendered: &Rendered,
        shared: &Inventory,
        environments: &EnvironmentFinder,
    ) -> Judged {
        let sources = &rendered.sources;
        let inventory = self.inventory(shared, sources, environments);
        Judged {
            read: self.judge(&inventory, environments).sources(sources),
            files: self.reader.read(sources, files_of).items,
            scene: self.scene(sources, &inventory, environments, rendered.name()),
        }
    }

    /// One more pass, only where a picture is wanted and there are nodes to draw.
    fn scene(
        &self,
        sources: &[Source],
        inventory: &Arc<Inventory>,
        environments: &EnvironmentFinder,
        package: Option<String>,
    ) -> Option<Scene> {
        if !self.engine.serves_picture() || inventory.nodes().nodes().is_empty() {
            return None;
        }
        let judge = self.judge(inventory, environments);
        Some(Scene {
            inventory: inventory.clone(),
            package,
            workloads: self
                .reader
                .read(sources, |document| self.workloads(&judge, document))
                .items,
        })
    }

    /// Each with its file.
    fn workloads(&self, judge: &Judge, document: &Document) -> Vec<(Option<Arc<Path>>, Value)> {
        let mut workloads = Vec::new();
        for (file, object) in judge.mutated_objects(document) {
            for workload in workloads_in(&object, self.engine) {
                workloads.push((Some(file.clone()), workload));
            }
        }
        workloads
    }
}

/// The entries that take the place of those of objects which mutation changes.
fn changed_entries(judge: &Judge, document: &Document) -> Vec<Entry> {
    let needs = judge.engine.manifest_needs();
    let objects = document.objects.par_iter();
    let kept = objects.filter(|object| needs.trimmed(&object.value).is_some());
    kept.flat_map_iter(|object| {
        let mutated = judge.mutated_object(document.source, object);
        if mutated == object.value {
            return Vec::new();
        }
        needs.entries(&mutated, Some(&object.file))
    })
    .collect()
}

fn files_of(document: &Document) -> Vec<Arc<Path>> {
    document
        .objects
        .iter()
        .map(|object| object.file.clone())
        .collect()
}

fn absorb(report: &mut Report, read: Read<Outcome>) {
    report.objects += read.objects;
    report.files += read.files;
    report.errors.extend(read.errors);
    for file in read.skipped {
        report.skip(file);
    }
    for outcome in read.items {
        report.absorb(outcome);
    }
}

fn nothing_to_check(report: &Report) -> Problem {
    let detail = match report.summary().skipped {
        0 => "; a folder is searched for .yaml, .yml and .json files".to_owned(),
        skipped => format!(", after skipping {}", count(skipped, "file")),
    };
    Problem::new(format!("no Kubernetes objects were found{detail}"))
}
