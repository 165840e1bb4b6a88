//! Finds, in the base that an overlay's object came from, the line of a field that the overlay left as it was.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::locate::{Lines, Position};
use super::{Manifest, text};
use crate::model::{FieldPath, Fields, Step, Value};
use crate::yaml::{self, layout};

/// Each is read once, and only if it has a finding.
#[derive(Debug, Default)]
pub(super) struct Bases(Mutex<HashMap<Arc<Path>, Arc<Documents>>>);

type Documents = OnceLock<Vec<Written>>;

/// One document of a base.
#[derive(Debug)]
struct Written {
    value: Value,
    text: String,
    lines_before: usize,
}

impl Bases {
    /// The position and the text of the line, or nothing if the base says something else there.
    pub fn locate(
        &self,
        object: &Manifest,
        path: &FieldPath,
    ) -> Option<(Position, Option<String>)> {
        let base = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(object.file.clone())
            .or_default()
            .clone();
        let written = original(base.get_or_init(|| documents(&object.file)), &object.value)?;
        // A patch may have moved the items of a list, so the whole item must be the same.
        let item = path
            .0
            .iter()
            .position(|step| matches!(step, Step::Index(_)));
        let compared = FieldPath(path.0[..item.map_or(path.0.len(), |item| item + 1)].to_vec());
        if !path.0.is_empty() && written.value.follow(&compared) != object.value.follow(&compared) {
            return None;
        }
        let offset = layout::parse(&written.text, 0..written.text.len())
            .ok()?
            .locate(&path.0);
        let lines = Lines::new(&written.text);
        let (line, column) = lines.position(offset);
        Some((
            (written.lines_before + line, column),
            lines.excerpt(offset).map(str::to_owned),
        ))
    }
}

fn documents(file: &Path) -> Vec<Written> {
    let text = text::from_file(file)
        .map(|decoded| decoded.text)
        .unwrap_or_default();
    let lines = Lines::new(&text);
    let written = yaml::split(&text)
        .into_iter()
        .filter_map(|(range, syntax)| {
            let (line, column) = lines.position(range.start);
            let value = yaml::read(&text, range.clone(), syntax)
                .ok()
                .filter(|_| column == 1)?;
            Some(Written {
                value,
                text: text[range].to_owned(),
                lines_before: line - 1,
            })
        });
    written.collect()
}

/// An overlay may add to both ends of a name. Where that leaves a doubt, there is no answer.
fn original<'a>(documents: &'a [Written], rendered: &Value) -> Option<&'a Written> {
    fn name(object: &Value) -> &str {
        object.at(&["metadata", "name"]).str()
    }
    let fits = |it: &&Written| {
        it.value.field("kind") == rendered.field("kind") && name(rendered).contains(name(&it.value))
    };
    let longest = documents
        .iter()
        .filter(fits)
        .map(|it| name(&it.value).len())
        .max()?;
    let mut best = documents
        .iter()
        .filter(fits)
        .filter(|it| name(&it.value).len() == longest);
    best.next().filter(|_| best.next().is_none())
}
