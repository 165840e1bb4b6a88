//! Finds the keys that a document gives twice, and hands each to the object that it stands in.

use std::collections::{BTreeMap, HashMap};

use super::document::Document;
use crate::model::{FieldPath, RepeatedKey, Step};
use crate::yaml::layout::{self, Node, Shape};

/// It takes a second parse, so it is only for documents in which the first one saw a key replaced.
pub(super) fn note_repeated_keys(document: &mut Document) {
    let Ok(root) = layout::parse(document.lines.text, document.range.clone()) else {
        return;
    };
    let mut found = Vec::new();
    search(&root, &mut Vec::new(), &mut found);
    let objects = document.objects.iter().enumerate();
    let by_path: BTreeMap<Vec<Step>, usize> = objects
        .map(|(index, object)| (object.path.0.clone(), index))
        .collect();
    for (steps, lost_at) in found {
        let owner =
            (0..steps.len()).find_map(|depth| Some((depth, *by_path.get(&steps[..depth])?)));
        let (depth, index) = owner.unwrap_or_default();
        let key = RepeatedKey {
            path: FieldPath(steps[depth..].to_vec()),
            is_outside: owner.is_none(),
            lost_line: (!document.rendered).then(|| document.line_at(lost_at)),
        };
        if let Some(object) = document.objects.get_mut(index) {
            object.writing.repeated_keys.push(key);
        }
    }
}

/// Adds the path of each repeated key, with the offset of the last entry that is lost. What an
/// alias stands for is searched where its anchor is.
fn search(node: &Node, path: &mut Vec<Step>, found: &mut Vec<(Vec<Step>, usize)>) {
    match &node.shape {
        Shape::Sequence(items) => {
            for (index, item) in items.iter().enumerate() {
                path.push(Step::Index(index));
                search(item, path, found);
                path.pop();
            }
        }
        Shape::Mapping(entries) => {
            let mut times_seen = HashMap::new();
            for entry in entries.iter().rev().filter(|entry| entry.name != "<<") {
                let later = times_seen.entry(&entry.name).or_insert(0_usize);
                path.push(Step::Key(entry.name.clone()));
                match later {
                    0 => search(&entry.value, path, found),
                    1 => found.push((path.clone(), entry.key.range.start)),
                    _ => {}
                }
                path.pop();
                *later += 1;
            }
        }
        Shape::Scalar(_) | Shape::Alias(_) => {}
    }
}
