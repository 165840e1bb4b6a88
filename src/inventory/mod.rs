//! The other objects that rules look up: an indexed snapshot that is cheap to copy and never
//! changes once shared.
//!
//! The objects of one kind in one namespace are on one *shelf*. Snapshots share their shelves, so a
//! change copies only the shelf that it touches.

mod entry;
mod likeness;
mod needs;
mod query;
mod shelf;
mod trim;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};

use rayon::prelude::*;

pub use entry::{Entry, Key};
pub use needs::{KeptFields, Needs};
pub use query::Query;
pub use trim::without_secret_values;

use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::{KubeVersion, Value};
use crate::placement::{Node, NodeIndex, POOL_KINDS};
use entry::{Variant, nearest, shelf_name};
use shelf::Shelf;

/// The shelves of one kind, by namespace.
type Table = BTreeMap<Arc<str>, Arc<Shelf>>;

/// Identifies one namespace's shelves of some kinds. If two are equal, those objects are unchanged.
#[derive(Default)]
pub struct Revision(Vec<Weak<Shelf>>);

impl PartialEq for Revision {
    fn eq(&self, other: &Self) -> bool {
        let own = self.0.iter().map(Weak::as_ptr);
        own.eq(other.0.iter().map(Weak::as_ptr))
    }
}

#[derive(Clone, Debug)]
pub struct Inventory {
    tables: BTreeMap<Kind, Arc<Table>>,
    needs: Arc<Needs>,
    nodes: Arc<OnceLock<Arc<NodeIndex>>>,
    complete: bool,
    version: Option<KubeVersion>,
    /// The optional kinds that its cluster or snapshot did not give.
    lacking: BTreeSet<Kind>,
}

impl Inventory {
    /// Holds only the pools of the configuration.
    pub fn new(needs: &Needs) -> Self {
        let mut inventory = Self {
            tables: BTreeMap::new(),
            needs: Arc::new(needs.clone()),
            nodes: Arc::default(),
            complete: false,
            version: None,
            lacking: BTreeSet::new(),
        };
        let pools = needs.pools.iter();
        inventory.extend(pools.map(|pool| Entry::new(Key::of(pool), pool.clone(), None)));
        inventory
    }

    /// What it was gathered for.
    pub fn needs(&self) -> &Needs {
        &self.needs
    }

    /// Says that it describes a whole cluster, so that what it lacks does not exist.
    pub fn set_complete(&mut self) {
        self.complete = true;
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Says whether an optional kind could not be had, so that its objects may exist unseen.
    pub fn set_lacking(&mut self, kind: &Kind, is_lacking: bool) {
        if is_lacking {
            self.lacking.insert(kind.clone());
        } else {
            self.lacking.remove(kind);
        }
    }

    pub fn lacks(&self, kind: &Kind) -> bool {
        self.lacking.contains(kind)
    }

    pub fn lacking(&self) -> impl Iterator<Item = &Kind> {
        self.lacking.iter()
    }

    pub fn set_version(&mut self, version: Option<KubeVersion>) {
        self.version = version;
    }

    /// That of the API server which it was gathered from.
    pub fn version(&self) -> Option<KubeVersion> {
        self.version
    }

    /// An entry replaces the one with the same identity and the same source, which is a file or the
    /// cluster. An entry that is there already copies nothing.
    pub fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        for Entry { key, variant } in entries {
            let known = self
                .shelf(&key)
                .and_then(|shelf| shelf.objects.get(key.name.as_str()));
            let known = known.map_or(&[][..], |variants| variants);
            if !known.contains(&variant) {
                let others = known
                    .iter()
                    .filter(|other| other.file != variant.file)
                    .cloned();
                let variants = others.chain([variant.clone()]).collect();
                self.open(&key).insert(key.name.as_str().into(), variants);
            }
        }
    }

