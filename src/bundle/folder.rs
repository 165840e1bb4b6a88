//! Lists the files under a policy or data path.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::Problem;

/// A file, and the folders between the given path and it.
pub struct Listed {
    pub path: PathBuf,
    pub folders: Vec<String>,
}

/// Hidden entries are left out: a mounted ConfigMap holds each file again under `..data`.
pub fn policy_files(root: &Path) -> Vec<Result<Listed, Problem>> {
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let visible = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let listed = |entry: Result<walkdir::DirEntry, walkdir::Error>| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => {
            let below = entry.path().strip_prefix(root).ok().and_then(Path::parent);
            let folders = below
                .into_iter()
                .flatten()
                .map(|name| name.to_string_lossy().into_owned())
                .collect();
            Some(Ok(Listed {
                path: entry
                    .path()
                    .strip_prefix(".")
                    .unwrap_or(entry.path())
                    .to_owned(),
                folders,
            }))
        }
        Err(error) => {
            let cause = error
                .io_error()
                .map_or_else(|| error.to_string(), ToString::to_string);
            Some(Err(Problem::in_file(
                error.path().unwrap_or(root).display(),
                format!("cannot be read: {cause}"),
            )))
        }
    };
    visible.filter_map(listed).collect()
}
