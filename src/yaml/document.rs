//! Builds a value from the events of one YAML document.

use std::collections::HashMap;

use super::events::{self, Event, Style};
use super::{SyntaxError, scalar};
use crate::model::limits::{ALIAS_BYTES, ALIAS_VALUES, MIB, NESTING};
use crate::model::value::Object;
use crate::model::{Fields, Value};

/// What a value would cost if its aliases were written out.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
    depth: usize,
}

enum Key {
    Name(Value),
    Merge,
}

enum Content {
    Sequence(Vec<Value>),
    Mapping(Object, Option<Key>),
}

struct Open {
    content: Content,
    anchor: usize,
    weight: Weight,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, (Value, Weight)>,
    aliased: Weight,
    root: Option<Value>,
}

pub fn read(text: &str) -> Result<Value, SyntaxError> {
    if let Some(offset) = text
        .bytes()
        .position(|byte| (byte < b' ' && !b"\t\r\n".contains(&byte)) || byte == 0x7f)
    {
        return Err(SyntaxError::new(
            offset,
            format!(
                "the control character {:#04x} is not allowed",
                text.as_bytes()[offset]
            ),
        ));
    }
    let mut builder = Builder::default();
    events::parse(text, |event, range| builder.take(event, range.start))?;
    Ok(builder.root.unwrap_or(Value::Null))
}

impl Builder {
    fn take(&mut self, event: Event, offset: usize) -> Result<(), SyntaxError> {
        let (value, weight, anchor) = match event {
            Event::Open {
                mapping, anchor, ..
            } => {
                let content = if mapping {
                    Content::Mapping(Object::new(), None)
                } else {
                    Content::Sequence(Vec::new())
                };
                self.open.push(Open {
                    content,
                    anchor,
                    weight: Weight {
                        values: 1,
                        bytes: 0,
                        depth: 1,
                    },
                });
                return Ok(());
            }
            Event::Close => {
                let Some(Open {
                    content,
                    anchor,
                    weight,
                }) = self.open.pop()
                else {
                    return Ok(());
                };
                match content {
                    Content::Sequence(mut items) => {
                        items.shrink_to_fit();
                        (items.into(), weight, anchor)
                    }
                    Content::Mapping(fields, _) => (fields.into_value(), weight, anchor),
                }
            }
            Event::Scalar {
                text,
                style,
                tag,
                anchor,
            } => {
                if let Some(Open {
                    content: Content::Mapping(_, key @ None),
                    ..
                }) = self.open.last_mut()
                    && style == Style::Plain
                    && text == "<<"
                {
                    *key = Some(Key::Merge);
                    return Ok(());
                }
                // YAML would join a comment in JSON to the key below it, and so hide that field. kubectl refuses it.
                let is_key = matches!(
                    self.open.last(),
                    Some(Open {
                        content: Content::Mapping(_, None),
                        ..
                    })
                );
                if is_key && style == Style::Plain && text.starts_with("//") && text.ends_with('"')
                {
                    return Err(SyntaxError::new(offset, events::NO_SLASH_COMMENTS));
                }
                let value = scalar::read(&text, style == Style::Plain, tag.as_deref());
                (
                    value.map_err(|message| SyntaxError::new(offset, message))?,
                    Weight {
                        values: 1,
                        bytes: text.len(),
                        depth: 0,
                    },
                    anchor,
                )
            }
            Event::Alias(anchor) => {
                let (value, weight) = self.expand(anchor, offset)?;
                (value, weight, 0)
            }
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), weight));
        }
        self.place(value, weight)
            .map_err(|message| SyntaxError::new(offset, message))
    }

    fn expand(&mut self, anchor: usize, offset: usize) -> Result<(Value, Weight), SyntaxError> {
        let (value, weight) =
            self.anchors.get(&anchor).cloned().ok_or_else(|| {
                SyntaxError::new(offset, "an alias cannot be inside its own anchor")
            })?;
        self.aliased.values += weight.values;
        self.aliased.bytes += weight.bytes;
        if self.aliased.values > ALIAS_VALUES || self.aliased.bytes > ALIAS_BYTES {
            let message = format!(
                "aliases expand past the limit of {ALIAS_VALUES} values or {} MiB",
                ALIAS_BYTES / MIB
            );
            return Err(SyntaxError::limit(offset, message));
        }
        if self.open.len() + weight.depth > NESTING {
            return Err(SyntaxError::too_deep(offset));
        }
        Ok((value, weight))
    }

    fn place(&mut self, value: Value, weight: Weight) -> Result<(), &'static str> {
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(value);
            return Ok(());
        };
        parent.weight.values += weight.values;
        parent.weight.bytes += weight.bytes;
        parent.weight.depth = parent.weight.depth.max(weight.depth + 1);
        match &mut parent.content {
            Content::Sequence(items) => items.push(value),
            Content::Mapping(fields, key) => match key.take() {
                None => *key = Some(Key::Name(scalar::key(value)?)),
                Some(Key::Name(name)) => drop(fields.insert(name, value)),
                // As in kubectl, a merge overwrites the keys before it, and the first of a list wins.
                Some(Key::Merge) => {
                    let sources = if value.as_array().is_ok() {
                        value.items()
                    } else {
                        std::slice::from_ref(&value)
                    };
                    for source in sources.iter().rev() {
                        let source = source
                            .as_object()
                            .map_err(|_| "`<<` takes a mapping or a list of mappings")?;
                        fields.extend(
                            source
                                .iter()
                                .map(|(key, value)| (key.clone(), value.clone())),
                        );
                    }
                }
            },
        }
        Ok(())
    }
}
