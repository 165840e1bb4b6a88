//! Locates a field of an object that Kustomize built, in the base file that the object came from.
//!
//! A line is given only if the overlay left that field as it was, so it never shows a value other
//! than the one that was judged.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::locate::{Lines, Place};
use super::{secrets, text};
use crate::model::{FieldPath, Fields, Step, Value};
use crate::yaml::{self, layout};

/// The documents of each base file. A file is read once, and only if it has a finding.
#[derive(Debug, Default)]
pub(super) struct Bases(Mutex<HashMap<Arc<Path>, Arc<Documents>>>);

type Documents = OnceLock<Vec<BaseDocument>>;

#[derive(Debug)]
struct BaseDocument {
    value: Value,
    text: String,
    lines_before: usize,
}

impl Bases {
    /// Where `file` has the field at `path` of `built`, unless it has another value there.
    pub fn locate(&self, file: &Arc<Path>, built: &Value, path: &FieldPath) -> Option<Place> {
        let slot = self.slot(file);
        let base = base_of(slot.get_or_init(|| read_documents(file)), built)?;
        let compared = up_to_first_item(path);
        if !path.0.is_empty() && base.value.follow(&compared) != built.follow(&compared) {
            return None;
        }
        let root = layout::parse(&base.text, 0..base.text.len()).ok()?;
        let mut place = Lines::new(&base.text).place(root.locate(&path.0));
        place.line += base.lines_before;
        if secrets::is_in_document(&base.text, &base.value) {
            place.excerpt = None;
        }
        Some(place)
    }

    /// The lock is not held while a file is read, so different files are read in parallel.
    fn slot(&self, file: &Arc<Path>) -> Arc<Documents> {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.entry(file.clone()).or_default().clone()
    }
}

/// A patch may have moved the items of a list, so the whole item has to be compared.
fn up_to_first_item(path: &FieldPath) -> FieldPath {
    let first_index = path
        .0
        .iter()
        .position(|step| matches!(step, Step::Index(_)));
    let length = first_index.map_or(path.0.len(), |position| position + 1);
    FieldPath(path.0[..length].to_vec())
}

fn read_documents(file: &Path) -> Vec<BaseDocument> {
    let text = text::from_file(file)
        .map(|decoded| decoded.text)
        .unwrap_or_default();
    let lines = Lines::new(&text);
    let mut documents = Vec::new();
    for (range, syntax) in yaml::split(&text) {
        let (line, column) = lines.position(range.start);
        // In a document that starts in the middle of a line, the columns would be wrong.
        if column == 1
            && let Ok(value) = yaml::read(&text, range.clone(), syntax)
        {
            documents.push(BaseDocument {
                value,
                text: text[range].to_owned(),
                lines_before: line - 1,
            });
        }
    }
    documents
}

/// An overlay may add a prefix and a suffix to a name, so the base is the document of the same
/// kind with the longest name that is part of the built one. A tie gives no answer.
fn base_of<'a>(documents: &'a [BaseDocument], built: &Value) -> Option<&'a BaseDocument> {
    let mut candidates: Vec<&BaseDocument> = documents
        .iter()
        .filter(|base| base.value.field("kind") == built.field("kind"))
        .filter(|base| name(built).contains(name(&base.value)))
        .collect();
    let longest = candidates
        .iter()
        .map(|base| name(&base.value).len())
        .max()?;
    candidates.retain(|base| name(&base.value).len() == longest);
    match candidates[..] {
        [only] => Some(only),
        _ => None,
    }
}

fn name(object: &Value) -> &str {
    object.at(&["metadata", "name"]).str()
}
