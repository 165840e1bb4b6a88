//! Finds a custom resource's definition, and makes of the resource what the server would validate:
//! without nulls and unknown fields, and with defaults.

use super::built_in;
use super::decode::{Decoder, misspelt};
use super::fault::Cause;
use super::field::{Field, Walk, alternatives};
use super::placeholder::is_placeholder;
use super::spelling::slip_for;
use crate::engine::subject::Subject;
use crate::inventory::{Inventory, Query};
use crate::model::kinds::{Kind, group_of, version_of};
use crate::model::text::did_you_mean;
use crate::model::value::{array, object, with_field};
use crate::model::{Fields, Value};

const METADATA_TYPE: &str = "meta.v1.ObjectMeta";

pub fn definition_kind() -> Kind {
    Kind::in_group("CustomResourceDefinition", "apiextensions.k8s.io")
}

pub struct Definition {
    spec: Value,
    /// The entry of `versions` that the resource names, or undefined.
    version: Value,
}

impl Definition {
    /// Of several, the nearest to the subject's file. One of the removed API is passed over, since
    /// its schema is neither complete nor strict.
    pub fn of(subject: &Subject, inventory: &Inventory) -> Option<Self> {
        let object = subject.object;
        let query = Query {
            from: subject.path(),
            ..Query::default()
        };
        let kind = definition_kind();
        let definition = inventory.search(&kind, &query).find(|definition| {
            definition.at(&["spec", "names", "kind"]) == object.field("kind")
                && definition.at(&["spec", "group"]).str() == group_of(object)
                && version_of(definition) == "v1"
        })?;
        let spec = definition.field("spec").clone();
        let version = served(&spec).find(|own| own.field("name").str() == version_of(object));
        Some(Self {
            version: version.cloned().unwrap_or(Value::Undefined),
            spec,
        })
    }

    pub fn schema(&self) -> &Value {
        self.version.at(&["schema", "openAPIV3Schema"])
    }

    pub fn resource(&self) -> &str {
        self.spec.at(&["names", "plural"]).str()
    }

    pub fn is_namespaced(&self) -> bool {
        self.spec.field("scope").str() == "Namespaced"
    }

    /// Reports unknown fields, and returns the resource as it would be stored. There is none if
    /// the definition does not serve its version.
    pub fn decode(&self, resource: Field) -> Option<Value> {
        if self.version.is_absent() {
            let names = served(&self.spec).map(|own| own.field("name").str());
            let help = format!("It serves {}.", alternatives(&Vec::from_iter(names)));
            let text = "names a version that its definition does not serve";
            resource.get("apiVersion").invalid(text, help);
            return None;
        }
        if !self.schema().is_object() {
            return Some(resource.value.clone());
        }
        let stored = stored_map(resource, self.schema(), Place::Resource);
        // A create cannot set a status that has its own endpoint.
        if self.version.at(&["subresources", "status"]).is_object() {
            return Some(with_field(&stored, &["status"], Value::Undefined));
        }
        Some(stored)
    }
}

fn served(spec: &Value) -> impl Iterator<Item = &Value> {
    let versions = spec.field("versions").items().iter();
    versions.filter(|version| version.field("served").is_true())
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// It has `apiVersion`, `kind` and `metadata`, whatever its schema says.
    Resource,
    /// An item of a list that preserves unknown fields.
    Preserved,
    Other,
}

fn preserves(schema: &Value) -> bool {
    schema
        .field("x-kubernetes-preserve-unknown-fields")
        .is_true()
}

fn stored(field: Field, schema: &Value, place: Place) -> Value {
    let is_embedded = schema.field("x-kubernetes-embedded-resource").is_true();
    match (field.value, schema.field("type").str()) {
        (Value::Null, _) if schema.field("nullable").is_true() => Value::Null,
        (Value::Null, _) => default(schema),
        (Value::Object(_), "object" | "") if is_embedded => {
            stored_map(field, schema, Place::Resource)
        }
        (Value::Object(_), "object" | "") => stored_map(field, schema, place),
        (Value::Array(_), "array") => {
            let is_preserved = place == Place::Preserved || preserves(schema);
            let place = if is_preserved {
                Place::Preserved
            } else {
                Place::Other
            };
            let items = field.items();
            let items = items.map(|item| stored(item, schema.field("items"), place));
            array(items.map(|item| if item.is_absent() { Value::Null } else { item }))
        }
        (other, _) => other.clone(),
    }
}

fn stored_map(map: Field, schema: &Value, place: Place) -> Value {
    let properties = schema.field("properties");
    let others = schema.field("additionalProperties");
    let is_open = place == Place::Preserved || preserves(schema) || others.is_true();
    let mut fields = Vec::new();
    for (key, field) in map.entries() {
        let value = match (key, properties.field(key)) {
            ("apiVersion" | "kind", _) if place == Place::Resource => field.value.clone(),
            ("metadata", _) if place == Place::Resource => {
                Decoder::STRICT.decode(field, &built_in::shape_of(METADATA_TYPE));
                Some(field.value.clone())
                    .filter(Fields::is_object)
                    .unwrap_or(Value::Undefined)
            }
            (_, own) if own.is_object() => stored(field, own, Place::Other),
            _ if others.is_object() => stored(field, others, Place::Other),
            _ if is_open => field.value.clone(),
            _ => {
                unknown(field, key, properties);
                continue;
            }
        };
        fields.push((key, value));
    }
    for (key, property) in properties.entries() {
        if *map.value.field(key) == Value::Undefined {
            fields.push((key, default(property)));
        }
    }
    object(fields)
}

/// The schema's default with those of the fields inside it, or undefined.
fn default(schema: &Value) -> Value {
    let value = schema.field("default");
    if value.is_absent() {
        return Value::Undefined;
    }
    // A fault in there is the definition's, and not the resource's.
    let unheard = Walk::new(None);
    stored(unheard.root(value), schema, Place::Other)
}

fn unknown(field: Field, key: &str, properties: &Value) {
    const TEXT: &str = "is not a field in its definition";
    let names = Vec::from_iter(properties.entries().map(|(name, _)| name));
    if is_placeholder(key) {
        return;
    }
    match slip_for(key, names.iter().copied()) {
        Some(meant) => misspelt(field, TEXT, meant),
        None => field.report(
            Cause::Unknown(None),
            format!("{TEXT}{}", did_you_mean(key, names)),
            "Check its spelling and its indentation, or remove it.",
        ),
    }
}
