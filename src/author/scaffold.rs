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
    fs::create_dir_all(parent)
        .and_then(|()| fs::create_dir(&folder))
        .map_err(|error| cannot_create(&folder, error))?;
    let package = id.replace('-', "_");
    let mut written = Vec::new();
    for (name, template) in FILES {
        let path = folder.join(name);
        let text = template.replace("@ID@", id).replace("@NAME@", &package);
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| cannot_create(&path, error))?;
        written.push(path);
    }
    Ok(written)
}

fn is_word(word: &str) -> bool {
    let mut letters = word.chars();
    !word.is_empty() && letters.all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
}

fn cannot_create(path: &Path, error: std::io::Error) -> Problem {
    Problem::in_file(path.display(), format!("cannot be created: {error}"))
}
