//! How a cluster serves the kind of a file's object, for rules that match by resource.

use super::built_in;
use super::custom::Definition;
use super::field::Walk;
use crate::engine::subject::Subject;
use crate::inventory::Inventory;
use crate::model::kinds::plural;
use crate::model::{Fields, Value};

pub struct Served {
    pub resource: String,
    pub is_namespaced: bool,
    definition: Option<Definition>,
}

impl Served {
    /// Nothing for a custom resource whose definition is not at hand.
    pub fn of(subject: &Subject, inventory: &Inventory) -> Option<Self> {
        let kind = subject.object.field("kind").str();
        if let Some(known) = built_in::kind(subject.object.field("apiVersion").str(), kind) {
            return Some(Self {
                resource: plural(kind),
                is_namespaced: known.is_namespaced,
                definition: None,
            });
        }
        let definition = Definition::of(subject, inventory)?;
        Some(Self {
            resource: definition.resource().to_owned(),
            is_namespaced: definition.is_namespaced(),
            definition: Some(definition),
        })
    }

    /// A custom resource as its definition has it stored. Any other object stays as it is.
    pub fn with_defaults(&self, object: &Value) -> Value {
        // Its faults are for `invalid-object` to report.
        let unheard = Walk::new(None);
        let definition = self.definition.as_ref();
        let stored = definition.and_then(|it| it.decode(unheard.root(object)));
        stored.unwrap_or_else(|| object.clone())
    }
}
