//! The objects of one kind in one namespace, with indexes that are built when first asked for.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use super::entry::{Variant, nearest};
use super::likeness;
use super::query::{Facet, Query};
use crate::model::{Fields, Value, Workloads};

/// The names of the objects that have each term.
type Index = HashMap<String, Vec<Arc<str>>>;
type Names<'a> = Box<dyn Iterator<Item = &'a Arc<str>> + 'a>;

#[derive(Debug, Default)]
pub struct Shelf {
    pub(super) objects: BTreeMap<Arc<str>, Arc<[Variant]>>,
    indexes: Indexes,
}

#[derive(Debug, Default)]
struct Indexes {
    by_facet: [OnceLock<Index>; Facet::COUNT],
    /// As `Facet::Release`, with one name for each placement.
    placements: OnceLock<Index>,
    by_choice_of_nodes: OnceLock<Vec<Vec<Value>>>,
}

impl Shelf {
    /// The shelf to change, without its indexes. Snapshots that share it keep the old one.
    pub(super) fn open(shelf: &mut Arc<Self>) -> &mut BTreeMap<Arc<str>, Arc<[Variant]>> {
        let opened = Arc::make_mut(shelf);
        opened.indexes = Default::default();
        &mut opened.objects
    }

    pub(super) fn search<'a>(
        &'a self,
        query: &'a Query,
        workloads: &'a Workloads,
    ) -> impl Iterator<Item = &'a Variant> {
        let candidates: Box<dyn Iterator<Item = &Arc<[Variant]>>> = match query.name {
            Some(name) if !self.has_parts() => Box::new(self.objects.get(name).into_iter()),
            _ => match self.narrowest(query, workloads) {
                Some(names) => Box::new(names.filter_map(|name| self.objects.get(name))),
                None => Box::new(self.objects.values()),
            },
        };
        candidates
            .filter_map(|variants| nearest(variants, query.from))
            .filter(|variant| query.accepts(&variant.value, workloads))
    }

    /// The names under which the shelf holds this object and its parts.
    pub(super) fn with_parts(&self, name: &str) -> Vec<Arc<str>> {
        let prefix = format!("{name}/");
        let from_prefix = (Bound::Included(prefix.as_str()), Bound::Unbounded);
        self.objects
            .range::<str, _>(from_prefix)
            .take_while(|(name, _)| name.starts_with(&prefix))
            .chain(self.objects.get_key_value(name))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Only ClusterServiceVersions have parts, which stand under their holder's name.
    fn has_parts(&self) -> bool {
        let first = self
            .objects
            .values()
            .next()
            .and_then(|variants| variants.first());
        first.is_some_and(|first| {
            first.is_part || first.value.field("kind").str() == "ClusterServiceVersion"
        })
    }

    /// The workloads, in groups whose pods can use the same nodes, if those are large enough.
    pub(super) fn by_choice_of_nodes(&self, workloads: &Workloads) -> &[Vec<Value>] {
        self.indexes.by_choice_of_nodes.get_or_init(|| {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            let variants = self.objects.values().filter_map(|all| nearest(all, None));
            for Variant { value, .. } in variants.filter(|variant| variant.is_workload) {
                let key = likeness::choice_of_nodes(value, workloads);
                groups.entry(key).or_default().push(value.clone());
            }
            groups.into_values().collect()
        })
    }

    /// The fewest names that an index gives for this query, in order.
    fn narrowest(&self, query: &Query, workloads: &Workloads) -> Option<Names<'_>> {
        if let Some(release) = query.release.filter(|_| query.one_per_placement) {
            return Some(Box::new(names(self.placements(workloads), release).iter()));
        }
        if let Some(terms) = query.selector_terms() {
            let index = self.index(Facet::Selector, workloads);
            let found: BTreeSet<_> = terms.iter().flat_map(|term| names(index, term)).collect();
            return Some(Box::new(found.into_iter()));
        }
        let terms = query.required_terms().into_iter();
        let lists = terms.map(|(facet, term)| names(self.index(facet, workloads), &term));
        Some(Box::new(lists.min_by_key(|names| names.len())?.iter()))
    }

    fn index(&self, facet: Facet, workloads: &Workloads) -> &Index {
        self.indexes.by_facet[facet as usize].get_or_init(|| {
            let mut index = Index::new();
            for (name, variants) in &self.objects {
                for variant in variants.iter() {
                    let mut terms = facet.terms(&variant.value, workloads);
                    if matches!(facet, Facet::Selector) {
                        terms.sort_by_key(|term| names(&index, term).len());
                        terms.truncate(1);
                    }
                    add(&mut index, terms, name);
                }
            }
            index
        })
    }

    fn placements(&self, workloads: &Workloads) -> &Index {
        self.indexes.placements.get_or_init(|| {
            let mut index = Index::new();
            let mut seen = BTreeSet::new();
            for (name, variants) in &self.objects {
                for variant in variants.iter() {
                    let mut releases = Facet::Release.terms(&variant.value, workloads);
                    // Which of several variants counts depends on who asks, so none stands for others.
                    if variants.len() == 1 {
                        let placement = likeness::placement(variant, workloads);
                        releases.retain(|it| seen.insert((it.clone(), placement.clone())));
                    }
                    add(&mut index, releases, name);
                }
            }
            index
        })
    }
}

fn names<'a>(index: &'a Index, term: &str) -> &'a [Arc<str>] {
    index.get(term).map_or(&[], Vec::as_slice)
}

fn add(index: &mut Index, terms: Vec<String>, name: &Arc<str>) {
    for term in terms {
        let names = index.entry(term).or_default();
        if names.last() != Some(name) {
            names.push(name.clone());
        }
    }
}

impl Clone for Shelf {
    fn clone(&self) -> Self {
        Self {
            objects: self.objects.clone(),
            indexes: Default::default(),
        }
    }
}
