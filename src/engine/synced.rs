//! `data.inventory`: the inventory in Gatekeeper's layout, for templates and for plain Rego.
//!
//! A rule sees there only the kinds and fields that it declares. The layout is built once for each
//! snapshot and selection, from that of the last snapshot and the namespaces that have changed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use super::applied::as_applied;
use crate::inventory::{Inventory, KeptFields, Key, Query, Revision};
use crate::model::kinds::{EVERY_KIND, Kind, version_of};
use crate::model::text::wildcard_matches;
use crate::model::value::object;
use crate::model::{Fields, Value};
use crate::policy::Rule;
use crate::rego::{BUILT_IN, Source};

/// The host function behind it. Only the generated modules call it.
pub const FUNCTION: &str = "moorline.synced";
pub const SCOPES: [&str; 2] = ["cluster", "namespace"];

/// The module that defines `data.inventory.<scope>`.
pub fn module(scope: &str, namespace: Option<&str>) -> Source {
    let rule = format!("{scope} := {FUNCTION}(null, \"{scope}\")");
    Source {
        file: format!("{BUILT_IN}inventory/{scope}.rego"),
        text: format!("package inventory\n\nimport rego.v1\n\n{rule}\n"),
        lines_before: 0,
        namespace: namespace.map(Into::into),
    }
}

/// The kind that these keys below `data.inventory` lead to, if it is a constant. It has a group and
/// a version if the API version is a constant too.
pub fn kind_at(keys: &[Option<String>]) -> Result<Option<Kind>, String> {
    let keys: Vec<Option<&str>> = keys.iter().map(Option::as_deref).collect();
    let ([Some("cluster"), api_version, Some(name), ..]
    | [Some("namespace"), _, api_version, Some(name), ..]) = keys[..]
    else {
        return Ok(None);
    };
    let kind = match api_version.map(|text| text.split_once('/')) {
        None => Kind::new(name, None),
        // The core group has only one version.
        Some(None) => Kind::in_group(name, ""),
        Some(Some((group, version))) => Kind::in_group(name, group).in_version(version),
    };
    Kind::checked(&kind.to_string()).map_err(|cause| format!("in data.inventory, {cause}"))?;
    Ok(Some(kind))
}

/// The kinds as a rule declares them: sorted, and each that has a version also without it.
pub fn to_declare(kinds: impl IntoIterator<Item = Kind>) -> Vec<Kind> {
    let both = kinds
        .into_iter()
        .flat_map(|kind| [kind.in_any_version(), kind]);
    let mut kinds: Vec<Kind> = both.collect();
    kinds.sort();
    kinds.dedup();
    kinds
}

/// What one rule sees.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    kinds: Vec<Kind>,
    fields: KeptFields,
}

impl Selection {
    /// A test or a query, which is no rule, sees everything.
    pub fn of(rule: Option<&Rule>) -> Self {
        match rule {
            Some(rule) => Self {
                kinds: rule.declared_inventory.clone(),
                fields: rule.inventory_fields,
            },
            None => Self {
                kinds: vec![Kind::parse(EVERY_KIND)],
                fields: KeptFields::All,
            },
        }
    }
}

pub struct SyncedInventory {
    /// Leave objects as they are written, as `gator verify` does.
    as_written: bool,
    /// Globs for the namespaces that Gatekeeper's Config does not sync.
    excluded_namespaces: Vec<String>,
    /// Several snapshots are in use at once while overlays are checked, or while a watch moves on.
    views: Mutex<Vec<View>>,
    /// For each selection, the parts of the layout that was built last.
    parts: Mutex<BTreeMap<Selection, Parts>>,
}

/// By namespace, the layout of its objects alone.
type Parts = BTreeMap<Arc<str>, (Revision, Value)>;

struct View {
    inventory: Weak<Inventory>,
    selection: Selection,
    value: Arc<OnceLock<Value>>,
}

impl SyncedInventory {
    pub fn new(as_written: bool, excluded_namespaces: Vec<String>) -> Self {
        Self {
            as_written,
            excluded_namespaces,
            views: Mutex::default(),
            parts: Mutex::default(),
        }
    }

    /// All of `data.inventory`, for a rule with this selection.
    pub fn layout(&self, inventory: &Arc<Inventory>, selection: &Selection) -> Value {
        let view = self.view(inventory, selection);
        view.get_or_init(|| self.build(inventory, selection))
            .clone()
    }

    #[cfg(test)]
    pub fn is_built(&self, inventory: &Arc<Inventory>, selection: &Selection) -> bool {
        self.view(inventory, selection).get().is_some()
    }

    fn view(&self, inventory: &Arc<Inventory>, selection: &Selection) -> Arc<OnceLock<Value>> {
        let mut views = self.views.lock().unwrap_or_else(PoisonError::into_inner);
        let known = views.iter().find(|view| {
            view.inventory.as_ptr() == Arc::as_ptr(inventory) && view.selection == *selection
        });
        if let Some(view) = known {
            return view.value.clone();
        }
        views.retain(|view| view.inventory.strong_count() > 0);
        let value = Arc::<OnceLock<Value>>::default();
        views.push(View {
            inventory: Arc::downgrade(inventory),
            selection: selection.clone(),
            value: value.clone(),
        });
        value
    }

