//! Reads policies and their data from where users keep them.

mod archive;
mod cache;
mod contents;
mod folder;
mod oci;
mod place;
mod registry;

use std::path::{Path, PathBuf};

use crate::engine::Policies;
use crate::model::Problem;
use contents::Contents;

/// `policies` are `-p` arguments and `data` are `-d` arguments.
pub fn read(policies: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    read_into(Contents::default(), policies, data)
}

/// For `moorline test`, whose paths may also hold nothing but case files.
pub fn read_with_tests(
    paths: &[String],
    policies: &[String],
    data: &[String],
) -> Result<Policies, Vec<Problem>> {
    let mut contents = Contents::default();
    contents.with_tests = true;
    for path in paths {
        contents.add_policies(path);
    }
    contents.with_tests = false;
    read_into(contents, policies, data)
}

fn read_into(
    mut contents: Contents,
    policies: &[String],
    data: &[String],
) -> Result<Policies, Vec<Problem>> {
    for place in policies {
        if !contents.add_policies(place) {
            let cause = "no policies here: no file ends in .rego, and none holds a ConstraintTemplate or a Constraint";
            contents.problems.push(Problem::in_file(place, cause));
        }
    }
    for place in data {
        if !contents.add_data(place) {
            contents.problems.push(Problem::in_file(
                place,
                "no data here: no file ends in .json, .yaml or .yml",
            ));
        }
    }
    contents.finish()
}

/// The YAML and JSON files under a policy path. A registry has none.
pub fn document_files(root: &Path) -> impl Iterator<Item = Result<PathBuf, Problem>> {
    let listed = if root.to_string_lossy().contains("://") {
        Vec::new()
    } else {
        folder::policy_files(root)
    };
    let files = listed
        .into_iter()
        .map(|listed| listed.map(|listed| listed.path));
    files.filter(|file| {
        file.as_deref()
            .map_or(true, |file| place::is_document(&file.to_string_lossy()))
    })
}
