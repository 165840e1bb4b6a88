//! A search of the inventory, and the facets of an object by which an index can answer it.

use std::path::Path;

use crate::model::{Fields, LabelSelector, Operator, Requirement, Value, Workloads};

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
    /// The labels of a pod that its own selector matches.
    pub selects: Option<&'a Value>,
    /// The workload that it is an autoscaler of.
    pub scales: Option<&'a Value>,
    /// Of a release's workloads that are placed alike, only one is wanted.
    pub one_per_placement: bool,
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
    ScaleTarget,
    /// The labels that its selector demands. An index has it under only one of them.
    Selector,
}

/// The term of a selector that demands no one label.
const ANY_LABEL: &str = "";

impl Facet {
    pub const COUNT: usize = Self::Selector as usize + 1;

    pub fn terms(self, object: &Value, workloads: &Workloads) -> Vec<String> {
        let metadata = object.field("metadata");
        match self {
            Self::OwnerKind => owner_kinds(metadata),
            Self::Release => release_names(metadata),
            Self::Label => label_terms(metadata.field("labels")),
            Self::PodLabel => label_terms(workloads.template(object).at(&["metadata", "labels"])),
            Self::ScaleTarget => {
                let target = object.at(&["spec", "scaleTargetRef"]);
                vec![target_term(target.field("kind"), target.field("name"))]
            }
            Self::Selector => {
                let mut terms = own_selector(object).map_or(Vec::new(), |it| demanded_terms(&it));
                if terms.is_empty() {
                    terms.push(ANY_LABEL.to_owned());
                }
                terms
            }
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

fn label_terms(labels: &Value) -> Vec<String> {
    labels
        .entries()
        .map(|(key, value)| format!("{key}={}", value.spelling()))
        .collect()
}

fn target_term(kind: &Value, name: &Value) -> String {
    format!("{}/{}", kind.spelling(), name.spelling())
}

fn demanded_terms(selector: &LabelSelector) -> Vec<String> {
    let mut terms = Vec::new();
    for wanted in &selector.0 {
        if let [value] = &wanted.values[..]
            && wanted.operator == Operator::In
        {
            terms.push(format!("{}={value}", wanted.key));
        }
    }
    terms
}

/// `None` if it selects nothing, as a Service with an empty selector does.
fn own_selector(object: &Value) -> Option<LabelSelector> {
    let written = object.at(&["spec", "selector"]);
    if object.field("kind").str() != "Service" {
        return (!written.is_absent()).then(|| LabelSelector::from_value(written));
    }
    let pairs = written.entries();
    let pairs = pairs.map(|(key, value)| Requirement::equals(key, value.spelling()));
    Some(LabelSelector(pairs.collect())).filter(|selector| !selector.0.is_empty())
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
            let demanded = selector.iter().flat_map(demanded_terms);
            terms.extend(demanded.map(|term| (facet, term)));
        }
        terms.extend(self.scale_target().map(|term| (Facet::ScaleTarget, term)));
        terms
    }

    /// The terms of `Facet::Selector`, one of which every matching object is indexed under.
    pub(super) fn selector_terms(&self) -> Option<Vec<String>> {
        let mut terms = label_terms(self.selects?);
        terms.push(ANY_LABEL.to_owned());
        Some(terms)
    }

    fn scale_target(&self) -> Option<String> {
        let workload = self.scales?;
        let name = workload.at(&["metadata", "name"]);
        Some(target_term(workload.field("kind"), name))
    }

    pub(super) fn accepts(&self, object: &Value, workloads: &Workloads) -> bool {
        self.name
            .is_none_or(|name| object.at(&["metadata", "name"]).spelling() == name)
            && Facet::OwnerKind.has(self.owner_kind, object, workloads)
            && Facet::Release.has(self.release, object, workloads)
            && selects(self.selector.as_ref(), || object)
            && selects(self.pod_selector.as_ref(), || workloads.template(object))
            && Facet::ScaleTarget.has(self.scale_target().as_deref(), object, workloads)
            && self
                .selects
                .is_none_or(|labels| own_selector(object).is_some_and(|it| it.matches(labels)))
    }
}

/// Without a selector, the object is not even looked at.
fn selects<'a>(selector: Option<&LabelSelector>, object: impl Fn() -> &'a Value) -> bool {
    selector.is_none_or(|selector| selector.matches(object().at(&["metadata", "labels"])))
}