    fn build(&self, inventory: &Inventory, selection: &Selection) -> Value {
        let mut known = self.parts().remove(selection).unwrap_or_default();
        let mut parts = Parts::new();
        for (namespace, revision) in inventory.revisions(&selection.kinds) {
            let part = match known.remove(&namespace) {
                Some((old, part)) if old == revision => part,
                _ => self.build_part(inventory, selection, &namespace),
            };
            parts.insert(namespace, (revision, part));
        }
        let mut root = Tree::default();
        for (_, part) in parts.values() {
            root.add(part);
        }
        self.parts().insert(selection.clone(), parts);
        root.into_value()
    }

    fn parts(&self) -> MutexGuard<'_, BTreeMap<Selection, Parts>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn build_part(&self, inventory: &Inventory, selection: &Selection, namespace: &str) -> Value {
        let Selection { kinds, fields } = selection;
        let mut root = Tree::default();
        let query = Query {
            namespace: Some(namespace),
            ..Query::default()
        };
        for kind in kinds {
            for held in inventory.search(kind, &query) {
                // A search of any namespace finds the cluster-scoped objects too.
                if Key::of(held).is_in(namespace) && !is_superseded(held, kinds, inventory) {
                    let seen = inventory.needs().seen_with(*fields, held);
                    self.place(&seen, inventory, &mut root);
                }
            }
        }
        root.into_value()
    }

    fn place(&self, held: &Value, inventory: &Inventory, root: &mut Tree) {
        let held = if self.as_written {
            held.clone()
        } else {
            as_applied(held, inventory.needs().workloads())
        };
        let scope = match held.at(&["metadata", "namespace"]).str() {
            "" => root.branch("cluster"),
            namespace if self.excludes(namespace) => return,
            namespace => root.branch("namespace").branch(namespace),
        };
        let leaf = scope
            .branch(held.field("apiVersion").str())
            .branch(held.field("kind").str())
            .branch(held.at(&["metadata", "name"]).str());
        leaf.object = Some(held);
    }

    fn excludes(&self, namespace: &str) -> bool {
        let mut globs = self.excluded_namespaces.iter();
        globs.any(|glob| wildcard_matches(glob, namespace))
    }
}

/// Whether the object is in a version that nobody asked for, and is also held in one that was.
fn is_superseded(held: &Value, kinds: &[Kind], inventory: &Inventory) -> bool {
    let mut asked_for = kinds
        .iter()
        .filter(|kind| kind.version.is_some() && kind.in_any_version().matches(held));
    if asked_for
        .clone()
        .any(|kind| kind.version.as_deref() == Some(version_of(held)))
    {
        return false;
    }
    let namespace = held.at(&["metadata", "namespace"]).str();
    let name = held.at(&["metadata", "name"]).str();
    asked_for.any(|kind| inventory.find(kind, namespace, name, None).is_some())
}

#[derive(Default)]
struct Tree {
    branches: BTreeMap<String, Tree>,
    object: Option<Value>,
}

impl Tree {
    fn branch(&mut self, key: &str) -> &mut Self {
        self.branches.entry(key.to_owned()).or_default()
    }

    /// Adds a layout. What no other layout has a branch of is taken whole.
    fn add(&mut self, layout: &Value) {
        for (key, value) in layout.entries() {
            let branch = self.branch(key);
            if branch.object.is_none() && branch.branches.is_empty() {
                branch.object = Some(value.clone());
                continue;
            }
            if let Some(earlier) = branch.object.take() {
                branch.add(&earlier);
            }
            branch.add(value);
        }
    }

    fn into_value(self) -> Value {
        let branches = self.branches.into_iter();
        let branches = branches.map(|(key, tree)| (key, tree.into_value()));
        self.object.unwrap_or_else(|| object(branches))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inventory::Needs;

    #[test]
    fn a_layout_follows_each_change_of_the_inventory() {
        let kinds = ["Service", "Node"].map(Kind::parse);
        let mut needs = Needs::default();
        for kind in &kinds {
            needs.add(kind.clone(), KeptFields::All);
        }
        let selection = Selection {
            kinds: kinds.to_vec(),
            fields: KeptFields::All,
        };
        let mut inventory = Arc::new(Inventory::new(&needs));
        let synced = SyncedInventory::new(true, Vec::new());
        for (kind, metadata, is_there) in [
            ("Service", "name: a, namespace: default", true),
            ("Node", "name: n1", true),
            ("Service", "name: a, namespace: shop", true),
            ("Service", "name: b, namespace: shop", true),
            ("Service", "name: a, namespace: shop, labels: {a: b}", true),
            ("Service", "name: a, namespace: default", false),
        ] {
            let text = format!("{{apiVersion: v1, kind: {kind}, metadata: {{{metadata}}}}}");
            let object = crate::yaml::read_all(&text).unwrap().remove(0);
            let mut entries = needs.entries(&object, None);
            entries.retain(|_| is_there);
            Arc::make_mut(&mut inventory).replace(&Key::of(&object), entries);

            let afresh = SyncedInventory::new(true, Vec::new()).layout(&inventory, &selection);
            assert_eq!(synced.layout(&inventory, &selection), afresh);
        }
        let layout = synced.layout(&inventory, &selection);
        let shop = layout.field("namespace");
        assert_eq!(shop.at(&["shop", "v1", "Service"]).entries().count(), 2);
        assert_eq!(shop.entries().count(), 1);
    }
}
