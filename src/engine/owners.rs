//! The workloads of a run. A Pod is judged through its owner only if that owner is among them.

use std::collections::HashSet;

use crate::model::kinds::is_cluster_scoped;
use crate::model::{Fields, Value, Workloads};

#[derive(Debug, Default)]
pub struct Owners(HashSet<Name>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Name {
    kind: String,
    namespace: String,
    name: String,
}

impl Owners {
    /// Those of the objects that could own another.
    pub fn among<'a>(objects: impl IntoIterator<Item = &'a Value>, workloads: &Workloads) -> Self {
        let owners = objects.into_iter().filter(|object| {
            workloads.can_own(object) && Self::rank(object.field("kind").str()) > Self::rank("Pod")
        });
        Self(owners.map(Name::of).collect())
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Whether a controller made the object from one of these.
    pub fn include_owner_of(&self, object: &Value, workloads: &Workloads) -> bool {
        let Some(reference) = workloads.generating_owner(object) else {
            return false;
        };
        let owner = Name::new(reference.field("kind"), reference.field("name"), object);
        // Without ranks, two objects that name each other would both go unjudged.
        Self::rank(&owner.kind) > Self::rank(object.field("kind").str()) && self.0.contains(&owner)
    }

    /// Objects are made from objects of a higher rank, so those must be known first.
    pub fn rank(kind: &str) -> u8 {
        match kind {
            "Pod" => 0,
            "ReplicaSet" | "ReplicationController" | "Job" => 1,
            _ => 2,
        }
    }
}

impl Name {
    fn of(object: &Value) -> Self {
        Self::new(
            object.field("kind"),
            object.at(&["metadata", "name"]),
            object,
        )
    }

    /// It is in the namespace of `neighbour`, as an owner is in that of what it owns.
    fn new(kind: &Value, name: &Value, neighbour: &Value) -> Self {
        let kind = kind.str();
        let namespace = match neighbour.at(&["metadata", "namespace"]).str() {
            stated if stated.is_empty() || is_cluster_scoped(kind) => "default",
            stated => stated,
        };
        Self {
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.spelling(),
        }
    }
}
