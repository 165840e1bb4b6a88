//! A search of the inventory, and the facets of an object by which an index can answer it.

use std::path::Path;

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

/// A property by which objects are indexed. Its values are *terms*, such as `app=web`.
#[derive(Clone, Copy)]
pub enum Facet {
    OwnerKind,
    Release,
    Label,
    PodLabel,
}

impl Facet {
    pub fn terms(self, object: &Value, workloads: &Workloads) -> Vec<String> {
        let metadata = object.field("metadata");
        match self {
            Self::OwnerKind => owner_kinds(metadata),
            Self::Release => release_names(metadata),
            Self::Label => label_terms(metadata),
            Self::PodLabel => label_terms(workloads.template(object).field("metadata")),
        }
    }

    fn has(self, term: Option<&str>, object: &Value, workloads: &Workloads) -> bool {
        term.is_none_or(|term| self.terms(object, workloads).iter().any(|own| own == term))
    }
}

fn owner_kinds(metadata: &Value) -> Vec<String> {
    let owners = metadata.field("ownerReferences").items().iter();
    owners.map(|owner| owner.field("kind").spelling()).collect()
}

fn release_names(metadata: &Value) -> Vec<String> {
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

fn label_terms(metadata: &Value) -> Vec<String> {
    let labels = metadata.field("labels").entries();
    labels
        .map(|(key, value)| format!("{key}={}", value.spelling()))
        .collect()
}

impl Query<'_> {
    /// The terms that every matching object has.
    pub(super) fn required_terms(&self) -> Vec<(Facet, String)> {
        let mut terms = Vec::new();
        if let Some(kind) = self.owner_kind {
            terms.push((Facet::OwnerKind, kind.to_owned()));
        }
        if let Some(release) = self.release {
            terms.push((Facet::Release, release.to_owned()));
        }
        for (facet, selector) in [
            (Facet::Label, &self.selector),
            (Facet::PodLabel, &self.pod_selector),
        ] {
            for wanted in selector.iter().flat_map(|selector| &selector.0) {
                if let [value] = &wanted.values[..]
                    && wanted.operator == Operator::In
                {
                    terms.push((facet, format!("{}={value}", wanted.key)));
                }
            }
        }
        terms
    }

    pub(super) fn accepts(&self, object: &Value, workloads: &Workloads) -> bool {
        self.name
            .is_none_or(|name| object.at(&["metadata", "name"]).spelling() == name)
            && Facet::OwnerKind.has(self.owner_kind, object, workloads)
            && Facet::Release.has(self.release, object, workloads)
            && selects(self.selector.as_ref(), object)
            && selects(self.pod_selector.as_ref(), workloads.template(object))
    }
}

fn selects(selector: Option<&LabelSelector>, object: &Value) -> bool {
    selector.is_none_or(|selector| selector.matches(object.at(&["metadata", "labels"])))
}
