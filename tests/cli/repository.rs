//! The project's own files, for the tests that hold the code and the docs to a rule.

use std::path::{Path, PathBuf};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The path and the text of each file with this extension below this folder of the repository.
pub fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(Path::new(ROOT).join(folder)) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|own| own == extension) {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push((path, text));
        }
    }
    files
}
