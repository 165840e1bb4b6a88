//! One file of a bundle, on disk or in memory, and what its name says that it is.

use std::path::{Path, PathBuf};

use crate::manifest::{read_text, text_of};
use crate::model::Problem;

pub struct File {
    /// As messages name it.
    pub name: String,
    /// Between the root and the file.
    pub folders: Vec<String>,
    /// It is data wherever it is met, as `data.json` is in a bundle.
    pub is_bundle_data: bool,
    pub content: Content,
}

pub enum Content {
    OnDisk(PathBuf),
    InMemory(Vec<u8>),
}

impl File {
    pub fn text(&self) -> Result<String, Problem> {
        match &self.content {
            Content::OnDisk(path) => read_text(path),
            Content::InMemory(bytes) => text_of(&self.name, bytes),
        }
    }

    /// The same for two paths to one file.
    pub fn identity(&self) -> PathBuf {
        let path = match &self.content {
            Content::OnDisk(path) => path,
            // The files of a signed folder are in memory, and still have their paths.
            Content::InMemory(_) => Path::new(&self.name),
        };
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}

pub fn is_module(name: &str) -> bool {
    ends_with(name, ".rego")
}

pub fn is_test_module(name: &str) -> bool {
    ends_with(name, "_test.rego")
}

pub fn is_wasm(name: &str) -> bool {
    ends_with(name, ".wasm")
}

/// Whether it is JSON or YAML.
pub fn is_document(name: &str) -> bool {
    [".json", ".yaml", ".yml"]
        .iter()
        .any(|ending| ends_with(name, ending))
}

pub fn is_data_name(file_name: &str) -> bool {
    matches!(file_name, "data.json" | "data.yaml" | "data.yml")
}

fn ends_with(name: &str, ending: &str) -> bool {
    name.to_ascii_lowercase().ends_with(ending)
}
