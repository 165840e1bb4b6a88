//! Where each node of a document stands in its text. Built only for documents with findings or fixes.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub use super::events::Style;
use super::events::{self, Event};
use super::{SyntaxError, scalar};
use crate::model::{Fields, Step};

pub struct Node {
    /// From the first character to the last, without trailing comments.
    pub range: Range<usize>,
    pub flow: bool,
    pub shape: Shape,
}

pub enum Shape {
    Scalar(Style),
    Sequence(Vec<Rc<Node>>),
    Mapping(Vec<Entry>),
    Alias(Rc<Node>),
}

pub struct Entry {
    pub name: String,
    pub key: Rc<Node>,
    pub value: Rc<Node>,
}

struct Open {
    node: Node,
    anchor: usize,
    key: Option<(String, Rc<Node>)>,
}

/// The layout of the document at `range`, with offsets into the whole text.
pub fn parse(text: &str, range: Range<usize>) -> Result<Rc<Node>, SyntaxError> {
    let base = range.start;
    let (mut open, mut anchors, mut root) =
        (Vec::<Open>::new(), HashMap::<usize, Rc<Node>>::new(), None);
    events::parse(&text[range], |event, range| {
        let range = range.start + base..range.end + base;
        let mut name = String::new();
        let (node, anchor) = match event {
            Event::Open {
                mapping,
                flow,
                anchor,
            } => {
                let shape = if mapping {
                    Shape::Mapping(Vec::new())
                } else {
                    Shape::Sequence(Vec::new())
                };
                open.push(Open {
                    node: Node { range, flow, shape },
                    anchor,
                    key: None,
                });
                return Ok(());
            }
            Event::Close => {
                let Some(Open {
                    mut node, anchor, ..
                }) = open.pop()
                else {
                    return Ok(());
                };
                if node.flow && text[range.start..].starts_with([']', '}']) {
                    node.range.end = range.start + 1;
                }
                (node, anchor)
            }
            Event::Scalar {
                text: content,
                style,
                tag,
                anchor,
            } => {
                if let Some(Open {
                    node:
                        Node {
                            shape: Shape::Mapping(_),
                            ..
                        },
                    key: None,
                    ..
                }) = open.last()
                {
                    name = scalar::read(&content, style == Style::Plain, tag.as_deref())
                        .map(|key| key.spelling())
                        .unwrap_or_default();
                }
                let end = range.start + text[range.clone()].trim_end().len();
                (
                    Node {
                        range: range.start..end,
                        flow: false,
                        shape: Shape::Scalar(style),
                    },
                    anchor,
                )
            }
            Event::Alias(anchor) => {
                let target = anchors
                    .get(&anchor)
                    .ok_or_else(|| SyntaxError::new(range.start, "unknown anchor"))?;
                (
                    Node {
                        range,
                        flow: false,
                        shape: Shape::Alias(target.clone()),
                    },
                    0,
                )
            }
        };
        let node = Rc::new(node);
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        let Some(parent) = open.last_mut() else {
            root = Some(node);
            return Ok(());
        };
        if !node.range.is_empty() {
            parent.node.range.end = node.range.end;
        }
        match (&mut parent.node.shape, parent.key.take()) {
            (Shape::Sequence(items), _) => items.push(node),
            (Shape::Mapping(entries), Some((name, key))) => entries.push(Entry {
                name,
                key,
                value: node,
            }),
            _ => parent.key = Some((name, node)),
        }
        Ok(())
    })?;
    root.ok_or_else(|| SyntaxError::new(base, "the document is empty"))
}

impl Node {
    /// The offset of the field at `path`, or of its nearest ancestor that exists.
    pub fn locate(&self, path: &[Step]) -> usize {
        let (mut node, mut offset) = (self, self.range.start);
        for step in path {
            let Some((start, child)) = node.child(step) else {
                break;
            };
            (node, offset) = (child, start);
        }
        offset
    }

    fn child(&self, step: &Step) -> Option<(usize, &Node)> {
        match (&self.shape, step) {
            (Shape::Alias(target), _) => target.child(step),
            (Shape::Sequence(items), Step::Index(index)) => {
                items.get(*index).map(|item| (item.range.start, &**item))
            }
            (Shape::Mapping(entries), Step::Key(key)) => {
                entries
                    .iter()
                    .rev()
                    .find_map(|entry| match &entry.value.shape {
                        _ if entry.name == *key => Some((entry.key.range.start, &*entry.value)),
                        Shape::Sequence(merged) if entry.name == "<<" => {
                            merged.iter().find_map(|source| source.child(step))
                        }
                        _ if entry.name == "<<" => entry.value.child(step),
                        _ => None,
                    })
            }
            _ => None,
        }
    }
}
