//! Edits to a JSON tree. Each does nothing where the tree is not of the shape that it expects.

use serde_json::Value as Json;

/// Sets each field of `defaults` that `target` lacks, at any depth.
pub fn fill(target: &mut Json, defaults: Json) {
    let (Json::Object(fields), Json::Object(defaults)) = (target, defaults) else {
        return;
    };
    for (key, default) in defaults {
        match fields.get_mut(&key) {
            Some(own) => fill(own, default),
            None if default.is_null() => {}
            None => drop(fields.insert(key, default)),
        }
    }
}

/// Fills everything that [`at`] finds.
pub fn fill_at(root: &mut Json, path: &str, defaults: Json) {
    for target in at(root, path) {
        fill(target, defaults.clone());
    }
}

/// The values at a path of keys such as `containers.ports`. A list stands for its items.
pub fn at<'a>(root: &'a mut Json, path: &str) -> Vec<&'a mut Json> {
    let mut found = vec![root];
    for key in path.split('.') {
        let mut children = Vec::new();
        for child in found.into_iter().filter_map(|parent| parent.get_mut(key)) {
            match child {
                Json::Array(items) => children.extend(items),
                single => children.push(single),
            }
        }
        found = children;
    }
    found
}

/// Replaces a field. Null removes it.
pub fn set(target: &mut Json, key: &str, value: impl Into<Json>) {
    let Json::Object(fields) = target else {
        return;
    };
    match value.into() {
        Json::Null => fields.remove(key),
        value => fields.insert(key.to_owned(), value),
    };
}

pub fn remove(target: &mut Json, key: &str) {
    set(target, key, Json::Null);
}

/// Adds to the list at `key`, and makes the list if need be.
pub fn push(target: &mut Json, key: &str, item: Json) {
    match target.get_mut(key) {
        Some(Json::Array(items)) => items.push(item),
        Some(_) => {}
        None => set(target, key, vec![item]),
    }
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}
