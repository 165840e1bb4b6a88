//! Reads JSON straight into values, to our own nesting limit.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::SyntaxError;
use super::parsed::Parsed;
use super::shared_strings::share;
use crate::model::Value;
use crate::model::limits::NESTING;
use crate::model::value::{Object, number};

/// A list or an AdmissionReview wraps its objects in two more levels.
const ENVELOPE: usize = 2;

pub fn read(bytes: &[u8]) -> Result<Value, SyntaxError> {
    parse(bytes).map(|parsed| parsed.value)
}

pub(super) fn parse(bytes: &[u8]) -> Result<Parsed, SyntaxError> {
    read_to(bytes, NESTING)
}

/// Reads what the API server sends, so that the objects inside have the same limit as in a file.
pub fn read_envelope(bytes: &[u8]) -> Result<Value, SyntaxError> {
    read_to(bytes, NESTING + ENVELOPE).map(|parsed| parsed.value)
}

fn read_to(bytes: &[u8], levels: usize) -> Result<Parsed, SyntaxError> {
    let text = str::from_utf8(bytes)
        .map_err(|error| SyntaxError::new(error.valid_up_to(), "invalid unicode code point"))?;
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let has_replaced_keys = Cell::new(false);
    let levels = Levels {
        left: levels,
        has_replaced_keys: &has_replaced_keys,
    };
    let read = levels
        .deserialize(&mut reader)
        .and_then(|value| reader.end().map(|()| value));
    Ok(Parsed {
        value: read.map_err(|error| syntax_error(bytes, &error))?,
        has_replaced_keys: has_replaced_keys.get(),
    })
}

fn syntax_error(bytes: &[u8], error: &serde_json::Error) -> SyntaxError {
    let line_start: usize = bytes
        .split_inclusive(|byte| *byte == b'\n')
        .take(error.line().saturating_sub(1))
        .map(<[u8]>::len)
        .sum();
    let offset = line_start + error.column().saturating_sub(1);
    // The only error about data is the one that `Levels` raises.
    if error.is_data() {
        return SyntaxError::too_deep(offset);
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or(&message);
    SyntaxError::new(offset, cause)
}

/// Reads a value that may nest this many more levels.
#[derive(Clone, Copy)]
struct Levels<'a> {
    left: usize,
    has_replaced_keys: &'a Cell<bool>,
}

impl Levels<'_> {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        self.left
            .checked_sub(1)
            .map(|left| Self { left, ..self })
            .ok_or_else(|| E::custom("too deep"))
    }
}

impl<'de> DeserializeSeed<'de> for Levels<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Levels<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(whole.into())
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(number(float))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(share(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut fields = Object::new();
        while let Some((key, value)) = access.next_entry_seed(inner, inner)? {
            if fields.insert(key, value).is_some() {
                self.has_replaced_keys.set(true);
            }
        }
        Ok(fields.into_value())
    }
}
