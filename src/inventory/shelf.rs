//! The objects of one kind in one namespace, with indexes that are built when first asked for.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::entry::{Variant, nearest};
use crate::model::{Fields, LabelSelector, Operator, Value, Workloads};

/// What to look for. Every field that is given must match.
#[derive(Debug, Default)]
pub struct Query<'a> {
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub owner_kind: Option<&'a str>,
    /// The Helm release.
    pub release: Option<&'a str>,
    /// On the object's own labels.
    pub selector: Option<LabelSelector>,
    /// On the labels of the pods that it makes.
    pub pod_selector: Option<LabelSelector>,
    /// Leaves out the objects that another workload made.
    pub topmost_only: bool,
    /// The file of the object that asks.
    pub from: Option<&'a Path>,
}

#[derive(Clone, Copy)]
enum Facet {
    OwnerKind,
    Release,
    Label,
    PodLabel,
}

impl Facet {
    fn terms(self, object: &Value, workloads: &Workloads) -> Vec<String> {
        let pairs = |labels: &Value| {
            labels
                .entries()
                .map(|(key, value)| format!("{key}={}", value.spelling()))
                .collect()
        };
        let metadata = object.field("metadata");
        match self {
            Self::OwnerKind => metadata
                .field("ownerReferences")
                .items()
                .iter()
                .map(|owner| owner.field("kind").spelling())
                .collect(),
            Self::Release => {
                let names = [
                    metadata.at(&["annotations", "meta.helm.sh/release-name"]),
                    metadata.at(&["labels", "app.kubernetes.io/instance"]),
                    metadata.at(&["labels", "release"]),
                ];
                names
                    .into_iter()
                    .filter_map(Fields::text)
                    .map(str::to_owned)
                    .collect()
            }
            Self::Label => pairs(metadata.field("labels")),
            Self::PodLabel => pairs(workloads.template(object).at(&["metadata", "labels"])),
        }
    }
}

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
        let named = |name: &str| self.objects.get(name);
        let candidates: Box<dyn Iterator<Item = &Arc<[Variant]>>> =
            match (query.name, self.narrowest(query, workloads)) {
                (Some(name), _) if !self.has_parts() => Box::new(named(name).into_iter()),
                (_, Some(names)) => Box::new(names.iter().filter_map(move |name| named(name))),
                _ => Box::new(self.objects.values()),
            };
        candidates
            .filter_map(|variants| nearest(variants, query.from))
            .filter(|variant| query.accepts(&variant.value, workloads))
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
        let mut terms: Vec<(Facet, String)> = Vec::new();
        terms.extend(
            query
                .owner_kind
                .map(|kind| (Facet::OwnerKind, kind.to_owned())),
        );
        terms.extend(
            query
                .release
                .map(|release| (Facet::Release, release.to_owned())),
        );
        for (facet, selector) in [
            (Facet::Label, &query.selector),
            (Facet::PodLabel, &query.pod_selector),
        ] {
            let exact = selector.iter().flat_map(|selector| &selector.0);
            let exact =
                exact.filter(|wanted| wanted.operator == Operator::In && wanted.values.len() == 1);
            terms.extend(
                exact.map(|wanted| (facet, format!("{}={}", wanted.key, wanted.values[0]))),
            );
        }
        let names = |(facet, term): (Facet, String)| {
            self.index(facet, workloads)
                .get(&term)
                .map_or(&[][..], Vec::as_slice)
        };
        terms.into_iter().map(names).min_by_key(|names| names.len())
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

impl Query<'_> {
    fn accepts(&self, object: &Value, workloads: &Workloads) -> bool {
        let has = |facet: Facet, term: Option<&str>| {
            term.is_none_or(|term| facet.terms(object, workloads).iter().any(|own| own == term))
        };
        let selects = |selector: &Option<LabelSelector>, holder: &Value| {
            selector
                .as_ref()
                .is_none_or(|selector| selector.matches(holder.at(&["metadata", "labels"])))
        };
        self.name
            .is_none_or(|name| object.at(&["metadata", "name"]).spelling() == name)
            && has(Facet::OwnerKind, self.owner_kind)
            && has(Facet::Release, self.release)
            && selects(&self.selector, object)
            && selects(&self.pod_selector, workloads.template(object))
    }
}
