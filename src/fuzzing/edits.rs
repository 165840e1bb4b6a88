//! The target for `--fix`, which edits YAML in place.

use super::paths::paths_in;
use crate::fix::document::{self, Fate, Request};
use crate::model::value::{array, object};
use crate::model::{Edit, FieldPath, Operation, Value};
use crate::yaml;

/// The first three bytes choose an edit of the rest. It is made exactly, or not at all.
pub fn fix(bytes: &[u8]) {
    let Some((choice, rest)) = bytes.split_first_chunk() else {
        return;
    };
    let Ok(text) = str::from_utf8(rest) else {
        return;
    };
    let [(ref range, syntax)] = yaml::split(text)[..] else {
        return;
    };
    let text = &text[range.clone()];
    let Ok(old) = yaml::read(text, 0..text.len(), syntax) else {
        return;
    };
    let Some(edit) = choose_edit(&old, *choice) else {
        return;
    };
    let request = Request {
        object: &FieldPath::default(),
        edits: std::slice::from_ref(&edit),
    };
    let (new_text, fates) = document::fix(text, syntax, &[request]);
    if fates == [Fate::Made] {
        let new = yaml::read(&new_text, 0..new_text.len(), syntax);
        assert_eq!(new.ok(), edit.apply(&old).ok());
    } else {
        assert_eq!(new_text, text);
    }
}

fn choose_edit(old: &Value, [operation, place, value]: [u8; 3]) -> Option<Edit> {
    let mut places = paths_in(old);
    let path = places.swap_remove(usize::from(place) % places.len());
    let value = choose_value(value);
    let (op, path, value) = match operation % 5 {
        0 => (Operation::Set, path.key("added"), value),
        _ if path.0.is_empty() => return None,
        1 => (Operation::Set, path, value),
        2 => (Operation::Append, path, value),
        3 => (Operation::Remove, path, Value::Undefined),
        _ => (Operation::Rename, path, "renamed".into()),
    };
    Some(Edit { op, path, value })
}

fn choose_value(choice: u8) -> Value {
    let list = array([1i64.into(), Value::new_object()]);
    let nested = object([("key", "a: b".into()), ("list", list)]);
    match choice % 4 {
        0 => "yes".into(),
        1 => "two\nlines".into(),
        2 => array([nested]),
        _ => nested,
    }
}
