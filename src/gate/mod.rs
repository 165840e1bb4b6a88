//! `check`: judges files. One pass gathers the inventory and a second judges, so no pass holds every object.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::engine::{Context, Engine, Outcome, Subject};
use crate::inventory::Inventory;
use crate::manifest::{Document, Found, HelmOptions, Manifest, Read, Reader, Source};
use crate::model::text::count;
use crate::model::{Finding, Identity, Location, Problem, Value};
use crate::report::Report;
use crate::report::picture::{Scene, workloads_in};

pub struct Gate<'a> {
    pub engine: &'a Engine,
    pub reader: Reader,
    pub helm: HelmOptions,
    /// What is known of the cluster apart from the files that are judged.
    pub cluster: Inventory,
    pub now: jiff::Timestamp,
}

impl Gate<'_> {
    pub fn check(&self, found: &Found) -> Report {
        let mut report = Report::new(self.engine.rules());
        report.errors.extend_from_slice(&found.errors);
        found.skipped.iter().for_each(|file| report.skip(file.clone()));

        let shared = self.inventory(&self.cluster, &found.sources);
        absorb(&mut report, self.judge(&found.sources, &shared));
        let mut scenes = Vec::from_iter(self.scene(&found.sources, &shared, None));
        // Overlays of one base hold the same objects, so each sees the plain files and no other overlay.
        let rendered = found.packages.par_iter().map(|package| {
            let source = [package.render(&self.helm)?];
            let inventory = self.inventory(&shared, &source);
            let mut read = self.judge(&source, &inventory);
            read.files = self.files_behind(&source);
            if !package.is_chart() {
                read.items.iter_mut().flat_map(findings).for_each(|finding| name_overlay(finding, package.path()));
            }
            Ok((read, self.scene(&source, &inventory, Some(package.path()))))
        });
        for read in rendered.collect::<Vec<Result<_, Problem>>>() {
            match read {
                Ok((read, scene)) => {
                    absorb(&mut report, read);
                    scenes.extend(scene);
                }
                Err(problem) => report.errors.push(problem),
            }
        }
        report.draw(self.engine, scenes, self.now);

        if report.errors.is_empty() && report.objects == 0 {
            report.errors.push(nothing_to_check(&report));
        }
        if report.errors.is_empty() && report.evaluations == 0 {
            report.notices.push("no rule applies to any of these objects".into());
        }
        report.notices.extend(self.engine.notices(&report.suppressed, self.now));
        report
    }

    /// Whatever cannot be read here is reported by the pass that judges.
    fn inventory(&self, base: &Inventory, sources: &[Source]) -> Arc<Inventory> {
        let (mut inventory, needs) = (base.clone(), self.engine.needs());
        if !needs.is_empty() {
            inventory.extend(self.reader.entries(sources, needs).items);
        }
        Arc::new(inventory)
    }

    /// How many templates or bases the objects of a render came from.
    fn files_behind(&self, rendered: &[Source]) -> usize {
        let files = self.reader.read(rendered, |it| it.objects.iter().map(|object| object.file.clone()).collect());
        files.items.into_iter().collect::<HashSet<_>>().len()
    }

    /// A third pass, only where a picture is wanted and there are nodes to draw.
    fn scene(&self, sources: &[Source], inventory: &Arc<Inventory>, package: Option<&Path>) -> Option<Scene> {
        let with_file = |object: &Manifest| -> Vec<_> {
            workloads_in(&object.value, self.engine).into_iter().map(|it| (Some(object.file.clone()), it)).collect()
        };
        (self.engine.serves_picture() && !inventory.nodes().nodes().is_empty()).then(|| Scene {
            inventory: inventory.clone(),
            package: package.map(|path| path.display().to_string()),
            workloads: self.reader.read(sources, |it| it.objects.iter().flat_map(with_file).collect()).items,
        })
    }

    fn judge(&self, sources: &[Source], inventory: &Arc<Inventory>) -> Read<Outcome> {
        let context = Context { inventory, now: self.now };
        let mut read = self.reader.read(sources, |document| vec![self.judge_document(document, &context)]);
        if self.engine.has_combined_rules() && read.objects > 0 {
            read.items.push(self.judge_together(sources, &context));
        }
        read
    }

    fn judge_document(&self, document: &Document, context: &Context) -> Outcome {
        let judge = |object: &Manifest| self.engine.evaluate(&subject(&object.file, &object.value), context);
        let mut outcomes: Vec<Outcome> = document.objects.par_iter().map(judge).collect();
        let judged = document.objects.iter().zip(&mut outcomes);
        document.locate(judged.flat_map(|(object, outcome)| findings(outcome).map(move |finding| (object, finding))));
        for (object, outcome) in document.objects.iter().zip(&mut outcomes) {
            for error in outcome.errors.iter_mut().filter(|error| error.file.is_none()) {
                error.file = Some(object.file.display().to_string());
            }
        }
        let mut all = Outcome::default();
        outcomes.into_iter().for_each(|outcome| all.merge(outcome));
        all
    }

    /// Rules in the style of `conftest --combine` take every object at once.
    fn judge_together(&self, sources: &[Source], context: &Context) -> Outcome {
        let read = self.reader.read(sources, |document| {
            document.objects.iter().map(|object| (object.file.clone(), object.value.clone())).collect()
        });
        let subjects: Vec<Subject> = read.items.iter().map(|(file, object)| subject(file, object)).collect();
        let mut outcome = self.engine.evaluate_combined(&subjects, context);
        for finding in findings(&mut outcome).filter(|finding| finding.location.is_none()) {
            let about = read.items.iter().find(|(_, object)| Identity::of(object) == finding.object);
            let file = about.map(|(file, _)| file.display().to_string());
            finding.location = file.map(|file| Location { file, line: None, column: None });
        }
        outcome
    }
}

fn subject<'a>(file: &'a Arc<Path>, object: &'a Value) -> Subject<'a> {
    Subject { object, file: Some(file), request: None }
}

fn findings(outcome: &mut Outcome) -> impl Iterator<Item = &mut Finding> {
    outcome.findings.iter_mut().chain(outcome.suppressed.iter_mut().map(|suppressed| &mut suppressed.finding))
}

/// The location names the base, which several overlays may share, and the cause may be this one's patch.
fn name_overlay(finding: &mut Finding, overlay: &Path) {
    let rendered = format!("Seen in the output of the kustomization in {}.", overlay.display());
    finding.help = Some(match finding.help.take() {
        Some(help) => format!("{}. {rendered}", help.trim_end_matches('.')),
        None => rendered,
    });
}

fn absorb(report: &mut Report, read: Read<Outcome>) {
    report.objects += read.objects;
    report.files += read.files;
    report.errors.extend(read.errors);
    read.skipped.into_iter().for_each(|file| report.skip(file));
    read.items.into_iter().for_each(|outcome| report.absorb(outcome));
}

fn nothing_to_check(report: &Report) -> Problem {
    Problem::new(match report.summary().skipped {
        0 => "no Kubernetes objects were found; a folder is searched for .yaml, .yml and .json files".to_owned(),
        skipped => format!("no Kubernetes objects were found, after skipping {}", count(skipped, "file")),
    })
}
