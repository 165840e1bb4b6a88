//! Reads policies and their data from where users keep them: files, folders, archives, registries
//! and clusters. What looks like a policy and will not be enforced is refused or named.
//!
//! `source` lists the files behind one argument, and `loader` sorts them into [`Policies`].

mod archive;
mod cache;
mod cluster;
mod compiled;
mod conftest;
mod credentials;
mod data;
mod digest;
mod file;
mod folder;
mod http;
mod loader;
mod oci;
mod registry;
mod signature;
mod source;
mod unenforced;

use std::path::{Path, PathBuf};

use crate::engine::Policies;
use crate::model::Problem;
pub use cluster::{ClusterPolicies, Loaded};
use loader::Loader;
pub use signature::{SIGNATURES, Verification, VerificationKey};
pub use unenforced::ends_in_object;

/// `policies` are `-p` arguments and `data` are `-d` arguments. With a `verification`, all of the
/// former must be signed, and of the latter those that are archives or in a registry.
pub fn read(
    policies: &[String],
    data: &[String],
    verification: Option<&Verification>,
) -> Result<Policies, Vec<Problem>> {
    read_with_tests(&[], policies, data, verification)
}

/// For `moorline test`, whose paths may also hold nothing but case files.
pub fn read_with_tests(
    paths: &[String],
    policies: &[String],
    data: &[String],
    verification: Option<&Verification>,
) -> Result<Policies, Vec<Problem>> {
    let mut loader = Loader::new(verification);
    for path in paths {
        loader.add_tests(path);
    }
    for argument in policies {
        loader.add_policies(argument);
    }
    for argument in data {
        loader.add_data(argument);
    }
    loader.finish()
}

/// The YAML and JSON files under a policy path. A registry has none.
pub fn document_files(root: &Path) -> impl Iterator<Item = Result<PathBuf, Problem>> {
    let mut documents = Vec::new();
    if !source::is_remote(&root.to_string_lossy()) {
        for entry in folder::visible_files(root) {
            match entry {
                Ok(entry) if !file::is_document(&entry.path.to_string_lossy()) => {}
                entry => documents.push(entry.map(|entry| entry.path)),
            }
        }
    }
    documents.into_iter()
}
