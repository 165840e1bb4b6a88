//! Finds the objects in a document: itself, the items of a list, or the objects of an OpenShift Template.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::kinds::{self, Kind};
use crate::model::limits::{ALIAS_BYTES, MIB};
use crate::model::text::shorten;
use crate::model::value::{array, object, with_field};
use crate::model::{FieldPath, Fields, Value};
use crate::yaml;

#[derive(Default)]
pub(super) struct Unpacked {
    /// Each with its place in the document.
    pub objects: Vec<(FieldPath, Value)>,
    pub faults: Vec<(FieldPath, String)>,
}

/// Whether a document was meant as a manifest, even if it is a broken one. Chart.yaml has an `apiVersion` too,
/// and some CI systems a `kind`.
pub(super) fn is_meant_as_manifest(document: &Value) -> bool {
    let has = |key| document.field(key).text().is_some();
    let has_body =
        || document.field("metadata").is_object() || !document.field("items").items().is_empty();
    match (has("apiVersion"), has("kind")) {
        (true, true) => true,
        (false, false) => document.items().iter().any(is_meant_as_manifest),
        // Cloud APIs answer with kinds such as `compute#diskList`.
        (false, true) if document.field("kind").str().contains(['#', '/', '.', ':']) => false,
        _ => has_body(),
    }
}

pub(super) fn unpack(document: Value) -> Unpacked {
    let mut unpacked = Unpacked::default();
    unpacked.take(FieldPath::default(), document);
    unpacked
}

impl Unpacked {
    fn take(&mut self, path: FieldPath, value: Value) {
        if let Err((key, fault)) = check_shape(&value) {
            return self.faults.push((path.key(key), fault));
        }
        let (kind, items) = (value.field("kind").str(), value.field("items"));
        // kubectl applies the items of anything that has them, whatever its kind.
        let has_objects = items
            .items()
            .iter()
            .any(|item| item.field("apiVersion").text().is_some());
        let has_items = matches!(items, Value::Array(_) | Value::Null);
        if kind == "List" || (kind.ends_with("List") && has_items) || has_objects {
            self.take_items(&path, &value);
        } else if kind == "Template"
            && matches!(
                value.field("apiVersion").str(),
                "v1" | "template.openshift.io/v1"
            )
        {
            self.take_template(&path, &value);
        } else {
            self.objects.push((path, value));
        }
    }

    fn take_items(&mut self, path: &FieldPath, list: &Value) {
        let item_kind = list
            .field("kind")
            .str()
            .strip_suffix("List")
            .unwrap_or_default();
        for (index, item) in self.listed(path, list, "items").iter().enumerate() {
            let mut item = item.clone();
            // The API server leaves the type out of the items of a typed list.
            for (key, implied) in [
                ("kind", item_kind),
                ("apiVersion", list.field("apiVersion").str()),
            ] {
                if !item_kind.is_empty() && item.is_object() && item.field(key).is_absent() {
                    item = with_field(&item, &[key], implied.into());
                }
            }
            self.take(path.clone().key("items").index(index), item);
        }
    }

    fn take_template(&mut self, path: &FieldPath, template: &Value) {
        let declared = template
            .field("parameters")
            .items()
            .iter()
            .filter(|one| !one.field("value").is_absent());
        let values = declared
            .map(|one| (one.field("name").str(), one.field("value").spelling()))
            .collect();
        let mut parameters = Parameters {
            values,
            budget: ALIAS_BYTES,
        };
        for (index, item) in self.listed(path, template, "objects").iter().enumerate() {
            let path = path.clone().key("objects").index(index);
            match parameters.fill(item) {
                // A Template inside a Template is only stored, so its parameters wait for another day.
                Some(item) if item.field("kind").str() == "Template" => {
                    self.objects.push((path, item))
                }
                Some(item) => self.take(path, item),
                None => {
                    let fault = format!(
                        "parameters expand past the limit of {} MiB",
                        ALIAS_BYTES / MIB
                    );
                    return self.faults.push((path, fault));
                }
            }
        }
    }

