//! Decodes the API server's lists and watch events straight into values.
//!
//! An object that cannot be read, such as one that nests too deeply, is named and set apart. It
//! fails neither its page nor its watch. Only an answer that holds such an object is read twice.

use std::fmt;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::{Error, Status};
use super::resource::Resource;
use crate::model::value::{object, with_field};
use crate::model::{Fields, Value};
use crate::yaml::json;

/// One page of a list.
pub struct ObjectList {
    pub items: Vec<Value>,
    pub unreadable: Vec<UnreadableObject>,
    /// The list's own metadata: its `resourceVersion` and `continue` token.
    pub metadata: Value,
}

/// One line of a watch. An `ERROR` event is returned as an [`Error`].
pub enum WatchEvent {
    /// The object was added or modified.
    Applied(Value),
    Deleted(Value),
    Bookmark(Value),
    /// An object was added, modified or deleted, and only its identity could be read.
    Unreadable(UnreadableObject),
}

/// An object that is well-formed JSON, and that Moorline cannot hold.
pub struct UnreadableObject {
    /// An object with only the type, name, namespace and resource version.
    pub identity: Value,
    cause: String,
}

#[derive(Deserialize)]
struct RawList<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
    #[serde(borrow)]
    metadata: &'a RawValue,
}

#[derive(Deserialize)]
struct RawEvent {
    object: PartialObject,
}

#[derive(Deserialize)]
struct PartialObject {
    metadata: PartialMetadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PartialMetadata {
    name: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    resource_version: String,
}

/// Decodes an answer that is of use only as a whole.
pub fn value(bytes: &[u8]) -> Result<Value, Error> {
    json::read_envelope(bytes).map_err(|error| unusable(&error.message))
}

fn unusable(cause: &str) -> Error {
    Error::Unusable(format!("cannot read the answer: {cause}"))
}

impl ObjectList {
    pub fn decode(bytes: &[u8], resource: &Resource) -> Result<Self, Error> {
        let list = match value(bytes) {
            Ok(list) => list,
            Err(error) => return Self::decode_each_item(bytes, resource).ok_or(error),
        };
        let items = list.field("items");
        if !matches!(items, Value::Array(_) | Value::Null) {
            return Err(Error::Unusable("the answer is not a list".into()));
        }
        let type_meta = TypeMeta::of(resource);
        let typed = items.items().iter().map(|item| type_meta.add_to(item));
        Ok(Self {
            items: typed.collect(),
            unreadable: Vec::new(),
            metadata: list.field("metadata").clone(),
        })
    }

    /// Returns nothing if the list itself is at fault, and not only some of its items.
    fn decode_each_item(bytes: &[u8], resource: &Resource) -> Option<Self> {
        let raw: RawList = serde_json::from_slice(bytes).ok()?;
        let type_meta = TypeMeta::of(resource);
        let mut list = Self {
            items: Vec::new(),
            unreadable: Vec::new(),
            metadata: json::read(raw.metadata.get().as_bytes()).ok()?,
        };
        for item in raw.items {
            match json::read(item.get().as_bytes()) {
                Ok(item) => list.items.push(type_meta.add_to(&item)),
                Err(error) => {
                    let partial = serde_json::from_str(item.get()).ok()?;
                    let unreadable = UnreadableObject::new(partial, resource, error.message);
                    list.unreadable.push(unreadable);
                }
            }
        }
        Some(list)
    }
}

impl WatchEvent {
    pub fn decode(line: &[u8], resource: &Resource) -> Result<Self, Error> {
        let event = match json::read_envelope(line) {
            Ok(event) => event,
            Err(error) => {
                let raw: RawEvent =
                    serde_json::from_slice(line).map_err(|_| unusable(&error.message))?;
                let unreadable = UnreadableObject::new(raw.object, resource, error.message);
                return Ok(Self::Unreadable(unreadable));
            }
        };
        let object = event.field("object").clone();
        match event.field("type").str() {
            "ADDED" | "MODIFIED" => Ok(Self::Applied(object)),
            "DELETED" => Ok(Self::Deleted(object)),
            "BOOKMARK" => Ok(Self::Bookmark(object)),
            "ERROR" => {
                let code = object.field("code").as_u16().unwrap_or(500);
                Err(Error::Refused(Status::new(code, &object, None)))
            }
            other => Err(Error::Unusable(format!(
                "a watch event has the unknown type `{other}`"
            ))),
        }
    }

    /// The version from which a watch resumes after this event.
    pub fn resource_version(&self) -> String {
        let object = match self {
            Self::Applied(object) | Self::Deleted(object) | Self::Bookmark(object) => object,
            Self::Unreadable(unreadable) => &unreadable.identity,
        };
        object.at(&["metadata", "resourceVersion"]).spelling()
    }
}

impl UnreadableObject {
    fn new(partial: PartialObject, resource: &Resource, cause: String) -> Self {
        let metadata = object([
            ("name", partial.metadata.name.into()),
            ("namespace", partial.metadata.namespace.into()),
            ("resourceVersion", partial.metadata.resource_version.into()),
        ]);
        Self {
            identity: TypeMeta::of(resource).add_to(&object([("metadata", metadata)])),
            cause,
        }
    }
}

impl fmt::Display for UnreadableObject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let metadata = self.identity.field("metadata");
        write!(out, "cannot read {} ", self.identity.field("kind").str())?;
        match metadata.field("namespace").str() {
            "" => {}
            namespace => write!(out, "{namespace}/")?,
        }
        write!(out, "{}: {}", metadata.field("name").str(), self.cause)
    }
}

/// The `apiVersion` and `kind` that the items in a list of a built-in kind leave out.
struct TypeMeta {
    api_version: Value,
    kind: Value,
}

impl TypeMeta {
    fn of(resource: &Resource) -> Self {
        Self {
            api_version: resource.api_version.as_str().into(),
            kind: resource.kind.name.as_str().into(),
        }
    }

    fn add_to(&self, item: &Value) -> Value {
        let versioned = with_field(item, &["apiVersion"], self.api_version.clone());
        with_field(&versioned, &["kind"], self.kind.clone())
    }
}