    /// As `extend`, on all cores. Neither the entries nor what it holds may be from files.
    pub fn extend_from_cluster(&mut self, entries: impl IntoParallelIterator<Item = Entry>) {
        let empty = Self::new(&Needs::default());
        let parts = entries.into_par_iter().fold_with(empty, |mut part, entry| {
            let Entry { key, variant } = entry;
            part.open(&key)
                .insert(key.name.as_str().into(), [variant].into());
            part
        });
        for part in Vec::from_par_iter(parts) {
            for (kind, table) in part.tables {
                let own = Arc::make_mut(self.tables.entry(kind).or_default());
                for (namespace, mut shelf) in Arc::unwrap_or_clone(table) {
                    let own = Shelf::open(own.entry(namespace).or_default());
                    own.append(Shelf::open(&mut shelf));
                }
            }
        }
        self.nodes = Arc::default();
    }

    /// Makes `entries` all that is held of one live object. With none, it is removed.
    pub fn replace(&mut self, key: &Key, entries: Vec<Entry>) {
        let mut gone = self
            .shelf(key)
            .map_or_else(Vec::new, |shelf| shelf.with_parts(&key.name));
        gone.retain(|name| entries.iter().all(|entry| entry.key.name != **name));
        for name in gone {
            self.remove(key, &name);
        }
        self.extend(entries);
    }

    /// Makes `entries` all that is held of one kind, as after a fresh list.
    pub fn replace_kind(&mut self, kind: &Kind, entries: Vec<Entry>) {
        let listed: BTreeSet<&Key> = entries.iter().map(|entry| &entry.key).collect();
        let gone: Vec<Key> = self
            .keys(kind)
            .filter(|key| !listed.contains(key))
            .collect();
        for key in gone {
            self.remove(&key, &key.name);
        }
        self.extend(entries);
    }

    fn keys(&self, kind: &Kind) -> impl Iterator<Item = Key> {
        let shelves = self
            .tables
            .get(kind)
            .into_iter()
            .flat_map(|table| table.iter());
        shelves.flat_map(move |(namespace, shelf)| {
            shelf.objects.keys().map(move |name| Key {
                kind: kind.clone(),
                namespace: namespace.to_string(),
                name: name.to_string(),
            })
        })
    }

    /// How many objects of each kind it holds, not counting their copies in other API versions.
    pub fn sizes(&self) -> impl Iterator<Item = (&Kind, usize)> {
        let tables = self
            .tables
            .iter()
            .filter(|(kind, _)| kind.version.is_none());
        tables.map(|(kind, table)| (kind, table.values().map(|shelf| shelf.objects.len()).sum()))
    }

