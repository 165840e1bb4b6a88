//! conftest's `parse_config` and its like, with which a test reads its manifests.
//!
//! A fixture that cannot be read is an error.

use std::fmt::Display;
use std::path::Path;

use super::answer::{Answer, Stop, fatal, texts};
use super::bounds::{bounded_array, measured, room_for_bytes};
use super::json::{YAML_MARKS, room_to_read};
use super::order::sorted;
use crate::model::value::object;
use crate::model::{Fields, Value};
use crate::yaml;

/// A path, or an array of paths, as seen from a policy's file.
pub fn beside(args: &[Value]) -> Answer {
    let folder = Path::new(args[0].str()).parent().unwrap_or(Path::new(""));
    match measured(&args[1])? {
        Value::String(path) => Ok(joined(folder, path)),
        paths => bounded_array(texts(paths)?.iter().map(|path| joined(folder, path))),
    }
}

fn joined(folder: &Path, path: &str) -> Value {
    folder.join(path).to_string_lossy().as_ref().into()
}

pub fn parse_config(args: &[Value]) -> Answer {
    parse(args[0].str(), args[1].str())
}

/// As in conftest, several documents are an array.
fn parse(syntax: &str, text: &str) -> Answer {
    if !matches!(syntax, "yaml" | "yml" | "json") {
        let reason = format!("only YAML and JSON can be read, not {syntax:?}");
        return Err(fatal(reason));
    }
    let text = text.trim_start_matches('\u{feff}');
    room_to_read(text.as_bytes(), YAML_MARKS)?;
    let mut documents = yaml::read_all(text).map_err(|error| {
        let line = yaml::line_at(text, error.offset);
        fatal(format!("line {line}: {}", error.message))
    })?;
    if documents.len() > 1 {
        return Ok(documents.into());
    }
    Ok(documents.pop().unwrap_or(Value::Null))
}

pub fn parse_config_file(args: &[Value]) -> Answer {
    parse_file(Path::new(args[0].str()))
}

fn parse_file(path: &Path) -> Answer {
    let metadata = std::fs::metadata(path).map_err(|error| in_file(path, error))?;
    room_for_bytes(metadata.len().try_into().unwrap_or(usize::MAX))?;
    let text = std::fs::read_to_string(path).map_err(|error| in_file(path, error))?;
    let extension = path.extension().unwrap_or("yaml".as_ref());
    parse(&extension.to_string_lossy().to_lowercase(), &text).map_err(|stop| match stop {
        Stop::Fatal(reason) => in_file(path, reason),
        other => other,
    })
}

fn in_file(path: &Path, reason: impl Display) -> Stop {
    fatal(format!("{}: {reason}", path.display()))
}

pub fn parse_combined(args: &[Value]) -> Answer {
    let mut all = Vec::new();
    for path in sorted(&args[0])? {
        let documents = match parse_file(Path::new(path.str()))? {
            Value::Array(each) => each.to_vec(),
            only => vec![only],
        };
        for document in documents {
            all.push(object([("path", path.clone()), ("contents", document)]));
        }
    }
    Ok(all.into())
}
