//! Sorts files into modules, data and Gatekeeper's objects.

use std::collections::HashSet;
use std::path::PathBuf;

use super::place::{File, Place, is_document};
use crate::engine::Policies;
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::model::value::with_field;
use crate::model::{Fields, Problem, Value};
use crate::policy::gatekeeper::{self, Document};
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

impl Contents {
    /// Takes modules, Gatekeeper's objects, and data as a bundle has it. Returns whether it met more than data.
    pub fn add_policies(&mut self, argument: &str) -> bool {
        self.add_each(argument, |contents, file| {
            if file.name.to_ascii_lowercase().ends_with(".rego") {
                contents.once(file, |contents, text| {
                    contents.add_module(file.name.clone(), text)
                })?;
                Ok(true)
            } else if file.is_bundle_data {
                contents.add_data_file(file).map(|()| false)
            } else if is_document(&file.name) {
                contents.add_gatekeeper(file)
            } else {
                Ok(false)
            }
        })
    }

    /// As in conftest, folders become keys under `data` and file names do not. Returns whether it met any.
    pub fn add_data(&mut self, argument: &str) -> bool {
        self.add_each(argument, |contents, file| {
            if is_document(&file.name) {
                contents.add_data_file(file).map(|()| true)
            } else {
                Ok(false)
            }
        })
    }

    pub fn finish(mut self) -> Result<Policies, Vec<Problem>> {
        self.policies.files.extend(self.seen);
        if self.problems.is_empty() {
            Ok(self.policies)
        } else {
            Err(self.problems)
        }
    }

    /// A problem counts as something met, so that it is not also reported as an empty place.
    fn add_each(
        &mut self,
        argument: &str,
        add: impl Fn(&mut Self, &File) -> Result<bool, Problem>,
    ) -> bool {
        let Place {
            files,
            revision,
            path,
        } = Place::open(argument);
        let mut met = false;
        for file in files {
            let added = file.and_then(|file| add(self, &file));
            met |= added != Ok(false);
            self.problems.extend(added.err());
        }
        self.policies.sources.extend(path);
        self.policies.revision = match (self.policies.revision.take(), revision) {
            (Some(earlier), Some(own)) if earlier != own => Some(format!("{earlier}, {own}")),
            (earlier, own) => earlier.or(own),
        };
        met
    }

    fn once(
        &mut self,
        file: &File,
        add: impl FnOnce(&mut Self, String) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        if self.seen.insert(file.identity()) {
            add(self, file.text()?)
        } else {
            Ok(())
        }
    }

    fn add_data_file(&mut self, file: &File) -> Result<(), Problem> {
        self.once(file, |contents, text| {
            contents.merge(&file.name, &file.folders, &text)
        })
    }

    /// Policy folders also hold examples and fixtures, some broken on purpose. Those are not parsed.
    fn add_gatekeeper(&mut self, file: &File) -> Result<bool, Problem> {
        let text = file.text()?;
        if !gatekeeper::is_mentioned_in(&text) {
            return Ok(false);
        }
        let documents: Vec<_> = Document::all(&file.name, &text)?
            .into_iter()
            .filter(Document::is_policy)
            .collect();
        let met = !documents.is_empty();
        if met && self.seen.insert(file.identity()) {
            self.policies.gatekeeper.extend(documents);
        }
        Ok(met)
    }

    fn add_module(&mut self, file: String, text: String) -> Result<(), Problem> {
        if text.len() > POLICY_BYTES {
            return Err(Problem::in_file(
                file,
                format!(
                    "larger than the limit of {} MiB for one policy",
                    POLICY_BYTES / MIB
                ),
            ));
        }
        if self.with_tests || !file.to_ascii_lowercase().ends_with("_test.rego") {
            self.policies.modules.push(Source {
                file,
                text,
                lines_before: 0,
                namespace: None,
            });
        }
        Ok(())
    }

    fn merge(&mut self, file: &str, folders: &[String], text: &str) -> Result<(), Problem> {
        for document in Settings::all(file, 0, text)? {
            if folders.is_empty() && !document.value.is_object() {
                return Err(document.problem(
                    &Default::default(),
                    "data at the top level must be a mapping",
                ));
            }
            let keys: Vec<&str> = folders.iter().map(String::as_str).collect();
            let new = with_field(&Value::Undefined, &keys, document.value.clone());
            let conflict = |at: String| {
                document.problem(
                    &Default::default(),
                    format!("data{at} is set by another file too"),
                )
            };
            merge_into(self.policies.data.get_or_insert(Value::Undefined), &new)
                .map_err(conflict)?;
        }
        Ok(())
    }
}

/// Adds in place, so that many files cost no more than their sum. Fails with the place where they disagree.
fn merge_into(old: &mut Value, new: &Value) -> Result<(), String> {
    match (&*old, new) {
        (Value::Undefined, _) => *old = new.clone(),
        (Value::Object(_), Value::Object(added)) => {
            let fields = old.as_object_mut().map_err(|_| String::new())?;
            for (key, value) in added.iter() {
                match fields.get_mut(key) {
                    Some(field) => merge_into(field, value)
                        .map_err(|rest| format!(".{}{rest}", key.spelling()))?,
                    None => drop(fields.insert(key.clone(), value.clone())),
                }
            }
        }
        (same, _) if same == new => {}
        _ => return Err(String::new()),
    }
    Ok(())
}
