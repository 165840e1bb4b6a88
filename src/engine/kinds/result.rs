//! Reads one member of a `deny`, `warn` or `violation` set: a string, or an object with `msg`.

use super::entrypoint::Entrypoint;
use crate::engine::raw::{Failure, RawResult, RawResults};
use crate::model::{Choice, Edit, FieldPath, Fields, Location, Severity, Value};

/// A malformed member is a failure of the entrypoint that gave it, and is added to `raw`.
pub fn read(
    entrypoint: &Entrypoint,
    member: &Value,
    severity: Severity,
    raw: &mut RawResults,
) -> Option<RawResult> {
    match parse(member, severity) {
        Ok(result) => Some(result),
        Err(cause) => {
            let problem = entrypoint.problem(format!("{cause}, in the result"));
            raw.fail(Failure::quoting(problem, member));
            None
        }
    }
}

fn parse(member: &Value, severity: Severity) -> Result<RawResult, String> {
    let message = member.text().or_else(|| member.field("msg").text());
    let message = message.ok_or("there is no `msg` string")?;
    let path = match ours(member, "path") {
        Value::Undefined => FieldPath::default(),
        path => FieldPath::from_value(path).ok_or("`path` must be a list of keys and indexes")?,
    };
    let location = stated_location(member);
    let choices = ours(member, "choices")
        .members()
        .filter(|choice| choice.is_object());
    let others = member.entries().filter(|(key, value)| !is_ours(key, value));
    let key = match member.field("key") {
        Value::Undefined => message.to_owned(),
        key => key.spelling(),
    };
    Ok(RawResult {
        path,
        help: member
            .field("help")
            .text()
            .filter(|help| !help.is_empty())
            .map(str::to_owned),
        // Edits are for the object's own file.
        fix: if location.is_some() {
            Vec::new()
        } else {
            edits(ours(member, "fix"))?
        },
        choices: choices.map(choice).collect::<Result<_, _>>()?,
        location,
        metadata: others
            .map(|(key, value)| (key.to_owned(), value.clone()))
            .collect(),
        ..RawResult::new(severity, message.to_owned(), key)
    })
}

/// A list of edits, or one alone.
fn edits(fix: &Value) -> Result<Vec<Edit>, String> {
    let single = Some(fix).filter(|fix| !fix.field("op").is_absent());
    fix.members().chain(single).map(Edit::from_value).collect()
}

fn choice(written: &Value) -> Result<Choice, String> {
    Ok(Choice {
        title: written.field("title").str().to_owned(),
        fix: edits(written.field("fix"))?,
    })
}

/// conftest's `_loc`, by which a result names its own file and line.
fn stated_location(member: &Value) -> Option<Location> {
    let file = member
        .at(&["_loc", "file"])
        .text()
        .filter(|file| !file.is_empty())?;
    let line = member
        .at(&["_loc", "line"])
        .as_u32()
        .ok()
        .filter(|line| *line > 0);
    Some(Location {
        file: file.to_owned(),
        line: line.map(|line| line as usize),
        column: None,
    })
}

fn ours<'a>(member: &'a Value, key: &str) -> &'a Value {
    let value = Some(member.field(key)).filter(|value| is_ours(key, value));
    value.unwrap_or(&Value::Undefined)
}

/// Other tools' policies may use these keys for details of their own, so the value's form decides.
fn is_ours(key: &str, value: &Value) -> bool {
    match key {
        "msg" | "key" => true,
        "_loc" => !value.field("file").str().is_empty(),
        "help" => value.text().is_some(),
        "path" => value.as_array().is_ok(),
        "fix" => is_list_with(value, "op") || !value.field("op").is_absent(),
        "choices" => is_list_with(value, "title"),
        _ => false,
    }
}

fn is_list_with(list: &Value, field: &str) -> bool {
    list.members()
        .any(|member| !member.field(field).is_absent())
        || list.as_array().is_ok_and(|items| items.is_empty())
}
