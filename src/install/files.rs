//! Carries policy, data and configuration files into the pod, laid out as they are on disk.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::bundle::{SIGNATURES, Verification};
use crate::engine::Policies;
use crate::manifest::read_settings;
use crate::model::Problem;
use crate::model::limits::MIB;

pub(super) const MOUNT: &str = "/etc/moorline";
const CONFIG_MAP_BYTES: usize = MIB;
/// Client-side `kubectl apply` copies an object into its annotations, which may hold this much.
const ANNOTATION_BYTES: usize = 256 * 1024;
const BUNDLE_MANIFEST: &str = ".manifest";

pub struct Files {
    /// The folder on disk that becomes [`MOUNT`].
    base: PathBuf,
    /// By their path below it.
    contents: BTreeMap<String, Vec<u8>>,
}

/// Without `.` and `..`, and with links left as they are.
fn absolute(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}

/// The ConfigMap key for a file. A key allows few characters, so a digest of the path keeps apart
/// the files whose names would be spelt alike.
fn key(path: &str) -> String {
    let digest = data_encoding::HEXLOWER.encode(&Sha256::digest(path)[..6]);
    let name = path.rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().take(100).map(key_character).collect();
    format!("{digest}-{name}")
}

fn key_character(character: char) -> char {
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '.' | '-' => character,
        _ => '_',
    }
}

/// The deepest folder that has every root below it.
fn common_parent(roots: &[PathBuf]) -> &Path {
    let mut folders = roots.iter().take(1).flat_map(|root| root.ancestors());
    folders
        .find(|folder| {
            roots
                .iter()
                .all(|root| root.starts_with(folder) && root != folder)
        })
        .unwrap_or(Path::new("/"))
}

fn is_visible(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !name.starts_with('.') || name == BUNDLE_MANIFEST
}

/// Whether the webhook needs this file to load the same policies.
fn is_needed(entry: &DirEntry, policies: &Policies) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.depth() == 0 || (entry.depth() == 1 && name == BUNDLE_MANIFEST) {
        return true;
    }
    (was_loaded(entry.path(), policies) || holds_only_parameters(entry.path(), policies))
        && !name.ends_with("_test.rego")
}

fn was_loaded(file: &Path, policies: &Policies) -> bool {
    let path = file.canonicalize();
    path.is_ok_and(|path| policies.files.contains(&path))
}

/// A file that also holds other objects is not for a ConfigMap, and neither is a Secret.
fn holds_only_parameters(file: &Path, policies: &Policies) -> bool {
    let parameters = policies.parameters.iter();
    let own = parameters.filter(|it| absolute(it.file().as_ref()) == file && it.kind() != "Secret");
    match own.count() {
        0 => false,
        count => read_settings(file).is_ok_and(|documents| documents.len() == count),
    }
}

impl Files {
    /// Takes only what was loaded: a policy folder may also hold tests, and manifests with Secrets.
    /// A signed folder is the exception, since the pod verifies it again.
    pub fn gather(
        policies: &Policies,
        verification: Option<&Verification>,
    ) -> Result<Self, Problem> {
        let roots: Vec<PathBuf> = policies
            .sources
            .iter()
            .map(|source| absolute(source))
            .collect();
        let mut files = Self {
            base: common_parent(&roots).to_owned(),
            contents: BTreeMap::new(),
        };
        for root in &roots {
            files.add_below(root, policies)?;
            if let Some(verification) = verification
                && root.join(SIGNATURES).exists()
            {
                files.add_signed(root, verification)?;
            }
        }
        if files.bytes() > CONFIG_MAP_BYTES {
            let cause = "the policies are larger than the 1 MiB that a ConfigMap holds; \
                         push them to a registry, and pass -p oci://...";
            return Err(Problem::new(cause));
        }
        Ok(files)
    }

    fn add_below(&mut self, root: &Path, policies: &Policies) -> Result<(), Problem> {
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        for entry in walk.filter_entry(is_visible) {
            let entry = entry.map_err(|error| Problem::in_file(root.display(), error))?;
            if entry.file_type().is_file() && is_needed(&entry, policies) {
                self.add(entry.path())?;
            }
        }
        Ok(())
    }

    fn add_signed(&mut self, root: &Path, verification: &Verification) -> Result<(), Problem> {
        self.add(&root.join(SIGNATURES))?;
        for path in verification.files_of(root)? {
            self.add(&path)?;
        }
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), Problem> {
        let content =
            std::fs::read(path).map_err(|error| Problem::in_file(path.display(), error))?;
        self.contents.insert(self.below_base(path), content);
        Ok(())
    }

    /// What the pod calls a path that a flag named.
    pub fn mounted(&self, path: &str) -> String {
        if path.contains("://") {
            path.to_owned()
        } else {
            format!("{MOUNT}/{}", self.below_base(path.as_ref()))
        }
    }

    pub fn notices(&self, policies: &Policies) -> Vec<String> {
        let mut notices = Vec::new();
        for parameter in &policies.parameters {
            let file = parameter.file();
            let is_carried = self.contents.contains_key(&self.below_base(file.as_ref()));
            if !is_carried && Path::new(file).is_file() {
                notices.push(format!(
                    "{file}: the parameter {} {} is not in these manifests; apply it to the cluster",
                    parameter.kind(),
                    parameter.name()
                ));
            }
        }
        let copied = json!([self.texts(), self.binaries()]).to_string();
        if copied.len() + 1024 > ANNOTATION_BYTES {
            let notice =
                "the policies are too large for a plain `kubectl apply`; add --server-side";
            notices.push(notice.to_owned());
        }
        notices
    }

    fn below_base(&self, path: &Path) -> String {
        let path = absolute(path);
        path.strip_prefix(&self.base)
            .unwrap_or(&path)
            .to_string_lossy()
            .into_owned()
    }

    fn bytes(&self) -> usize {
        self.contents.values().map(Vec::len).sum()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.contents.is_empty()
    }

    pub(super) fn items(&self) -> Vec<Json> {
        self.contents
            .keys()
            .map(|path| json!({"key": key(path), "path": path}))
            .collect()
    }

    pub(super) fn texts(&self) -> BTreeMap<String, &str> {
        self.contents
            .iter()
            .filter_map(|(path, bytes)| Some((key(path), str::from_utf8(bytes).ok()?)))
            .collect()
    }

    pub(super) fn binaries(&self) -> BTreeMap<String, String> {
        let binaries = self
            .contents
            .iter()
            .filter(|(_, bytes)| str::from_utf8(bytes).is_err());
        binaries
            .map(|(path, bytes)| (key(path), data_encoding::BASE64.encode(bytes)))
            .collect()
    }
}
