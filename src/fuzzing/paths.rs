//! The places in a value, for targets that try each of them.

use crate::model::{FieldPath, Fields, Value};

const MOST: usize = 1000;

/// Never empty: the last is that of the value itself.
pub fn paths_in(value: &Value) -> Vec<FieldPath> {
    paths_below(value, FieldPath::default())
}

fn paths_below(value: &Value, at: FieldPath) -> Vec<FieldPath> {
    let fields = value
        .entries()
        .map(|(key, field)| (field, at.clone().key(key)));
    let items = value.items().iter().enumerate();
    let items = items.map(|(index, item)| (item, at.clone().index(index)));
    let below = fields
        .chain(items)
        .flat_map(|(inner, path)| paths_below(inner, path));
    below.take(MOST).chain([at.clone()]).collect()
}
