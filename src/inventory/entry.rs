use std::path::Path;
use std::sync::Arc;

use crate::model::kinds::{Kind, group_of, is_cluster_scoped};
use crate::model::{Fields, Value};

/// Where an object stands in the inventory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub(super) kind: Kind,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Key {
    pub fn of(object: &Value) -> Self {
        let (kind, metadata) = (object.field("kind").str(), object.field("metadata"));
        let name = Some(metadata.field("name")).filter(|name| !name.is_absent());
        Self {
            kind: Kind::in_group(kind, group_of(object)),
            namespace: shelf_name(kind, metadata.field("namespace").str()).to_owned(),
            name: name.unwrap_or(metadata.field("generateName")).spelling(),
        }
    }
}

/// A file with no namespace lands in `default`. Objects that have none stand there too, so one look-up serves both.
pub(super) fn shelf_name<'a>(kind: &str, namespace: &'a str) -> &'a str {
    if namespace.is_empty() || is_cluster_scoped(kind) {
        "default"
    } else {
        namespace
    }
}

/// A trimmed object on its way into the inventory.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) key: Key,
    pub(super) variant: Variant,
}

/// One of the objects of one identity.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variant {
    pub value: Value,
    pub file: Option<Arc<Path>>,
    /// It makes pods, and no other workload makes it.
    pub is_workload: bool,
    /// It stands inside an object of another kind, as a Deployment does in a ClusterServiceVersion.
    pub is_part: bool,
}

impl Entry {
    pub(super) fn new(
        holder: &Value,
        part: Option<&str>,
        value: Value,
        is_workload: bool,
        file: Option<&Arc<Path>>,
    ) -> Self {
        let mut key = Key::of(holder);
        if let Some(part) = part {
            key.name = format!("{}/{part}", key.name);
        }
        Self {
            key,
            variant: Variant {
                value,
                file: file.cloned(),
                is_workload,
                is_part: part.is_some(),
            },
        }
    }
}

/// The variant nearest to `from` in the file tree. Any file beats the cluster, since it is about to replace it.
pub(super) fn nearest<'a>(variants: &'a [Variant], from: Option<&Path>) -> Option<&'a Variant> {
    let distance = |variant: &&'a Variant| {
        let file = variant.file.as_deref();
        let shared = |(own, from): (&Path, &Path)| {
            own.iter()
                .zip(from)
                .take_while(|(own, from)| own == from)
                .count()
        };
        let shared = file.zip(from).map_or(0, shared);
        (
            file.is_none(),
            std::cmp::Reverse(shared),
            file.map(|file| (file.iter().count(), file)),
        )
    };
    if let [only] = variants {
        Some(only)
    } else {
        variants.iter().min_by_key(distance)
    }
}
