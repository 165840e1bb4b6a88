//! How a document is indented, so that new lines look like the old ones.

use super::source_text::{SourceText, descendants};
use crate::model::{Fields, Value};
use crate::yaml::layout::{Entry, Node, Shape};

/// Only keys this near the start are sampled. In a file of one line, finding a key's column costs
/// as much as the text before it.
const SAMPLED_BYTES: usize = 16 << 10;

/// The spaces by which a value is indented beyond its key.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub mapping: usize,
    /// Counted up to the dashes.
    pub list: usize,
}

impl Indentation {
    /// Follows the first nested mapping and the first nested list, or else kubectl's layout.
    pub fn of(source: &SourceText, root: &Node) -> Self {
        let mut mapping = None;
        let mut list = None;
        for entry in sampled_entries(root) {
            match entry.value.shape {
                Shape::Mapping(_) if mapping.is_none() && entry.value.flow == root.flow => {
                    mapping = inset(source, entry).filter(|spaces| (1..=8).contains(spaces));
                }
                Shape::Sequence(_) if list.is_none() && !entry.value.flow => {
                    list = inset(source, entry);
                }
                _ => {}
            }
        }
        Self {
            mapping: mapping.unwrap_or(2),
            list: list.unwrap_or(0),
        }
    }

    /// The indentation of a mapping or a list that is written under a key.
    pub fn under_key(self, value: &Value) -> usize {
        if value.is_object() {
            self.mapping
        } else {
            self.list
        }
    }
}

fn sampled_entries(root: &Node) -> impl Iterator<Item = &Entry> {
    descendants(root)
        .flat_map(|node| match &node.shape {
            Shape::Mapping(entries) => &entries[..],
            _ => &[],
        })
        .filter(|entry| entry.key.range.start < SAMPLED_BYTES)
}

/// How far to the right of its key an entry's value starts.
fn inset(source: &SourceText, entry: &Entry) -> Option<usize> {
    let first_part = source.parts(&entry.value).first()?.start;
    let key_column = source.column(entry.key.range.start);
    source.column(first_part).checked_sub(key_column)
}
