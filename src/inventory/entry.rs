//! What the inventory holds for one object, and under which key.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use crate::model::kinds::{Kind, is_cluster_scoped};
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
        let kind = Kind::of(object);
        let metadata = object.field("metadata");
        let name = Some(metadata.field("name")).filter(|name| !name.is_absent());
        Self {
            namespace: shelf_name(&kind.name, metadata.field("namespace").str()).to_owned(),
            name: name.unwrap_or(metadata.field("generateName")).spelling(),
            kind,
        }
    }

    pub fn is_in(&self, namespace: &str) -> bool {
        self.namespace == namespace
    }

    /// The key of an object that was listed as this kind, which may name a version.
    pub fn listed_as(kind: &Kind, object: &Value) -> Self {
        let mut key = Self::of(object);
        key.kind.version.clone_from(&kind.version);
        key
    }
}

/// A file with no namespace lands in `default`. Cluster-scoped objects stand there too, so that one
/// look-up serves both.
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

/// One of the objects of one identity. Several files may each hold their own.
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
    pub(super) fn new(key: Key, value: Value, file: Option<&Arc<Path>>) -> Self {
        let variant = Variant {
            value,
            file: file.cloned(),
            is_workload: false,
            is_part: false,
        };
        Self { key, variant }
    }

    /// The file of an object of this kind.
    pub fn file_of(&self, kind: &str) -> Option<&Arc<Path>> {
        self.variant
            .file
            .as_ref()
            .filter(|_| self.key.kind.name == kind)
    }

    /// A Deployment inside the object with this key.
    pub(super) fn part(holder: &Key, deployment: Value, file: Option<&Arc<Path>>) -> Self {
        let name = deployment.at(&["metadata", "name"]).spelling();
        let key = Key {
            name: format!("{}/{name}", holder.name),
            ..holder.clone()
        };
        let mut entry = Self::new(key, deployment, file).marked_workload(true);
        entry.variant.is_part = true;
        entry
    }

    pub(super) fn marked_workload(mut self, is_workload: bool) -> Self {
        self.variant.is_workload = is_workload;
        self
    }
}

/// The variant nearest to `from` in the file tree. Any file beats the cluster, since it is about to
/// replace the cluster's object.
pub(super) fn nearest<'a>(variants: &'a [Variant], from: Option<&Path>) -> Option<&'a Variant> {
    match variants {
        [only] => Some(only),
        _ => variants
            .iter()
            .min_by_key(|variant| distance(variant, from)),
    }
}

/// Among files that share as many folders with `from`, the shallowest is nearest.
fn distance<'a>(variant: &'a Variant, from: Option<&Path>) -> impl Ord + use<'a> {
    let file = variant.file.as_deref();
    let shared = file.zip(from).map_or(0, |(file, from)| {
        let components = file.iter().zip(from);
        components.take_while(|(own, from)| own == from).count()
    });
    let depth = file.map(|file| (file.iter().count(), file));
    (file.is_none(), Reverse(shared), depth)
}
