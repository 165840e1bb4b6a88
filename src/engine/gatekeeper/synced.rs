//! `data.inventory`: the inventory in Gatekeeper's layout, built once for each snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::review::as_applied;
use crate::engine::catalog::Catalog;
use crate::inventory::{Inventory, Query};
use crate::model::kinds::Kind;
use crate::model::value::object;
use crate::model::{Fields, Value};
use crate::rego::{Host, Source};

/// Only for the modules below, and so not among the published capabilities.
pub const FUNCTION: &str = "moorline.synced";
pub const SCOPES: [&str; 2] = ["cluster", "namespace"];

/// The module that defines `data.inventory.<scope>`.
pub fn module(scope: &str, namespace: Option<&str>) -> Source {
    let text =
        format!("package inventory\n\nimport rego.v1\n\n{scope} := {FUNCTION}(\"{scope}\")\n");
    Source {
        file: format!("built-in:inventory/{scope}.rego"),
        text,
        lines_before: 0,
        namespace: namespace.map(Into::into),
    }
}

/// The kind that these keys below `data.inventory` lead to, if it is a constant.
pub fn kind_at(keys: &[Option<String>]) -> Result<Option<Kind>, String> {
    let keys: Vec<Option<&str>> = keys.iter().map(Option::as_deref).collect();
    let ([Some("cluster"), version, Some(name), ..]
    | [Some("namespace"), _, version, Some(name), ..]) = keys[..]
    else {
        return Ok(None);
    };
    let group = version.map(|version| {
        version
            .split_once('/')
            .map_or("", |(group, _)| group)
            .to_owned()
    });
    let kind = Kind {
        name: name.to_owned(),
        group,
    };
    Kind::checked(&kind.to_string()).map_err(|cause| format!("in data.inventory, {cause}"))?;
    Ok(Some(kind))
}

type View = Arc<OnceLock<Value>>;

/// Several snapshots are in use at once while overlays are checked, or while a webhook's watch moves on.
#[derive(Default)]
pub struct Views(Mutex<Vec<(Weak<Inventory>, View)>>);

impl Views {
    fn of(&self, inventory: &Arc<Inventory>) -> View {
        let mut views = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        views.retain(|(snapshot, _)| snapshot.strong_count() > 0);
        let known = views
            .iter()
            .find(|(snapshot, _)| snapshot.as_ptr() == Arc::as_ptr(inventory));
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
            (FUNCTION, [scope]) => Ok(self.scope(scope.str())),
            _ => {
                Err("a ConstraintTemplate cannot use data.moorline.lib: its input is a review, not an object"
                    .to_owned())
            }
        }
    }
}

impl Synced {
    pub fn scope(&self, scope: &str) -> Value {
        self.catalog
            .gatekeeper
            .views
            .of(&self.inventory)
            .get_or_init(|| self.build())
            .field(scope)
            .clone()
    }

    fn build(&self) -> Value {
        let readers = self.catalog.rules.iter().filter(|rule| rule.reads_synced);
        let kinds: BTreeSet<_> = readers.flat_map(|rule| &rule.declared_inventory).collect();
        let (mut root, all) = (Tree::default(), Query::default());
        for held in kinds
            .into_iter()
            .flat_map(|kind| self.inventory.search(kind, &all))
        {
            let held = as_applied(&self.catalog, held);
            let scope = match held.at(&["metadata", "namespace"]).str() {
                "" => vec!["cluster"],
                namespace if self.catalog.gatekeeper.setup.syncs(namespace) => {
                    vec!["namespace", namespace]
                }
                _ => continue,
            };
            let keys = [
                held.field("apiVersion"),
                held.field("kind"),
                held.at(&["metadata", "name"]),
            ]
            .map(Fields::str);
            let keys = scope.into_iter().chain(keys);
            keys.fold(&mut root, |tree, key| {
                tree.branches.entry(key.to_owned()).or_default()
            })
            .leaf = Some(held.clone());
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
        self.leaf.unwrap_or_else(|| {
            object(
                self.branches
                    .into_iter()
                    .map(|(key, tree)| (key, tree.into_value())),
            )
        })
    }
}