    /// The matching objects by kind, namespace and name: of each identity, the one nearest to
    /// `query.from`.
    pub fn search<'a>(
        &'a self,
        kind: &'a Kind,
        query: &'a Query,
    ) -> impl Iterator<Item = &'a Value> {
        let any_workload = kind.is_workload();
        let topmost_only = any_workload || query.topmost_only;
        self.tables
            .iter()
            .filter(move |(held, _)| self.is_table_of(held, kind))
            .flat_map(|(held, table)| shelves(held, table, query.namespace))
            .flat_map(|shelf| shelf.search(query, self.needs.workloads()))
            .filter(move |variant| variant.is_workload || !topmost_only)
            .filter(move |variant| any_workload || !variant.is_part)
            .map(|variant| &variant.value)
    }

    /// The topmost workloads, in groups whose pods can use the same nodes, if those are large enough.
    pub fn workloads_by_choice_of_nodes(&self) -> impl Iterator<Item = &[Value]> {
        let kind = Kind::parse(WORKLOAD);
        self.tables
            .iter()
            .filter(move |(held, _)| self.is_table_of(held, &kind))
            .flat_map(|(_, table)| table.values())
            .flat_map(|shelf| shelf.by_choice_of_nodes(self.needs.workloads()))
            .map(Vec::as_slice)
    }

    /// The namespaces that hold objects of exactly this kind.
    pub fn namespaces_with(&self, kind: &Kind) -> impl Iterator<Item = &Arc<str>> + use<'_> {
        self.tables
            .get(kind)
            .into_iter()
            .flat_map(|table| table.keys())
    }

    /// The namespaces that hold any of these kinds. Cluster-scoped objects are under `default`.
    pub fn revisions(&self, kinds: &[Kind]) -> BTreeMap<Arc<str>, Revision> {
        let mut revisions = BTreeMap::<_, Revision>::new();
        for (held, table) in &self.tables {
            if kinds.iter().any(|kind| self.is_table_of(held, kind)) {
                for (namespace, shelf) in table.iter() {
                    let revision = revisions.entry(namespace.clone()).or_default();
                    revision.0.push(Arc::downgrade(shelf));
                }
            }
        }
        revisions
    }

    fn is_table_of(&self, held: &Kind, wanted: &Kind) -> bool {
        let group = held.group.as_deref().unwrap_or_default();
        let is_of_kind = if wanted.is_workload() {
            self.needs.workloads().includes(&held.name, group)
        } else {
            wanted.is(&held.name, group)
        };
        is_of_kind && held.version == wanted.version
    }

    pub fn find(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        from: Option<&Path>,
    ) -> Option<Value> {
        let query = Query {
            namespace: Some(namespace),
            name: Some(name),
            from,
            ..Query::default()
        };
        self.search(kind, &query).next().cloned()
    }

    /// The Namespace of this name. Undefined if it is not held, or if the name is empty.
    pub fn namespace(&self, name: &str, from: Option<&Path>) -> Value {
        if name.is_empty() {
            return Value::Undefined;
        }
        let found = self.find(&Kind::in_group("Namespace", ""), "", name, from);
        found.unwrap_or(Value::Undefined)
    }

    /// The Nodes and pools.
    pub fn nodes(&self) -> &Arc<NodeIndex> {
        self.nodes.get_or_init(|| {
            let tables = self.tables.iter().filter(|(kind, _)| holds_nodes(kind));
            let variants = tables
                .flat_map(|(_, table)| table.values())
                .flat_map(|shelf| shelf.objects.values());
            let nodes = variants.filter_map(|variants| nearest(variants, None));
            Arc::new(NodeIndex::new(
                nodes.map(|node| Node::from_object(&node.value)).collect(),
            ))
        })
    }

    fn shelf(&self, key: &Key) -> Option<&Arc<Shelf>> {
        self.tables.get(&key.kind)?.get(key.namespace.as_str())
    }

    fn open(&mut self, key: &Key) -> &mut BTreeMap<Arc<str>, Arc<[Variant]>> {
        if holds_nodes(&key.kind) {
            self.nodes = Arc::default();
        }
        let table = Arc::make_mut(self.tables.entry(key.kind.clone()).or_default());
        Shelf::open(table.entry(key.namespace.as_str().into()).or_default())
    }

    fn remove(&mut self, key: &Key, name: &str) {
        let objects = self.open(key);
        objects.remove(name);
        // Namespaces come and go for as long as a webhook runs.
        if objects.is_empty()
            && let Some(table) = self.tables.get_mut(&key.kind)
        {
            Arc::make_mut(table).remove(key.namespace.as_str());
        }
    }
}

/// The shelf of this namespace, or all shelves.
fn shelves<'a>(
    kind: &Kind,
    table: &'a Table,
    namespace: Option<&str>,
) -> impl Iterator<Item = &'a Arc<Shelf>> + use<'a> {
    let one = namespace.and_then(|namespace| table.get(shelf_name(&kind.name, namespace)));
    let all = namespace.is_none().then(|| table.values());
    all.into_iter().flatten().chain(one)
}

fn holds_nodes(kind: &Kind) -> bool {
    if kind.version.is_some() {
        return false;
    }
    match kind.group.as_deref().unwrap_or_default() {
        "" => kind.name == "Node",
        group => POOL_KINDS
            .iter()
            .any(|pool| pool.split_once('.') == Some((&kind.name, group))),
    }
}

#[cfg(test)]
mod tests;
