//! The objects of one kind in one namespace, with indexes that are built when first asked for.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use super::entry::{Variant, nearest};
use super::query::{Facet, Query};
use crate::model::{Fields, Workloads};

/// The names of the objects that have each term.
type Index = HashMap<String, Vec<Arc<str>>>;

#[derive(Debug, Default)]
pub struct Shelf {
    pub(super) objects: BTreeMap<Arc<str>, Arc<[Variant]>>,
    indexes: [OnceLock<Index>; 4],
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
        let candidates: Box<dyn Iterator<Item = &Arc<[Variant]>>> =
            match (query.name, self.narrowest(query, workloads)) {
                (Some(name), _) if !self.has_parts() => {
                    Box::new(self.objects.get(name).into_iter())
                }
                (_, Some(names)) => {
                    Box::new(names.iter().filter_map(|name| self.objects.get(name)))
                }
                _ => Box::new(self.objects.values()),
            };
        candidates
            .filter_map(|variants| nearest(variants, query.from))
            .filter(|variant| query.accepts(&variant.value, workloads))
    }

    /// Those that are here of this name, and of the names of its parts.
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

    /// The shortest list of names that an index gives for this query.
    fn narrowest(&self, query: &Query, workloads: &Workloads) -> Option<&[Arc<str>]> {
        let terms = query.required_terms().into_iter();
        terms
            .map(|(facet, term)| self.index(facet, workloads).get(&term))
            .map(|names| names.map_or(&[][..], Vec::as_slice))
            .min_by_key(|names| names.len())
    }

    fn index(&self, facet: Facet, workloads: &Workloads) -> &Index {
        self.indexes[facet as usize].get_or_init(|| {
            let mut index = Index::new();
            for (name, variants) in &self.objects {
                for term in variants
                    .iter()
                    .flat_map(|variant| facet.terms(&variant.value, workloads))
                {
                    let names = index.entry(term).or_default();
                    if names.last() != Some(name) {
                        names.push(name.clone());
                    }
                }
            }
            index
        })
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
