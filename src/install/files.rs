//! Carries policy, data and configuration files into the pod, laid out as they are on disk.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::engine::Policies;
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

/// A key may hold few characters, so a digest keeps apart the paths that would be spelt alike.
fn key(path: &str) -> String {
    let name = path
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .chars()
        .take(100);
    let name: String = name
        .map(|c| {
            if c.is_ascii_alphanumeric() || ".-".contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect();
    format!(
        "{}-{name}",
        data_encoding::HEXLOWER.encode(&Sha256::digest(path)[..6])
    )
}

impl Files {
    /// Takes only what was loaded: a policy folder may also hold tests, and manifests with Secrets.
    pub fn gather(policies: &Policies) -> Result<Self, Problem> {
        let roots: Vec<PathBuf> = policies
            .sources
            .iter()
            .map(|source| absolute(source))
            .collect();
        let holds_all = |folder: &&Path| {
            roots
                .iter()
                .all(|root| root.starts_with(folder) && root != folder)
        };
        let base = roots
            .first()
            .and_then(|root| root.ancestors().find(holds_all))
            .unwrap_or(Path::new("/"));
        let mut files = Self {
            base: base.to_owned(),
            contents: BTreeMap::new(),
        };
        for root in &roots {
            let walk = WalkDir::new(root).follow_links(true).into_iter();
            let is_visible = |name: &str| !name.starts_with('.') || name == BUNDLE_MANIFEST;
            let walk = walk.filter_entry(|entry| {
                entry.depth() == 0 || is_visible(&entry.file_name().to_string_lossy())
            });
            for entry in walk {
                let entry = entry.map_err(|error| Problem::in_file(root.display(), error))?;
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
                let was_read = || {
                    path.canonicalize()
                        .is_ok_and(|path| policies.files.contains(&path))
                };
                let is_needed = entry.depth() == 0
                    || (entry.depth() == 1 && name == BUNDLE_MANIFEST)
                    || (was_read() && !name.ends_with("_test.rego"));
                if entry.file_type().is_file() && is_needed {
                    let content = std::fs::read(path)
                        .map_err(|error| Problem::in_file(path.display(), error))?;
                    files.contents.insert(files.below_base(path), content);
                }
            }
        }
        if files.bytes() > CONFIG_MAP_BYTES {
            let cause = "the policies are larger than the 1 MiB that a ConfigMap holds; push them to a registry, and pass -p oci://...";
            return Err(Problem::new(cause));
        }
        Ok(files)
    }

    /// What the pod calls a path that a flag named.
    pub fn mounted(&self, path: &str) -> String {
        if path.contains("://") {
            path.to_owned()
        } else {
            format!("{MOUNT}/{}", self.below_base(path.as_ref()))
        }
    }

    pub fn notice(&self) -> Option<String> {
        let copied = json!([self.texts(), self.binaries()]).to_string();
        let notice = "the policies are too large for a plain `kubectl apply`; add --server-side";
        (copied.len() + 1024 > ANNOTATION_BYTES).then(|| notice.to_owned())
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
