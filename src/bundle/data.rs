//! Merges data files into one document. Two files may not give one key different values.

use super::file::File;
use crate::model::value::with_field;
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::yaml::Settings;

/// Adds each document of `file` under the keys that its folders spell.
pub fn merge_file(all: &mut Value, file: &File) -> Result<(), Problem> {
    let keys: Vec<&str> = file.folders.iter().map(String::as_str).collect();
    let whole = FieldPath::default();
    for document in Settings::all(&file.name, 0, &file.text()?)? {
        if keys.is_empty() && !document.value.is_object() {
            return Err(document.problem(&whole, "data at the top level must be a mapping"));
        }
        let new = with_field(&Value::Undefined, &keys, document.value.clone());
        if let Err(place) = merge(all, &new) {
            let cause = format!("data{place} is set by another file too");
            return Err(document.problem(&whole, cause));
        }
    }
    Ok(())
}

/// Adds in place, so that many files cost no more than their sum. Fails with the place where the
/// two disagree.
fn merge(old: &mut Value, new: &Value) -> Result<(), String> {
    match (&*old, new) {
        (Value::Undefined, _) => *old = new.clone(),
        (Value::Object(_), Value::Object(added)) => {
            let fields = old.as_object_mut().map_err(|_| String::new())?;
            for (key, value) in added.iter() {
                if let Some(field) = fields.get_mut(key) {
                    merge(field, value).map_err(|rest| format!(".{}{rest}", key.spelling()))?;
                } else {
                    fields.insert(key.clone(), value.clone());
                }
            }
        }
        (same, _) if same == new => {}
        _ => return Err(String::new()),
    }
    Ok(())
}
