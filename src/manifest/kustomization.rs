//! Which files a kustomization uses, so that its fragments are not judged as whole manifests.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::read_text;
use super::walk::real;
use crate::model::{Fields, Value};
use crate::yaml;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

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
    fragments: Vec<PathBuf>,
}

impl Kustomization {
    /// One that cannot be read uses nothing: its neighbours are then judged, and kustomize reports the fault.
    fn read(folder: &Path) -> Option<Self> {
        let text = read_text(&file_in(folder)?).ok()?;
        let value = yaml::read_all(&text)
            .ok()?
            .into_iter()
            .next()
            .unwrap_or(Value::Null);
        let listed = |keys: &[&str]| -> Vec<PathBuf> {
            let entries = keys.iter().flat_map(|key| value.field(key).items());
            let names = entries.filter_map(|entry| entry.text().or(entry.field("path").text()));
            names
                .filter_map(|name| folder.join(name).canonicalize().ok())
                .collect()
        };
        Some(Self {
            is_component: value.field("kind").str() == "Component",
            resources: listed(&["resources", "bases", "components"]),
            fragments: listed(&[
                "patches",
                "patchesStrategicMerge",
                "patchesJson6902",
                "replacements",
                "transformers",
                "generators",
                "validators",
                "configurations",
            ]),
        })
    }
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
                pending.extend(
                    kustomization
                        .resources
                        .iter()
                        .filter(|path| path.is_dir())
                        .cloned(),
                );
                new.insert(kustomization);
            }
        }
        Self(all)
    }

    pub fn resources(&self) -> HashSet<&Path> {
        self.0
            .values()
            .flat_map(|one| &one.resources)
            .map(PathBuf::as_path)
            .collect()
    }

    /// A file that is also listed as a resource is whole.
    pub fn fragments(&self) -> HashSet<&Path> {
        let resources = self.resources();
        let listed = self
            .0
            .values()
            .flat_map(|one| &one.fragments)
            .map(PathBuf::as_path);
        listed.filter(|path| !resources.contains(path)).collect()
    }

    /// The folders that nothing builds on, which are the ones that people deploy.
    pub fn tops(&self) -> HashSet<&Path> {
        let (resources, fragments) = (self.resources(), self.fragments());
        // Kustomizations that build on each other are all kept, so that kustomize reports the cycle.
        let in_cycle = |folder: &Path| Self::reached_from([folder]).resources().contains(folder);
        let deployable = self
            .0
            .iter()
            .filter(|(_, one)| !one.is_component)
            .map(|(folder, _)| folder.as_path());
        deployable
            .filter(|folder| {
                !fragments.contains(folder) && (!resources.contains(folder) || in_cycle(folder))
            })
            .collect()
    }
}
