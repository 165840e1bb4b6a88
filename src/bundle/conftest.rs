//! Finds the root of `data` in an artifact from `conftest push`.
//!
//! Its paths start with the folders that were pushed, as in `ci/policy/teams/data.yaml`, and
//! nothing records where those end. The modules do: they call that file `data.teams`.

use regex::bytes::Regex;

use super::archive::{Archive, BundlePath};
use super::file::is_module;

/// How many leading folders of the data files are no keys under `data`.
pub fn root_depth(archive: &Archive, data_paths: &[BundlePath]) -> usize {
    let shared = shared_folders(data_paths);
    // If no file lies at the top, the first folder is part of what was named to conftest.
    let has_root = !data_paths.is_empty() && archive.files.keys().all(|path| path.len() > 1);
    let mut depth = usize::from(has_root);
    while shared.get(depth).is_some_and(|key| !may_read(archive, key)) {
        depth += 1;
    }
    depth
}

/// The folders that all of these files are in, from the top.
fn shared_folders(paths: &[BundlePath]) -> &[String] {
    let mut all_folders = paths.iter().filter_map(|path| Some(path.split_last()?.1));
    let mut shared = all_folders.next().unwrap_or_default();
    for folders in all_folders {
        let pairs = shared.iter().zip(folders);
        shared = &shared[..pairs.take_while(|(left, right)| left == right).count()];
    }
    shared
}

/// Whether a module has `data.KEY`, or `data` with a key that only evaluation can tell.
fn may_read(archive: &Archive, key: &str) -> bool {
    let key = regex::escape(key);
    let pattern = format!(r#"[^\w.]data(\.{key}\b|\["{key}"|\[[^"]|\s*,)"#);
    let Ok(reference) = Regex::new(&pattern) else {
        return true;
    };
    archive
        .files
        .iter()
        .filter(|(path, _)| path.last().is_some_and(|name| is_module(name)))
        .any(|(_, text)| reference.is_match(text))
}
