//! `check`: judges files. One pass gathers the inventory and a second judges, so no pass holds every object.

mod overlays;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::engine::{Context, Engine, Outcome, Subject};
use crate::inventory::Inventory;
use crate::manifest::{Document, Found, HelmOptions, Manifest, Package, Read, Reader, Source};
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

/// What came of one chart or overlay.
struct Render<'a> {
    package: &'a Package,
    read: Read<Outcome>,
    /// The template or base of each object.
    files: Vec<Arc<Path>>,
    scene: Option<Scene>,
}

impl Gate<'_> {
    pub fn check(&self, found: &Found) -> Report {
        let mut report = Report::new(self.engine.rules());
        report.errors.extend_from_slice(&found.errors);
        found
            .skipped
            .iter()
            .for_each(|file| report.skip(file.clone()));

        let shared = self.inventory(&self.cluster, &found.sources);
        absorb(&mut report, self.judge(&found.sources, &shared));
        let mut scenes = Vec::from_iter(self.scene(&found.sources, &shared, None));
        let renders: Vec<_> = found
            .packages
            .par_iter()
            .map(|package| self.judge_package(package, &shared))
            .collect();
        let mut renders: Vec<Render> = renders
            .into_iter()
            .filter_map(|render| render.map_err(|error| report.errors.push(error)).ok())
            .collect();
        let overlays = renders
            .iter_mut()
            .filter(|render| !render.package.is_chart());
        overlays::fold(
            overlays
                .map(|render| (render.package.path(), &mut render.read.items[..]))
                .collect(),
        );
        report.files += renders
            .iter()
            .flat_map(|render| &render.files)
            .collect::<HashSet<_>>()
            .len();
        for Render {
            mut read, scene, ..
        } in renders
        {
            read.files = 0;
            absorb(&mut report, read);
            scenes.extend(scene);
        }
        report.draw(self.engine, scenes, self.now);

        if report.errors.is_empty() && report.objects == 0 {
            report.errors.push(nothing_to_check(&report));
        }
        if report.errors.is_empty() && report.evaluations == 0 {
            report
                .notices
                .push("no rule applies to any of these objects".into());
        }
        report
            .notices
            .extend(self.engine.notices(&report.suppressed, self.now));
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

    /// Overlays of one base hold the same objects, so each sees the plain files and no other overlay.
    fn judge_package<'p>(
        &self,
        package: &'p Package,
        shared: &Inventory,
    ) -> Result<Render<'p>, Problem> {
        let source = [package.render(&self.helm)?];
        let inventory = self.inventory(shared, &source);
        Ok(Render {
            package,
            read: self.judge(&source, &inventory),
            files: self
                .reader
                .read(&source, |it| {
                    it.objects
                        .iter()
                        .map(|object| object.file.clone())
                        .collect()
                })
                .items,
            scene: self.scene(&source, &inventory, Some(package.path())),
        })
    }

    /// A third pass, only where a picture is wanted and there are nodes to draw.
    fn scene(
        &self,
        sources: &[Source],
        inventory: &Arc<Inventory>,
        package: Option<&Path>,
    ) -> Option<Scene> {
        let with_file = |object: &Manifest| -> Vec<_> {
            workloads_in(&object.value, self.engine)
                .into_iter()
                .map(|it| (Some(object.file.clone()), it))
                .collect()
        };
        (self.engine.serves_picture() && !inventory.nodes().nodes().is_empty()).then(|| Scene {
            inventory: inventory.clone(),
            package: package.map(|path| path.display().to_string()),
            workloads: self
                .reader
                .read(sources, |it| {
                    it.objects.iter().flat_map(with_file).collect()
                })
                .items,
        })
    }

    fn judge(&self, sources: &[Source], inventory: &Arc<Inventory>) -> Read<Outcome> {
        let context = Context {
            inventory,
            now: self.now,
        };
        let mut read = self.reader.read(sources, |document| {
            vec![self.judge_document(document, &context)]
        });
        if self.engine.has_combined_rules() && read.objects > 0 {
            read.items.push(self.judge_together(sources, &context));
        }
        read
    }

    fn judge_document(&self, document: &Document, context: &Context) -> Outcome {
        let judge = |object: &Manifest| {
            self.engine
                .evaluate(&subject(&object.file, &object.value), context)
        };
        let mut outcomes: Vec<Outcome> = document.objects.par_iter().map(judge).collect();
        let judged = document.objects.iter().zip(&mut outcomes);
        document.locate(
            judged.flat_map(|(object, outcome)| {
                findings(outcome).map(move |finding| (object, finding))
            }),
        );
        for (object, outcome) in document.objects.iter().zip(&mut outcomes) {
            for error in outcome
                .errors
                .iter_mut()
                .filter(|error| error.file.is_none())
            {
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
            document
                .objects
                .iter()
                .map(|object| (object.file.clone(), object.value.clone()))
                .collect()
        });
        let subjects: Vec<Subject> = read
            .items
            .iter()
            .map(|(file, object)| subject(file, object))
            .collect();
        let mut outcome = self.engine.evaluate_combined(&subjects, context);
        for finding in findings(&mut outcome).filter(|finding| finding.location.is_none()) {
            let about = read
                .items
                .iter()
                .find(|(_, object)| Identity::of(object) == finding.object);
            let file = about.map(|(file, _)| file.display().to_string());
            finding.location = file.map(|file| Location {
                file,
                line: None,
                column: None,
            });
        }
        outcome
    }
}

fn subject<'a>(file: &'a Arc<Path>, object: &'a Value) -> Subject<'a> {
    Subject {
        object,
        file: Some(file),
        request: None,
    }
}

fn findings(outcome: &mut Outcome) -> impl Iterator<Item = &mut Finding> {
    outcome.findings.iter_mut().chain(
        outcome
            .suppressed
            .iter_mut()
            .map(|suppressed| &mut suppressed.finding),
    )
}

fn absorb(report: &mut Report, read: Read<Outcome>) {
    report.objects += read.objects;
    report.files += read.files;
    report.errors.extend(read.errors);
    read.skipped.into_iter().for_each(|file| report.skip(file));
    read.items
        .into_iter()
        .for_each(|outcome| report.absorb(outcome));
}

fn nothing_to_check(report: &Report) -> Problem {
    Problem::new(match report.summary().skipped {
        0 => {
            "no Kubernetes objects were found; a folder is searched for .yaml, .yml and .json files"
                .to_owned()
        }
        skipped => format!(
            "no Kubernetes objects were found, after skipping {}",
            count(skipped, "file")
        ),
    })
}
