//! Sorts the paths of a command line into what is read, what is rendered and what is skipped.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::kustomization::{self, Kustomizations};
use super::render::Package;
use super::source::{SkippedFile, Source};
use super::text::{cannot_read, from_file};
use super::walk::{self, File, real, tidy};
use crate::model::{Fields, Problem};
use crate::yaml;

const CHART_FILE: &str = "Chart.yaml";

/// Which charts and overlays are rendered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rendering {
    #[default]
    Never,
    /// Those given as a path.
    Named,
    /// Also those met in folders.
    All,
}

#[derive(Debug, Default)]
pub struct Discovery {
    pub rendering: Rendering,
    /// Policies, configuration and the like: files and folders that a walk must not take for manifests.
    pub own_files: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Found {
    pub sources: Vec<Source>,
    pub packages: Vec<Package>,
    pub skipped: Vec<SkippedFile>,
    pub errors: Vec<Problem>,
}

impl Discovery {
    /// `-` is standard input. A file that is reached twice is taken once.
    pub fn find(&self, paths: &[PathBuf]) -> Found {
        let (mut found, mut seen, mut folders) = (Found::default(), HashSet::new(), Vec::new());
        for path in paths {
            if path.as_os_str() == "-" {
                if seen.insert(path.clone()) {
                    found.take(Source::stdin());
                }
                continue;
            }
            let path = tidy(path);
            match path.metadata() {
                Err(error) => found
                    .errors
                    .push(Problem::in_file(path.display(), cannot_read(&error))),
                Ok(metadata) if metadata.is_dir() => folders.push(path),
                Ok(metadata) if !metadata.is_file() => {
                    found.take(from_file(&path).map(|decoded| Source::piped(&path, decoded.text)));
                }
                Ok(_) if !seen.insert(real(&path)) => {}
                Ok(_) => {
                    match Package::of_file(&path).filter(|_| self.rendering != Rendering::Never) {
                        Some(package) => found.packages.push(package),
                        None => found.sources.push(Source::file(&path, true)),
                    }
                }
            }
        }
        if self.rendering != Rendering::Never {
            found.packages.extend(
                folders
                    .iter()
                    .filter_map(|folder| Package::of_folder(folder)),
            );
        }
        let mut files: Vec<File> = folders
            .iter()
            .flat_map(|path| walk::files_below(path, &mut found.errors))
            .collect();
        files.retain(|file| seen.insert(file.real.clone()));
        self.sort_out(&files, &folders, &mut found);
        found
    }

    fn sort_out(&self, files: &[File], folders: &[PathBuf], found: &mut Found) {
        let folders_of = |is_marker: fn(&Path) -> bool| -> Vec<&Path> {
            files
                .iter()
                .filter(|file| is_marker(&file.path))
                .filter_map(|file| file.path.parent())
                .collect()
        };
        let (charts, overlays) = (
            folders_of(is_chart_file),
            folders_of(kustomization::is_file),
        );
        let kustomizations = Kustomizations::reached_from(overlays.iter().copied());
        if self.rendering == Rendering::All {
            let tops = kustomizations.tops();
            let is_subchart = |chart: &Path| {
                charts
                    .iter()
                    .any(|other| chart.starts_with(other.join("charts")))
            };
            let top_charts = charts
                .iter()
                .filter(|chart| !is_subchart(chart) && !is_library(chart));
            found
                .packages
                .extend(top_charts.map(|chart| Package::Chart(tidy(chart))));
            let top_overlays = overlays
                .iter()
                .filter(|overlay| tops.contains(&*real(overlay)));
            found
                .packages
                .extend(top_overlays.map(|overlay| Package::Overlay(tidy(overlay))));
        }
        let mut distinct = HashSet::new();
        found
            .packages
            .retain(|package| distinct.insert((real(package.path()), package.is_chart())));

        let (rendered_charts, rendered_overlays): (Vec<_>, Vec<_>) =
            found.packages.iter().partition(|p| p.is_chart());
        let rendered_charts: Vec<PathBuf> = rendered_charts
            .iter()
            .map(|chart| real(chart.path()))
            .collect();
        let rendered =
            Kustomizations::reached_from(rendered_overlays.iter().map(|overlay| overlay.path()));
        let mut covered = rendered.resources();
        let rendered_overlays: Vec<PathBuf> = rendered_overlays
            .iter()
            .map(|overlay| real(overlay.path()))
            .collect();
        covered.extend(
            rendered
                .fragments()
                .into_iter()
                .chain(rendered_overlays.iter().map(PathBuf::as_path)),
        );
        let (charts, fragments) = (
            charts.into_iter().collect::<HashSet<_>>(),
            kustomizations.fragments(),
        );
        let own = self.own_files_inside(folders);

        for File { path, real } in files {
            let in_chart = path
                .ancestors()
                .skip(1)
                .any(|above| charts.contains(above) && is_chart_part(above, path));
            let is_kustomization = kustomization::is_file(path);
            let is_covered = match real.parent() {
                _ if in_chart => rendered_charts
                    .iter()
                    .any(|chart| is_chart_part(chart, real)),
                Some(folder) if is_kustomization => covered.contains(folder),
                _ => covered.contains(real.as_path()),
            };
            let reason = match () {
                () if is_covered => continue,
                () if own.iter().any(|own| real.starts_with(own)) => "policy or configuration",
                () if in_chart => "part of a Helm chart that was not rendered (see --render)",
                () if is_kustomization || fragments.contains(real.as_path()) => {
                    "part of a kustomization that was not rendered (see --render)"
                }
                () => {
                    found.sources.push(Source::file(path, false));
                    continue;
                }
            };
            found.skipped.push(SkippedFile::whole(path, reason));
        }
    }

    /// `check -p . .` still means to check something, so a policy folder that holds a checked one hides nothing.
    fn own_files_inside(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        let folders: Vec<PathBuf> = folders.iter().map(|folder| real(folder)).collect();
        let own = self.own_files.iter().map(|path| real(path));
        own.filter(|own| !folders.iter().any(|folder| folder.starts_with(own)))
            .collect()
    }
}

impl Found {
    fn take(&mut self, source: Result<Source, Problem>) {
        match source {
            Ok(source) => self.sources.push(source),
            Err(problem) => self.errors.push(problem),
        }
    }
}

pub(super) fn is_chart_file(path: &Path) -> bool {
    path.ends_with(CHART_FILE)
}

pub(super) fn is_chart(folder: &Path) -> bool {
    folder.join(CHART_FILE).is_file()
}

/// The rest of a chart's folder, such as `crds/` and examples, holds plain manifests.
fn is_chart_part(chart: &Path, file: &Path) -> bool {
    let first = file
        .strip_prefix(chart)
        .ok()
        .and_then(|inside| inside.iter().next()?.to_str());
    first.is_some_and(|name| {
        [CHART_FILE, "templates", "charts", "ci"].contains(&name) || name.starts_with("values")
    })
}

/// Helm refuses to render a chart that only lends templates to others.
fn is_library(chart: &Path) -> bool {
    let documents = super::read_text(&chart.join(CHART_FILE))
        .ok()
        .and_then(|text| yaml::read_all(&text).ok());
    documents.is_some_and(|documents| {
        documents
            .iter()
            .any(|chart| chart.field("type").str() == "library")
    })
}
