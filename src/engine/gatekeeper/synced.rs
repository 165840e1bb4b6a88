//! `data.inventory`: the inventory in Gatekeeper's layout, built once for each snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::review::as_applied;
use crate::engine::catalog::Catalog;
use crate::inventory::{Inventory, Query};
use crate::model::value::object;
use crate::model::{Fields, Value};
use crate::rego::Host;

/// Only for the module below, and so not among the published capabilities.
pub const FUNCTION: &str = "moorline.synced";

pub const MODULE: &str = "package inventory

import rego.v1

cluster := moorline.synced(\"cluster\")

namespace := moorline.synced(\"namespace\")
";

type View = Arc<OnceLock<Value>>;

/// Several snapshots are in use at once while overlays are checked, or while a webhook's watch moves on.
#[derive(Default)]
pub struct Views(Mutex<Vec<(Weak<Inventory>, View)>>);

impl Views {
    fn of(&self, inventory: &Arc<Inventory>) -> View {
        let mut views = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        views.retain(|(snapshot, _)| snapshot.strong_count() > 0);
        let known = views.iter().find(|(snapshot, _)| snapshot.as_ptr() == Arc::as_ptr(inventory));
        known.map(|(_, view)| view.clone()).unwrap_or_else(|| {
            let view = View::default();
            views.push((Arc::downgrade(inventory), view.clone()));
            view
        })
    }
}

/// The host of a template.
pub struct Synced {
    pub catalog: Arc<Catalog>,
    pub inventory: Arc<Inventory>,
}

impl Host for Synced {
    fn call(&self, function: &str, _entry: usize, args: &[Value]) -> Result<Value, String> {
        match (function, args) {
            (FUNCTION, [scope]) => {
                let view = self.catalog.gatekeeper.views.of(&self.inventory);
                Ok(view.get_or_init(|| self.build()).field(scope.str()).clone())
            }
            _ => {
                Err("a ConstraintTemplate cannot use data.moorline.lib: its input is a review, not an object"
                    .to_owned())
            }
        }
    }
}

impl Synced {
    fn build(&self) -> Value {
        let constraints = self.catalog.rules.iter().filter(|rule| rule.constraint.is_some());
        let kinds: BTreeSet<_> = constraints.flat_map(|rule| &rule.declared_inventory).collect();
        let (mut root, all) = (Tree::default(), Query::default());
        for held in kinds.into_iter().flat_map(|kind| self.inventory.search(kind, &all)) {
            let held = as_applied(&self.catalog, held);
            let scope = match held.at(&["metadata", "namespace"]).str() {
                "" => vec!["cluster"],
                namespace if self.catalog.gatekeeper.setup.syncs(namespace) => vec!["namespace", namespace],
                _ => continue,
            };
            let keys = [held.field("apiVersion"), held.field("kind"), held.at(&["metadata", "name"])].map(Fields::str);
            let keys = scope.into_iter().chain(keys);
            keys.fold(&mut root, |tree, key| tree.branches.entry(key.to_owned()).or_default()).leaf =
                Some(held.clone());
        }
        root.into_value()
    }
}

#[derive(Default)]
struct Tree {
    branches: BTreeMap<String, Tree>,
    leaf: Option<Value>,
}

impl Tree {
    fn into_value(self) -> Value {
        self.leaf.unwrap_or_else(|| object(self.branches.into_iter().map(|(key, tree)| (key, tree.into_value()))))
    }
}
