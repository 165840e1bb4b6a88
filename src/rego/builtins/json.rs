//! Reads and writes JSON and YAML.

use std::collections::BTreeMap;

use super::answer::{Answer, OrUndefined, Stop, is_defined};
use super::bounds::{measured, room_for_bytes};
use super::order::sorted;
use crate::model::{Fields, Value};
use crate::rego::budget;
use crate::yaml::{self, SyntaxError};

/// About what a small array or object takes, with its place in its parent.
const BYTES_PER_VALUE: usize = 96;
/// A long string is escaped in pieces of this size, with a look at the limit after each.
const PIECE_BYTES: usize = 64 << 10;

/// The readers cannot be interrupted, so the memory for all that a text could hold is asked for
/// first. Each value but the first follows one of these marks.
pub fn room_to_read(text: &[u8], marks: &[u8]) -> Answer<()> {
    room_for_bytes(text.len())?;
    let values = text.iter().filter(|byte| marks.contains(byte)).count();
    budget::spend(text.len())?;
    Ok(budget::reserve(text.len() + values * BYTES_PER_VALUE)?)
}

fn stop(error: SyntaxError) -> Stop {
    if error.past_limit {
        Stop::Fatal(error.message)
    } else {
        Stop::Undefined
    }
}

pub fn read(text: &[u8]) -> Answer {
    room_to_read(text, b"[{,:")?;
    yaml::json::read(text).map_err(stop)
}

pub fn unmarshal(args: &[Value]) -> Answer {
    read(args[0].text().defined()?.as_bytes())
}

pub fn is_valid(args: &[Value]) -> Answer {
    is_defined(unmarshal(args))
}

pub const YAML_MARKS: &[u8] = b"[{,:-?";

pub fn yaml_unmarshal(args: &[Value]) -> Answer {
    let text = args[0].text().defined()?;
    room_to_read(text.as_bytes(), YAML_MARKS)?;
    match yaml::split(text).into_iter().next() {
        Some((range, syntax)) => yaml::read(text, range, syntax).map_err(stop),
        None => Ok(Value::Null),
    }
}

pub fn yaml_is_valid(args: &[Value]) -> Answer {
    is_defined(yaml_unmarshal(args))
}

pub fn yaml_marshal(args: &[Value]) -> Answer {
    // Indentation and escapes can make YAML far longer than its strings. This is as long.
    written(measured(&args[0])?, Some(Indentation::default()))?;
    Ok(yaml::write::sorted_block(&args[0]).into())
}

/// Go escapes what is special in HTML.
pub fn go_escaped(mut json: String) -> String {
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if json.contains(special) {
            json = json.replace(special, &format!("\\u{:04x}", special as u32));
        }
    }
    json
}

pub fn marshal(args: &[Value]) -> Answer {
    Ok(compact(&args[0])?.into())
}

/// The value as Go's `json.Marshal` writes it.
pub fn compact(value: &Value) -> Answer<String> {
    written(measured(value)?, None)
}

pub fn marshal_with_options(args: &[Value]) -> Answer {
    let mut is_pretty = None;
    let mut indentation = None::<Indentation>;
    for (key, value) in args[1].as_object().defined()?.iter() {
        match key.str() {
            "pretty" => is_pretty = Some(*value.as_bool().defined()?),
            "indent" => indentation.get_or_insert_default().step = value.text().defined()?,
            "prefix" => indentation.get_or_insert_default().prefix = value.text().defined()?,
            _ => return Err(Stop::Undefined),
        }
    }
    let is_pretty = is_pretty.unwrap_or(indentation.is_some());
    let indentation = is_pretty.then(|| indentation.unwrap_or_default());
    Ok(written(measured(&args[0])?, indentation)?.into())
}

#[derive(Clone, Copy)]
struct Indentation<'a> {
    prefix: &'a str,
    step: &'a str,
}

impl Default for Indentation<'_> {
    fn default() -> Self {
        Self {
            prefix: "",
            step: "\t",
        }
    }
}

fn written(value: &Value, indentation: Option<Indentation>) -> Answer<String> {
    let out = indentation.map_or("", |own| own.prefix).to_owned();
    let mut writer = Writer { out, indentation };
    writer.value(value, 0)?;
    Ok(writer.out)
}

/// serde's would have no limit on length, and round large integers.
struct Writer<'a> {
    out: String,
    indentation: Option<Indentation<'a>>,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Answer<()> {
        match value {
            Value::Null | Value::Undefined => self.out += "null",
            Value::Bool(flag) => self.out += if *flag { "true" } else { "false" },
            Value::Number(number) => self.out += &number.format_decimal(),
            Value::String(text) => self.string(text)?,
            Value::Array(items) => {
                self.collection(['[', ']'], items.iter().map(|item| (None, item)), depth)?;
            }
            Value::Set(_) => {
                let members = sorted(value)?.into_iter().map(|member| (None, member));
                self.collection(['[', ']'], members, depth)?;
            }
            Value::Object(fields) => {
                let mut by_name = BTreeMap::new();
                for (key, value) in fields.iter_sorted() {
                    by_name.insert(name(key)?, value);
                }
                let fields = by_name.iter().map(|(key, value)| (key.text(), *value));
                self.collection(['{', '}'], fields, depth)?;
            }
        }
        room_for_bytes(self.out.len())
    }

    fn collection<'a>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
        depth: usize,
    ) -> Answer<()> {
        self.out.push(open);
        let mut is_empty = true;
        for (key, value) in members {
            self.out += if is_empty { "" } else { "," };
            is_empty = false;
            self.new_line(depth + 1)?;
            if let Some(key) = key {
                self.string(key)?;
                self.out += if self.indentation.is_some() {
                    ": "
                } else {
                    ":"
                };
            }
            self.value(value, depth + 1)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Answer<()> {
        if let Some(Indentation { prefix, step }) = self.indentation {
            room_for_bytes(self.out.len() + prefix.len() + depth * step.len())?;
            self.out.extend(["\n", prefix, &step.repeat(depth)]);
        }
        Ok(())
    }

    fn string(&mut self, mut text: &str) -> Answer<()> {
        self.out.push('"');
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            let quoted = go_escaped(serde_json::to_string(piece).defined()?);
            self.out += &quoted[1..quoted.len() - 1];
            budget::spend(piece.len())?;
            room_for_bytes(self.out.len())?;
            text = rest;
        }
        self.out.push('"');
        Ok(())
    }
}

/// A key that is no string is named by its JSON.
pub fn name(key: &Value) -> Answer {
    match key {
        Value::String(_) => Ok(key.clone()),
        _ => Ok(compact(key)?.into()),
    }
}
