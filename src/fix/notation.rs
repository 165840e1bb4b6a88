//! Writes new values in a document's own notation: YAML or JSON, with its indentation and quotes.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::indentation::Indentation;
use crate::model::value::{Json, to_json};
use crate::model::{Fields, Value};
use crate::yaml::layout::{Node, Shape, Style};
use crate::yaml::{Syntax, write};

/// How one document writes its values.
#[derive(Clone, Copy)]
pub struct Notation {
    pub syntax: Syntax,
    pub indentation: Indentation,
}

impl Notation {
    /// A value in YAML's block style.
    pub fn block(self, value: &Value) -> String {
        write::block_with(value, self.indentation.mapping, self.indentation.list)
    }

    /// A value on one line.
    pub fn inline(self, value: &Value) -> String {
        if self.syntax == Syntax::Json {
            to_json(value).to_string()
        } else {
            write::flow(value)
        }
    }

    /// A value for a flow collection that has a line for each member. Only JSON is spread out.
    pub fn spread_out(self, value: &Value) -> String {
        if self.syntax != Syntax::Json {
            return self.inline(value);
        }
        let indent = vec![b' '; self.indentation.mapping];
        let formatter = PrettyFormatter::with_indent(&indent);
        let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
        match Json(value).serialize(&mut serializer) {
            Ok(()) => String::from_utf8_lossy(&serializer.into_inner()).into_owned(),
            Err(_) => self.inline(value),
        }
    }

    /// A value on one line. A string keeps the quotes of the one that it replaces.
    pub fn in_place_of(self, old: &Node, new: &Value) -> String {
        match (&old.shape, new.text()) {
            (Shape::Scalar(Style::Double), Some(text)) => write::quoted(text),
            (Shape::Scalar(Style::Single), Some(text)) if needs_no_escapes(text) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => self.inline(new),
        }
    }
}

fn needs_no_escapes(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_graphic() || c == ' ')
}
