//! Sorts files into modules and data.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder::{Listed, policy_files};
use crate::engine::Policies;
use crate::manifest::read_text;
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::model::value::with_field;
use crate::model::{Fields, Problem, Value};
use crate::rego::Source;
use crate::yaml::Settings;

#[derive(Default)]
pub struct Contents {
    policies: Policies,
    pub problems: Vec<Problem>,
    /// Paths may overlap, and a module that is loaded twice conflicts with itself.
    seen: HashSet<PathBuf>,
    /// Whether to take `_test.rego` files.
    pub with_tests: bool,
}

pub fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["json", "yaml", "yml"].iter().any(|own| extension == *own))
}

impl Contents {
    /// Takes modules, and files named `data.json` or `data.yaml` as a bundle has them. Returns how much it met.
    pub fn add_all(&mut self, root: &Path, files: Vec<Result<Listed, Problem>>) -> usize {
        let problems_before = self.problems.len();
        let mut modules = 0;
        for listed in files {
            let added = listed.and_then(|Listed { path, folders }| {
                if path.extension().is_some_and(|extension| extension == "rego") {
                    modules += 1;
                    self.once(&path, |contents, text| contents.add_module(path.display().to_string(), text))
                } else if is_data(&path) && path.file_stem().is_some_and(|stem| stem == "data") {
                    self.once(&path, |contents, text| contents.merge(&path.display().to_string(), &folders, &text))
                } else {
                    Ok(())
                }
            });
            self.problems.extend(added.err());
        }
        self.policies.sources.push(root.to_owned());
        modules + self.problems.len() - problems_before
    }

    /// As in conftest, folders become keys under `data` and file names do not.
    pub fn add_data(&mut self, roots: &[String]) {
        for root in roots.iter().map(Path::new) {
            let mut files = policy_files(root);
            files.retain(|listed| listed.as_ref().map_or(true, |listed| is_data(&listed.path)));
            if files.is_empty() {
                self.problems
                    .push(Problem::in_file(root.display(), "no data here: no file ends in .json, .yaml or .yml"));
            }
            for listed in files {
                let added = listed.and_then(|Listed { path, folders }| {
                    self.once(&path, |contents, text| contents.merge(&path.display().to_string(), &folders, &text))
                });
                self.problems.extend(added.err());
            }
            self.policies.sources.push(root.to_owned());
        }
    }

    pub fn finish(self) -> Result<Policies, Vec<Problem>> {
        if self.problems.is_empty() { Ok(self.policies) } else { Err(self.problems) }
    }

    fn once(&mut self, path: &Path, add: impl FnOnce(&mut Self, String) -> Result<(), Problem>) -> Result<(), Problem> {
        let is_new = self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if is_new { add(self, read_text(path)?) } else { Ok(()) }
    }

    fn add_module(&mut self, file: String, text: String) -> Result<(), Problem> {
        if text.len() > POLICY_BYTES {
            return Err(Problem::in_file(
                file,
                format!("larger than the limit of {} MiB for one policy", POLICY_BYTES / MIB),
            ));
        }
        if self.with_tests || !file.ends_with("_test.rego") {
            self.policies.modules.push(Source { file, text, lines_before: 0, namespace: None });
        }
        Ok(())
    }

    fn merge(&mut self, file: &str, folders: &[String], text: &str) -> Result<(), Problem> {
        for document in Settings::all(file, 0, text)? {
            if folders.is_empty() && !document.value.is_object() {
                return Err(document.problem(&Default::default(), "data at the top level must be a mapping"));
            }
            let keys: Vec<&str> = folders.iter().map(String::as_str).collect();
            let new = with_field(&Value::Undefined, &keys, document.value.clone());
            let old = self.policies.data.take().unwrap_or(Value::Undefined);
            let conflict =
                |at: String| document.problem(&Default::default(), format!("data{at} is set by another file too"));
            self.policies.data = Some(merged(&old, &new).map_err(conflict)?);
        }
        Ok(())
    }
}

/// Both, or the place where they disagree.
fn merged(old: &Value, new: &Value) -> Result<Value, String> {
    match (old, new) {
        (Value::Undefined, _) => Ok(new.clone()),
        (Value::Object(fields), Value::Object(added)) => {
            let mut all = crate::model::value::Object::clone(fields);
            for (key, value) in added.iter() {
                let both = merged(fields.get(key).unwrap_or(&Value::Undefined), value);
                all.insert(key.clone(), both.map_err(|rest| format!(".{}{rest}", key.spelling()))?);
            }
            Ok(all.into_value())
        }
        _ if old == new => Ok(new.clone()),
        _ => Err(String::new()),
    }
}
