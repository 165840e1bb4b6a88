//! Compares a document with what it should become, and says which of its nodes must change.

use std::rc::Rc;

use crate::model::{Fields, Value};
use crate::yaml::layout::{Entry, Node, Shape};

pub enum Change<'a> {
    /// `entry` is absent for an item of a list.
    Replace {
        parent: &'a Node,
        entry: Option<&'a Entry>,
        node: &'a Node,
        new: &'a Value,
    },
    Rename {
        key: &'a Node,
        new: &'a str,
    },
    /// Entries of a mapping or items of a list, by position. At least one stays.
    Remove {
        parent: &'a Node,
        positions: Vec<usize>,
        old: &'a Value,
    },
    /// At the end. An item of a list has no key.
    Add {
        parent: &'a Node,
        key: Option<&'a str>,
        new: &'a Value,
    },
}

/// What stands behind an alias or a merge key gets no change here; reading the result back shows whether it needed one.
pub fn between<'a>(root: &'a Node, old: &'a Value, new: &'a Value) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    within(root, old, new, &mut changes);
    changes
}

/// False if the node cannot be kept, and must be replaced as a whole.
fn within<'a>(
    node: &'a Node,
    old: &'a Value,
    new: &'a Value,
    changes: &mut Vec<Change<'a>>,
) -> bool {
    match (&node.shape, new) {
        _ if old == new => true,
        (Shape::Alias(_), _) => true,
        (Shape::Mapping(entries), Value::Object(_)) => mapping(node, entries, old, new, changes),
        (Shape::Sequence(items), Value::Array(_)) => sequence(node, items, old, new, changes),
        _ => false,
    }
}

fn mapping<'a>(
    parent: &'a Node,
    entries: &'a [Entry],
    old: &'a Value,
    new: &'a Value,
    changes: &mut Vec<Change<'a>>,
) -> bool {
    let lacks = |value: &Value, key: &str| matches!(value.field(key), Value::Undefined);
    let mut added: Vec<(&str, &Value)> = new.entries().filter(|(key, _)| lacks(old, key)).collect();
    let mut removed = Vec::new();
    for (position, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.name != "<<")
    {
        let (was, becomes) = (old.field(&entry.name), new.field(&entry.name));
        if !lacks(new, &entry.name) {
            // Of repeated keys, only the last counts.
            let counts = || {
                entries[position + 1..]
                    .iter()
                    .all(|later| later.name != entry.name)
            };
            if was != becomes && counts() && !within(&entry.value, was, becomes, changes) {
                changes.push(Change::Replace {
                    parent,
                    entry: Some(entry),
                    node: &entry.value,
                    new: becomes,
                });
            }
        } else if let Some(twin) = added.iter().position(|(_, value)| *value == was) {
            changes.push(Change::Rename {
                key: &entry.key,
                new: added.remove(twin).0,
            });
        } else {
            removed.push(position);
        }
    }
    if removed.len() == entries.len() {
        return false;
    }
    changes.extend((!removed.is_empty()).then_some(Change::Remove {
        parent,
        positions: removed,
        old,
    }));
    changes.extend(added.into_iter().map(|(key, new)| Change::Add {
        parent,
        key: Some(key),
        new,
    }));
    true
}

fn sequence<'a>(
    parent: &'a Node,
    items: &'a [Rc<Node>],
    old: &'a Value,
    new: &'a Value,
    changes: &mut Vec<Change<'a>>,
) -> bool {
    let mut wanted = new.items();
    if items.is_empty() || wanted.is_empty() {
        return false;
    }
    let mut removed = Vec::new();
    for (position, (node, was)) in items.iter().zip(old.items()).enumerate() {
        let has_spare = items.len() - position > wanted.len();
        match wanted.split_first() {
            Some((becomes, rest)) if was == becomes || !has_spare => {
                if !within(node, was, becomes, changes) {
                    changes.push(Change::Replace {
                        parent,
                        entry: None,
                        node,
                        new: becomes,
                    });
                }
                wanted = rest;
            }
            _ => removed.push(position),
        }
    }
    changes.extend((!removed.is_empty()).then_some(Change::Remove {
        parent,
        positions: removed,
        old,
    }));
    changes.extend(wanted.iter().map(|new| Change::Add {
        parent,
        key: None,
        new,
    }));
    true
}
