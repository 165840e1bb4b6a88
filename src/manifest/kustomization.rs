//! Which files a kustomization uses, so that its fragments are not judged as whole manifests.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::paths::real;
use super::text::read_settings;
use crate::model::value::{array, object};
use crate::model::{Fields, Problem, Value};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const RESOURCE_FIELDS: [&str; 3] = ["resources", "bases", "components"];
const FRAGMENT_FIELDS: [&str; 9] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "transformers",
    "generators",
    "validators",
    "configurations",
    "crds",
];
const GENERATOR_FIELDS: [&str; 2] = ["configMapGenerator", "secretGenerator"];
/// The keys under which an entry of those fields, or `openapi`, names files.
const PATH_KEYS: [&str; 4] = ["path", "files", "envs", "env"];

pub fn is_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| NAMES.iter().any(|known| name == *known))
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    NAMES
        .iter()
        .map(|name| folder.join(name))
        .find(|file| file.is_file())
}

/// The kustomization of a folder, which is undefined if there is none.
pub fn read(folder: &Path) -> Result<Value, Problem> {
    let Some(file) = file_in(folder) else {
        return Ok(Value::Undefined);
    };
    let first = read_settings(&file)?.into_iter().next();
    Ok(first.unwrap_or_else(Value::new_object))
}

/// The kustomization of `folder` for use in another, from which `way_back` leads to it.
pub(super) fn moved(kustomization: &Value, folder: &Path, way_back: &Path) -> Value {
    let lists = [&RESOURCE_FIELDS[..], &FRAGMENT_FIELDS, &GENERATOR_FIELDS];
    object(kustomization.entries().map(|(key, value)| {
        if key == "openapi" || lists.iter().any(|fields| fields.contains(&key)) {
            (key, with_moved_paths(value, folder, way_back))
        } else {
            (key, value.clone())
        }
    }))
}

fn with_moved_paths(value: &Value, folder: &Path, way_back: &Path) -> Value {
    match value {
        Value::String(text) => moved_path(text, folder, way_back).into(),
        Value::Array(_) => {
            let items = value.items().iter();
            array(items.map(|item| with_moved_paths(item, folder, way_back)))
        }
        Value::Object(_) => object(value.entries().map(|(key, inner)| {
            if PATH_KEYS.contains(&key) {
                (key, with_moved_paths(inner, folder, way_back))
            } else {
                (key, inner.clone())
            }
        })),
        _ => value.clone(),
    }
}

/// A URL or an inline patch stays. A generator's source is `FILE` or `KEY=FILE`.
fn moved_path(text: &str, folder: &Path, way_back: &Path) -> String {
    match text.split_once('=') {
        _ if folder.join(text).exists() => way_back.join(text).display().to_string(),
        Some((key, file)) if folder.join(file).is_file() => {
            format!("{key}={}", way_back.join(file).display())
        }
        _ => text.to_owned(),
    }
}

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
    fn new(folder: &Path, value: &Value) -> Self {
        Self {
            is_component: value.field("kind").str() == "Component",
            resources: listed_paths(folder, value, &RESOURCE_FIELDS),
            fragments: listed_paths(folder, value, &FRAGMENT_FIELDS),
            generator_files: generator_files(folder, value),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let manifests = self.resources.iter().chain(&self.fragments);
        manifests.chain(&self.generator_files)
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
    let generators = GENERATOR_FIELDS.map(|field| kustomization.field(field).items());
    let mut files = Vec::new();
    for generator in generators.into_iter().flatten() {
        let sources = generator.field("files").items().iter();
        let sources = sources.chain(generator.field("envs").items());
        for source in sources.chain([generator.field("env")]) {
            let name = source.text().and_then(|text| text.rsplit('=').next());
            files.extend(name.and_then(|name| folder.join(name).canonicalize().ok()));
        }
    }
    files
}

/// Some kustomizations and all that they build on, by real folder.
#[derive(Default)]
pub struct Kustomizations(HashMap<PathBuf, Kustomization>);

impl Kustomizations {
    pub fn reached_from<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut all = Self::default();
        all.reach(folders.into_iter().map(real).collect());
        all
    }

    /// With `edited` in place of the folder's own kustomization.
    pub fn reached_from_edited(folder: &Path, edited: &Value) -> Self {
        let kustomization = Kustomization::new(folder, edited);
        let bases = kustomization.resources.clone();
        let mut all = Self(HashMap::from([(real(folder), kustomization)]));
        all.reach(bases);
        all
    }

    /// One that cannot be read lists nothing. The files beside it are then judged, and Kustomize
    /// reports the error if the folder is rendered.
    fn reach(&mut self, mut pending: Vec<PathBuf>) {
        while let Some(folder) = pending.pop() {
            if folder.is_dir()
                && let Entry::Vacant(new) = self.0.entry(folder)
            {
                let value = read(new.key()).unwrap_or(Value::Undefined);
                let kustomization = Kustomization::new(new.key(), &value);
                pending.extend_from_slice(&kustomization.resources);
                new.insert(kustomization);
            }
        }
    }

    pub(super) fn resources(&self) -> HashSet<&Path> {
        self.0
            .values()
            .flat_map(|kustomization| &kustomization.resources)
            .map(PathBuf::as_path)
            .collect()
    }

    /// The real path of every folder and file that building them reads.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (folder, kustomization) in &self.0 {
            paths.push(folder.clone());
            paths.extend(file_in(folder));
            paths.extend(kustomization.paths().cloned());
        }
        paths
    }

    pub(super) fn generator_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values().flat_map(|it| &it.generator_files)
    }

    /// The files that may change what a base has: patches and kustomization files.
    pub(super) fn changes(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.0.keys().filter_map(|it| file_in(it)).collect();
        files.extend(self.fragments().into_iter().map(Path::to_owned));
        // A base usually lies deeper than what is built on it, or sorts before it.
        files.sort_by(|a, b| b.cmp(a));
        files
    }

    /// A file that is also listed as a resource is whole.
    pub(super) fn fragments(&self) -> HashSet<&Path> {
        let resources = self.resources();
        let listed = self
            .0
            .values()
            .flat_map(|kustomization| &kustomization.fragments)
            .map(PathBuf::as_path);
        listed.filter(|path| !resources.contains(path)).collect()
    }

    /// The folders that nothing builds on, which are the ones that people deploy.
    pub(super) fn tops(&self) -> HashSet<&Path> {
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
