//! Lists the files under a policy or data path, in the order of their names.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::Problem;

/// A file, and the folders between the given path and it.
pub struct FolderEntry {
    pub path: PathBuf,
    pub folders: Vec<String>,
}

/// Hidden entries are left out: a mounted ConfigMap holds each file again under `..data`.
pub fn visible_files(root: &Path) -> Vec<Result<FolderEntry, Problem>> {
    files_without(root, ".")
}

/// Only the kubelet's own entries in a mounted volume are left out.
pub fn all_files(root: &Path) -> Vec<Result<FolderEntry, Problem>> {
    files_without(root, "..")
}

/// Leaves out the files and folders whose names start with `prefix`.
fn files_without(root: &Path, prefix: &str) -> Vec<Result<FolderEntry, Problem>> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let walk = walk
        .into_iter()
        .filter_entry(|entry| !starts_with(entry, prefix));
    let mut files = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(Ok(FolderEntry::new(root, entry.path()))),
            Err(error) => files.push(Err(unreadable(root, &error))),
        }
    }
    files
}

fn starts_with(entry: &DirEntry, prefix: &str) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    entry.depth() > 0 && name.starts_with(prefix.as_bytes())
}

impl FolderEntry {
    fn new(root: &Path, path: &Path) -> Self {
        let below_root = path.strip_prefix(root).ok().and_then(Path::parent);
        let folders = below_root.into_iter().flatten();
        Self {
            path: path.strip_prefix(".").unwrap_or(path).to_owned(),
            folders: folders.map(|name| name.to_string_lossy().into()).collect(),
        }
    }

    pub fn path_in_bundle(&self) -> Vec<String> {
        [&self.folders[..], &[self.file_name()]].concat()
    }

    pub fn file_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }
}

fn unreadable(root: &Path, error: &walkdir::Error) -> Problem {
    let cause = match error.io_error() {
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    };
    let path = error.path().unwrap_or(root);
    Problem::in_file(path.display(), format!("cannot be read: {cause}"))
}
