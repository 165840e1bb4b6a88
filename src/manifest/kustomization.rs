//! Which files a kustomization uses, so that its fragments are not judged as whole manifests.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::paths::real;
use super::text::read_text;
use crate::model::{Fields, Value};
use crate::yaml;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const RESOURCE_FIELDS: [&str; 3] = ["resources", "bases", "components"];
const FRAGMENT_FIELDS: [&str; 8] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "transformers",
    "generators",
    "validators",
    "configurations",
];

pub(super) fn is_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| NAMES.iter().any(|known| name == *known))
}

pub(super) fn file_in(folder: &Path) -> Option<PathBuf> {
    NAMES
        .iter()
        .map(|name| folder.join(name))
        .find(|file| file.is_file())
}

#[derive(Default)]
struct Kustomization {
    is_component: bool,
    /// Files of whole objects, and folders of further kustomizations.
    resources: Vec<PathBuf>,
    /// Patches and the like, which may look like objects but are not whole.
    fragments: Vec<PathBuf>,
    /// The files that ConfigMaps and Secrets are generated from.
    generator_files: Vec<PathBuf>,
}

impl Kustomization {
    /// `None` if it cannot be read. The files beside it are then judged, and Kustomize reports the
    /// error if the folder is rendered.
    fn read(folder: &Path) -> Option<Self> {
        let text = read_text(&file_in(folder)?).ok()?;
        let value = yaml::read_all(&text).ok()?.into_iter().next()?;
        Some(Self {
            is_component: value.field("kind").str() == "Component",
            resources: listed_paths(folder, &value, &RESOURCE_FIELDS),
            fragments: listed_paths(folder, &value, &FRAGMENT_FIELDS),
            generator_files: generator_files(folder, &value),
        })
    }
}

/// The real paths that these fields list, without URLs, inline patches and missing files.
fn listed_paths(folder: &Path, kustomization: &Value, fields: &[&str]) -> Vec<PathBuf> {
    fields
        .iter()
        .flat_map(|field| kustomization.field(field).items())
        .filter_map(|entry| entry.text().or(entry.field("path").text()))
        .filter_map(|name| folder.join(name).canonicalize().ok())
        .collect()
}

fn generator_files(folder: &Path, kustomization: &Value) -> Vec<PathBuf> {
    let config_maps = kustomization.field("configMapGenerator").items();
    let secrets = kustomization.field("secretGenerator").items();
    let mut files = Vec::new();
    for generator in config_maps.iter().chain(secrets) {
        let envs = generator.field("envs").items();
        for source in generator.field("files").items().iter().chain(envs) {
            // A source is `FILE` or `KEY=FILE`.
            let name = source.str().rsplit('=').next().unwrap_or_default();
            files.extend(folder.join(name).canonicalize());
        }
    }
    files
}

/// Some kustomizations and all that they build on, by real folder.
pub(super) struct Kustomizations(HashMap<PathBuf, Kustomization>);

impl Kustomizations {
    pub fn reached_from<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut pending: Vec<PathBuf> = folders.into_iter().map(real).collect();
        let mut all = HashMap::new();
        while let Some(folder) = pending.pop() {
            if let Entry::Vacant(new) = all.entry(folder) {
                let kustomization = Kustomization::read(new.key()).unwrap_or_default();
                let bases = kustomization.resources.iter().filter(|path| path.is_dir());
                pending.extend(bases.cloned());
                new.insert(kustomization);
            }
        }
        Self(all)
    }

    pub fn resources(&self) -> HashSet<&Path> {
        self.0
            .values()
            .flat_map(|kustomization| &kustomization.resources)
            .map(PathBuf::as_path)
            .collect()
    }

    /// Whether building any of them reads the file at this real path.
    pub fn uses(&self, file: &Path) -> bool {
        self.0
            .values()
            .flat_map(|it| [&it.resources, &it.fragments, &it.generator_files])
            .any(|listed| listed.iter().any(|path| path == file))
    }

    /// A file that is also listed as a resource is whole.
    pub fn fragments(&self) -> HashSet<&Path> {
        let resources = self.resources();
        let listed = self
            .0
            .values()
            .flat_map(|kustomization| &kustomization.fragments)
            .map(PathBuf::as_path);
        listed.filter(|path| !resources.contains(path)).collect()
    }

    /// The folders that nothing builds on, which are the ones that people deploy.
    pub fn tops(&self) -> HashSet<&Path> {
        let resources = self.resources();
        let fragments = self.fragments();
        self.0
            .iter()
            .filter(|(_, kustomization)| !kustomization.is_component)
            .map(|(folder, _)| folder.as_path())
            .filter(|folder| !fragments.contains(folder))
            // Those that build on each other are all kept, so that Kustomize reports the cycle.
            .filter(|folder| !resources.contains(folder) || builds_on_itself(folder))
            .collect()
    }
}

fn builds_on_itself(folder: &Path) -> bool {
    Kustomizations::reached_from([folder])
        .resources()
        .contains(folder)
}
