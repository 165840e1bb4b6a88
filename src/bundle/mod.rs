//! Reads policies and their data from where users keep them.

mod contents;
mod folder;

use std::path::{Path, PathBuf};

use crate::engine::Policies;
use crate::model::Problem;
use contents::Contents;

/// `policies` are `-p` arguments and `data` are `-d` arguments.
pub fn read(policies: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    read_into(Contents::default(), policies, data)
}

/// For `moorline test`, whose paths may also hold nothing but case files.
pub fn read_with_tests(paths: &[String], policies: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    let mut contents = Contents::default();
    contents.with_tests = true;
    for path in paths.iter().map(Path::new) {
        contents.add_all(path, folder::policy_files(path));
    }
    contents.with_tests = false;
    read_into(contents, policies, data)
}

fn read_into(mut contents: Contents, policies: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    for path in policies.iter().map(Path::new) {
        if contents.add_all(path, folder::policy_files(path)) == 0 {
            contents.problems.push(Problem::in_file(path.display(), "no policies here: no file ends in .rego"));
        }
    }
    contents.add_data(data);
    contents.finish()
}

/// The YAML and JSON files under a policy path.
pub fn document_files(root: &Path) -> impl Iterator<Item = Result<PathBuf, Problem>> {
    let files = folder::policy_files(root).into_iter().map(|listed| listed.map(|listed| listed.path));
    files.filter(|file| file.as_deref().map_or(true, contents::is_data))
}
