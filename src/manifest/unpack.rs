//! Finds the objects in a document: itself, the items of a list, or the objects of an OpenShift
//! Template. A broken item is reported, and does not hide the others.

use super::parameters::Parameters;
use super::shape;
use crate::model::limits::{ALIAS_BYTES, MIB};
use crate::model::value::with_field;
use crate::model::{FieldPath, Fields, Value};

/// Each object and each fault comes with its path in the document.
#[derive(Default)]
pub(super) struct Unpacked {
    pub objects: Vec<(FieldPath, Value)>,
    pub faults: Vec<(FieldPath, String)>,
}

pub(super) fn unpack(document: Value) -> Unpacked {
    let mut unpacked = Unpacked::default();
    unpacked.add(FieldPath::default(), document);
    unpacked
}

impl Unpacked {
    fn add(&mut self, path: FieldPath, value: Value) {
        if let Err((key, message)) = shape::check(&value) {
            self.faults.push((path.key(key), message));
        } else if is_list(&value) {
            self.add_items(&path, &value);
        } else if is_template(&value) {
            self.add_template_objects(&path, &value);
        } else {
            self.objects.push((path, value));
        }
    }

    fn add_items(&mut self, path: &FieldPath, list: &Value) {
        for (index, item) in self.array_at(path, list, "items").iter().enumerate() {
            let item_path = path.clone().key("items").index(index);
            self.add(item_path, with_type_of_list(item, list));
        }
    }

    fn add_template_objects(&mut self, path: &FieldPath, template: &Value) {
        let mut parameters = Parameters::of(template);
        for (index, item) in self.array_at(path, template, "objects").iter().enumerate() {
            let item_path = path.clone().key("objects").index(index);
            let Some(item) = parameters.fill(item) else {
                let limit = ALIAS_BYTES / MIB;
                let message = format!("parameters expand past the limit of {limit} MiB");
                self.faults.push((item_path, message));
                return;
            };
            if item.field("kind").str() == "Template" {
                // `oc process` does not process a Template inside a Template.
                self.objects.push((item_path, item));
            } else {
                self.add(item_path, item);
            }
        }
    }

    /// The items under `key`. Records a fault if something other than a list is there.
    fn array_at<'a>(&mut self, path: &FieldPath, parent: &'a Value, key: &str) -> &'a [Value] {
        let array = parent.field(key);
        if !array.is_absent() && !matches!(array, Value::Array(_)) {
            let message = format!("`{key}` must be a list");
            self.faults.push((path.clone().key(key), message));
        }
        array.items()
    }
}

fn is_list(value: &Value) -> bool {
    let kind = value.field("kind").str();
    let items = value.field("items");
    let is_typed_list = kind.ends_with("List") && matches!(items, Value::Array(_) | Value::Null);
    // kubectl applies the items of anything that has them, whatever its kind.
    let holds_objects = items
        .items()
        .iter()
        .any(|item| item.field("apiVersion").text().is_some());
    kind == "List" || is_typed_list || holds_objects
}

fn is_template(value: &Value) -> bool {
    value.field("kind").str() == "Template"
        && matches!(
            value.field("apiVersion").str(),
            "v1" | "template.openshift.io/v1"
        )
}

/// The API server leaves `kind` and `apiVersion` out of the items of a list such as a PodList.
fn with_type_of_list(item: &Value, list: &Value) -> Value {
    let mut item = item.clone();
    let kind = list
        .field("kind")
        .str()
        .strip_suffix("List")
        .unwrap_or_default();
    if kind.is_empty() || !item.is_object() {
        return item;
    }
    let api_version = list.field("apiVersion").str();
    for (key, implied) in [("kind", kind), ("apiVersion", api_version)] {
        if item.field(key).is_absent() {
            item = with_field(&item, &[key], implied.into());
        }
    }
    item
}
