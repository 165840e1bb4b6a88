//! Reads policies and their data from where users keep them.

mod contents;
mod folder;

use std::path::Path;

use crate::engine::Policies;
use crate::model::Problem;
use contents::Contents;

/// `policies` are `-p` arguments and `data` are `-d` arguments.
pub fn read(policies: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    let mut contents = Contents::default();
    for path in policies.iter().map(Path::new) {
        if contents.add_all(path, folder::policy_files(path)) == 0 {
            contents.problems.push(Problem::in_file(path.display(), "no policies here: no file ends in .rego"));
        }
    }
    contents.add_data(data);
    contents.finish()
}

/// For `moorline test`, whose paths may also hold nothing but case files.
pub fn read_with_tests(paths: &[String], data: &[String]) -> Result<Policies, Vec<Problem>> {
    let mut contents = Contents::with_tests();
    for path in paths.iter().map(Path::new) {
        contents.add_all(path, folder::policy_files(path));
    }
    contents.add_data(data);
    contents.finish()
}
