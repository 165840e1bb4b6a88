//! One YAML document as events with byte ranges, from which values and layouts are built. No
//! collection is opened past the nesting limit.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event as Parsed, ScalarStyle, StructureStyle};

use super::dialect::{self, DASH_STAND_IN};
use super::{SyntaxError, scalar};
use crate::model::Value;
use crate::model::limits::NESTING;

/// The anchor id of a node that has no anchor.
pub const NO_ANCHOR: usize = 0;
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    Single,
    Double,
    Block,
}

pub enum Event<'a> {
    Scalar(Scalar<'a>),
    /// With the id of the anchor that it refers to.
    Alias(usize),
    Open(Collection),
    Close,
}

pub struct Scalar<'a> {
    pub text: Cow<'a, str>,
    pub style: Style,
    /// The name after `!!`, or empty for any other tag.
    pub tag: Option<String>,
    pub anchor: usize,
}

impl Scalar<'_> {
    pub fn is_plain(&self) -> bool {
        self.style == Style::Plain
    }

    pub fn value(&self) -> Result<Value, String> {
        scalar::read(&self.text, self.is_plain(), self.tag.as_deref())
    }
}

/// The start of a mapping or a sequence.
pub struct Collection {
    pub is_mapping: bool,
    pub is_flow: bool,
    pub anchor: usize,
}

/// Calls `visit` for each event of a single document.
pub fn parse(
    text: &str,
    mut visit: impl FnMut(Event, Range<usize>) -> Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let mut has_started = false;
    let mut depth = 0;
    dialect::parse(text, |parsed, range| {
        if matches!(parsed, Parsed::DocumentStart { .. }) {
            if has_started {
                let message = "kubectl silently drops what follows `...`; put `---` before it";
                return Err(SyntaxError::new(range.start, message));
            }
            has_started = true;
        }
        let Some(event) = convert(parsed, text, &range) else {
            return Ok(());
        };
        match event {
            Event::Open(_) if depth == NESTING => return Err(SyntaxError::too_deep(range.start)),
            Event::Open(_) => depth += 1,
            Event::Close => depth -= 1,
            _ => {}
        }
        visit(event, range)
    })
}

/// `None` for the events that are not part of a node, such as the start of the stream.
fn convert<'a>(parsed: Parsed<'a>, text: &str, range: &Range<usize>) -> Option<Event<'a>> {
    let event = match parsed {
        Parsed::Scalar {
            value,
            style,
            anchor_id,
            tag,
            ..
        } => {
            let is_dash = value == DASH_STAND_IN && &text[range.clone()] == "-";
            let tag = tag.map(|tag| {
                let name = tag.suffix_in_namespace(STANDARD_TAGS);
                name.unwrap_or_default().into_owned()
            });
            Event::Scalar(Scalar {
                text: if is_dash { "-".into() } else { value },
                style: style_of(style),
                tag,
                anchor: anchor_id,
            })
        }
        Parsed::Alias { anchor_id, .. } => Event::Alias(anchor_id),
        Parsed::SequenceStart {
            style, anchor_id, ..
        } => Event::Open(Collection {
            is_mapping: false,
            is_flow: style == StructureStyle::Flow,
            anchor: anchor_id,
        }),
        Parsed::MappingStart {
            style, anchor_id, ..
        } => Event::Open(Collection {
            is_mapping: true,
            is_flow: style == StructureStyle::Flow,
            anchor: anchor_id,
        }),
        Parsed::SequenceEnd { .. } | Parsed::MappingEnd { .. } => Event::Close,
        _ => return None,
    };
    Some(event)
}

fn style_of(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::Plain { .. } => Style::Plain,
        ScalarStyle::SingleQuoted { .. } => Style::Single,
        ScalarStyle::DoubleQuoted { .. } => Style::Double,
        _ => Style::Block,
    }
}
