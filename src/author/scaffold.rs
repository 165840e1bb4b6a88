//! The files that `moorline new` writes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::engine::is_builtin_id;
use crate::model::Problem;

const FILES: [(&str, &str); 3] = [
    ("rule.rego", include_str!("scaffold/rule.rego.in")),
    ("rule_test.rego", include_str!("scaffold/rule_test.rego.in")),
    ("cases.yaml", include_str!("scaffold/cases.yaml.in")),
];

/// Writes a working rule and its tests into a new folder under `parent`, and returns the files.
pub fn scaffold(id: &str, parent: &Path) -> Result<Vec<PathBuf>, Problem> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    if !id.starts_with(|c: char| c.is_ascii_lowercase()) || !id.split('-').all(is_word) {
        return Err(Problem::new(format!(
            "`{id}` is no rule id; use lower-case words joined by `-`, such as `spot-toleration`"
        )));
    }
    if is_builtin_id(id) {
        return Err(Problem::new(format!(
            "`{id}` is a built-in rule; choose another id"
        )));
    }
    let folder = parent.join(id);
    let cannot = |path: &Path, error: std::io::Error| {
        Problem::in_file(path.display(), format!("cannot be created: {error}"))
    };
    fs::create_dir_all(parent)
        .and_then(|()| fs::create_dir(&folder))
        .map_err(|error| cannot(&folder, error))?;
    let write = |(name, text): (&str, &str)| {
        let (path, text) = (
            folder.join(name),
            text.replace("@ID@", id)
                .replace("@NAME@", &id.replace('-', "_")),
        );
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| cannot(&path, error))?;
        Ok(path)
    };
    FILES.into_iter().map(write).collect()
}