    fn listed<'a>(&mut self, path: &FieldPath, holder: &'a Value, key: &str) -> &'a [Value] {
        let list = holder.field(key);
        if !list.is_absent() && list.as_array().is_err() {
            self.faults
                .push((path.clone().key(key), format!("`{key}` must be a list")));
        }
        list.items()
    }
}

/// The key at fault, and what is wrong with it.
fn check_shape(value: &Value) -> Result<(), (&'static str, String)> {
    if value.as_array().is_ok() {
        return Err((
            "",
            "a bare list is not a manifest; use `kind: List` with `items`, or one document each"
                .into(),
        ));
    }
    if value.field("kind").is_absent() && value.field("apiVersion").is_absent() {
        return Err((
            "",
            "not a Kubernetes manifest: it has no `apiVersion` and no `kind`".into(),
        ));
    }
    for key in ["kind", "apiVersion"] {
        match value.field(key) {
            Value::String(text) if !text.is_empty() => {}
            Value::Undefined => return Err((key, format!("the manifest has no `{key}`"))),
            _ => return Err((key, format!("`{key}` must be a string that is not empty"))),
        }
    }
    if let Some(fault) = misspelt_kind(value) {
        return Err(("kind", fault));
    }
    let metadata = value.field("metadata");
    if !metadata.is_absent() && !metadata.is_object() {
        return Err(("metadata", "`metadata` must be a mapping".into()));
    }
    Ok(())
}

/// No rule would run for `kind: deployment`, so it would pass here and then be refused by the cluster.
fn misspelt_kind(object: &Value) -> Option<String> {
    static KNOWN: LazyLock<Vec<Kind>> = LazyLock::new(|| kinds::known().collect());
    let (kind, group) = (object.field("kind").str(), kinds::group_of(object));
    if !kind.is_ascii() {
        return Some(format!(
            "the kind `{}` has a character that is not ASCII",
            shorten(kind, 80)
        ));
    }
    let bare = kind.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let meant = KNOWN
        .iter()
        .find(|known| known.name.eq_ignore_ascii_case(bare) && known.is(&known.name, group))?;
    (meant.name != kind).then(|| {
        format!(
            "there is no kind `{}`; write `{}`",
            shorten(kind, 80),
            meant.name
        )
    })
}

struct Parameters<'a> {
    values: HashMap<&'a str, String>,
    /// How many more bytes substitution may add.
    budget: usize,
}

impl Parameters<'_> {
    /// The value as `oc process` gives it, or `None` past the budget. A parameter without a value stays as written.
    fn fill(&mut self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) if text.contains("${") => {
                let filled = self.fill_text(text)?;
                // `${{NAME}}` alone stands for a number, a boolean or any other JSON.
                let unquoted = text.starts_with("${{") && text.ends_with("}}");
                let json = unquoted
                    .then(|| yaml::json::read(filled.as_bytes()).ok())
                    .flatten();
                json.unwrap_or_else(|| filled.into())
            }
            Value::Array(_) => array(
                value
                    .items()
                    .iter()
                    .map(|item| self.fill(item))
                    .collect::<Option<Vec<_>>>()?,
            ),
            Value::Object(_) => {
                let fields = value
                    .entries()
                    .map(|(key, value)| Some((self.fill_text(key)?, self.fill(value)?)));
                object(fields.collect::<Option<Vec<_>>>()?)
            }
            other => other.clone(),
        })
    }

    fn fill_text(&mut self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let reference = part
                .strip_prefix('{')
                .map_or_else(|| part.split_once('}'), |part| part.split_once("}}"));
            match reference.and_then(|(name, rest)| Some((self.values.get(name)?, rest))) {
                Some((value, rest)) => {
                    self.budget = self.budget.checked_sub(value.len())?;
                    filled.extend([value, rest]);
                }
                None => filled.extend(["${", part]),
            }
        }
        Some(filled)
    }
}
