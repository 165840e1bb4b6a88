//! From the kinds that rules declare to the resources that a registration and a role name.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::Engine;
use crate::model::kinds::{Kind, known, plural};
use crate::model::text::some_of;
use crate::policy::Rule;
use crate::webhook::POD_SUBRESOURCES;

const EVERY: &str = "*";
/// Kinds that are never stored, and reach a webhook as another resource's subresource.
const SUBRESOURCES: [(&str, &str, &str); 3] = [
    ("Scale", EVERY, "*/scale"),
    ("Eviction", "", "pods/eviction"),
    ("Binding", "", "pods/binding"),
];

/// Resource names, by API group.
pub(super) type Resources = BTreeMap<String, BTreeSet<String>>;

pub struct Kinds {
    /// Nodes are named apart, though a wildcard here takes them in.
    pub(super) judged: Resources,
    pub(super) judges_nodes: bool,
    pub(super) watched: Resources,
    pub(super) audited: Resources,
    /// Whether the role lets the periodic audit list what is judged.
    pub(super) audits: bool,
    pub notices: Vec<String>,
}

impl Kinds {
    /// `plurals` holds the resource names that do not follow from their kind.
    pub fn of(engine: &Engine, plurals: &BTreeMap<String, String>, audits: bool) -> Self {
        let (every, workloads) = ([Kind::parse(EVERY)], &engine.config().workloads);
        let rules: Vec<&Rule> = engine
            .rules()
            .iter()
            .filter(|rule| !rule.combined)
            .collect();
        let named = rules.iter().flat_map(|rule| {
            if rule.kinds.is_empty() {
                &every[..]
            } else {
                &rule.kinds
            }
        });
        let (judged, watched) = (workloads.expand(named), engine.needs().kinds());

        let subresource = |kind: &Kind| {
            SUBRESOURCES
                .into_iter()
                .find(|(name, ..)| *name == kind.name)
        };
        let resource = |kind: &Kind| match subresource(kind) {
            Some((_, group, name)) => (group.to_owned(), name.to_owned()),
            None => {
                let name = plurals
                    .get(&kind.name)
                    .cloned()
                    .unwrap_or_else(|| plural(&kind.name));
                (kind.group.clone().unwrap_or_else(|| EVERY.into()), name)
            }
        };
        let is_judged = |name| judged.iter().any(|kind| kind.is(name, ""));
        let of_pods = POD_SUBRESOURCES.iter().filter(|_| is_judged("Pod"));
        let of_pods = of_pods.map(|name| (String::new(), format!("pods/{name}")));
        let not_nodes = judged
            .iter()
            .filter(|kind| **kind != Kind::in_group("Node", ""));
        let stored = judged.iter().filter(|kind| subresource(kind).is_none());

        let mut notices = Vec::new();
        let open: Vec<&str> = rules
            .iter()
            .filter(|rule| rule.kinds.is_empty())
            .map(|rule| &*rule.id)
            .collect();
        if !open.is_empty() {
            let rules = some_of(&open, open.len());
            notices
                .push(format!("the webhook is registered for every kind; to narrow it, declare `kinds` for {rules}"));
        }
        let is_unbounded = |kind: &Kind| kind.name == EVERY && kind.is("Secret", "");
        if watched.iter().any(is_unbounded) || (audits && judged.iter().any(is_unbounded)) {
            notices.push(
                "the role may list every kind, and RBAC cannot leave Secrets out of that".into(),
            );
        }
        let custom = rules
            .iter()
            .filter(|rule| !rule.builtin)
            .flat_map(|rule| [&rule.kinds, &rule.declared_inventory]);
        let is_guess = |kind: &&Kind| {
            let is_certain = kind.name == EVERY
                || plurals.contains_key(&kind.name)
                || subresource(kind).is_some();
            !is_certain && known().all(|known| known.name != kind.name)
        };
        let mapped = [Kind::parse("Workload")];
        for kind in workloads
            .expand(custom.flatten().chain(&mapped))
            .iter()
            .filter(is_guess)
        {
            let (kind, guess) = (&kind.name, plural(&kind.name));
            notices.push(format!(
                "{kind} is taken to be served as `{guess}`; if not, pass --resource {kind}=NAME"
            ));
        }
        Self {
            judged: by_group(not_nodes.map(resource).chain(of_pods)),
            judges_nodes: is_judged("Node"),
            watched: by_group(watched.iter().map(resource)),
            audited: by_group(stored.map(resource)),
            audits,
            notices,
        }
    }
}

fn by_group(resources: impl Iterator<Item = (String, String)>) -> Resources {
    let mut groups = Resources::new();
    for (group, name) in resources {
        groups.entry(group).or_default().insert(name);
    }
    // The API server refuses a registration that names a resource beside `*`.
    for names in groups.values_mut().filter(|names| names.contains(EVERY)) {
        names.retain(|name| name == EVERY || name.contains('/'));
    }
    groups
}
