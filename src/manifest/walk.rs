//! Lists the YAML and JSON files below a folder.

use std::path::{Component, Path, PathBuf};

use ignore::WalkBuilder;

use super::kustomization;
use super::text::cannot_read;
use crate::model::Problem;

const IGNORE_FILE: &str = ".moorlineignore";

pub(super) struct File {
    /// As the user would write it.
    pub path: PathBuf,
    /// With links resolved: the same for every way of reaching the file.
    pub real: PathBuf,
}

pub(super) fn files_below(folder: &Path, errors: &mut Vec<Problem>) -> Vec<File> {
    let real_folder = real(folder);
    // Inside a repository, git's reach applies. Outside one, what lies above the folder has no say.
    let in_repository = real_folder
        .ancestors()
        .any(|above| above.join(".git").exists());
    let walk = WalkBuilder::new(folder)
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .git_exclude(false)
        .require_git(in_repository)
        .parents(in_repository)
        .add_custom_ignore_filename(IGNORE_FILE)
        .follow_links(true)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut files = Vec::new();
    // The real path of each folder from the top to the current entry.
    let mut reals: Vec<PathBuf> = Vec::new();
    for entry in walk {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                errors.extend(problem(folder, &error));
                continue;
            }
        };
        reals.truncate(entry.depth());
        let real = match reals.last() {
            Some(parent) if !entry.path_is_symlink() => parent.join(entry.file_name()),
            _ => real(entry.path()),
        };
        match entry.file_type() {
            Some(kind) if kind.is_dir() => reals.push(real),
            Some(kind) if kind.is_file() && may_hold_manifests(entry.path()) => {
                files.push(File {
                    path: tidy(entry.path()),
                    real,
                });
            }
            _ => {}
        }
    }
    files
}

fn may_hold_manifests(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        || kustomization::is_file(path)
}

/// A loop of links hides nothing, and nor does a dangling link that is not named like a manifest.
fn problem(place: &Path, error: &ignore::Error) -> Option<Problem> {
    match error {
        ignore::Error::Loop { .. } => None,
        ignore::Error::WithDepth { err, .. } => problem(place, err),
        ignore::Error::WithPath { path, err } => problem(path, err),
        ignore::Error::Io(_)
            if !place.exists() && place.is_symlink() && !may_hold_manifests(place) =>
        {
            None
        }
        ignore::Error::Io(cause) => Some(Problem::in_file(
            tidy(place).display(),
            cannot_read(&cause.kind().into()),
        )),
        other => Some(Problem::in_file(tidy(place).display(), other)),
    }
}

pub(super) fn real(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    };
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Without `./`, which annotations on a pull request do not match.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let tidied: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    if tidied.as_os_str().is_empty() {
        ".".into()
    } else {
        tidied
    }
}

/// The way from one real folder to a real path.
pub(super) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    tidy(&up.chain(to.components().skip(shared)).collect::<PathBuf>())
}
