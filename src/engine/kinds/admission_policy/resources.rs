//! From the resources that a policy names to the kinds that Moorline gathers for it.

use std::collections::BTreeSet;

use super::matching::{ANY, ResourceRule, split};
use crate::engine::kinds::schema::built_in_kinds;
use crate::model::kinds::{EVERY_KIND, Kind, POD_SUBRESOURCES, plural};

#[derive(Default)]
pub struct Coverage {
    pub kinds: BTreeSet<Kind>,
    /// The operations and resources that are named and never judged.
    pub gaps: BTreeSet<String>,
}

impl Coverage {
    pub fn of(rules: &[ResourceRule]) -> Self {
        let mut coverage = Self::default();
        for rule in rules {
            let unjudged = ["DELETE", "CONNECT"].into_iter();
            let named = unjudged.filter(|it| rule.operations.iter().any(|own| own == it));
            coverage.gaps.extend(named.map(str::to_owned));
            if rule.covers("CREATE") || rule.covers("UPDATE") {
                coverage.add_resources(rule);
            }
        }
        coverage
    }

    fn add_resources(&mut self, rule: &ResourceRule) {
        for resource in &rule.resources {
            let groups = rule.api_groups.iter();
            let kinds: Vec<Kind> = groups.flat_map(|it| kinds_of(it, resource)).collect();
            if kinds.is_empty() {
                self.gaps.insert(format!("`{resource}`"));
            }
            self.kinds.extend(kinds);
        }
    }

    pub fn has_every_kind(&self) -> bool {
        self.kinds.contains(&Kind::parse(EVERY_KIND))
    }
}

/// The kinds of the objects that requests to this resource carry.
fn kinds_of(group: &str, written: &str) -> Vec<Kind> {
    let (resource, subresource) = split(written);
    let is_pods = matches!(group, "" | ANY) && matches!(resource, "pods" | ANY);
    match subresource {
        "" | ANY => stored_kinds(group, resource),
        "scale" => vec![Kind::new("Scale", None)],
        "eviction" if is_pods => vec![Kind::new("Eviction", None)],
        "binding" if is_pods => vec![Kind::new("Binding", None)],
        _ if is_pods && POD_SUBRESOURCES.contains(&subresource) => vec![Kind::in_group("Pod", "")],
        _ => Vec::new(),
    }
}

/// A custom resource's name does not tell its kind, so all kinds of its group stand for it.
fn stored_kinds(group: &str, resource: &str) -> Vec<Kind> {
    let group = Some(group).filter(|group| *group != ANY);
    let in_group = built_in_kinds().filter(|known| group.is_none_or(|it| it == known.group()));
    let is_built_in = group.is_some() && in_group.clone().next().is_some();
    let mut named = in_group.filter(|known| plural(known.name) == resource);
    match named.next() {
        Some(known) => vec![Kind::new(known.name, group)],
        None if is_built_in && resource != ANY => Vec::new(),
        None => vec![Kind::new(EVERY_KIND, group)],
    }
}
