//! Has the API server send the kinds that Policies judge.
//!
//! Each webhook that `install` prints has a twin with the same exclusions and no rules. Only the
//! twins' rules are written here, so an upgrade neither resets them nor sees them as drift.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde::Deserialize;
use serde_json::json;

use crate::cluster::{Connection, Resource};
use crate::engine::Engine;
use crate::model::kinds::{EVERY_KIND, Kind, POD_SUBRESOURCES, plural, subresource};
use crate::policy::Rule;
use crate::webhook::registration::takes;

/// What a twin's name has before that of its webhook.
pub const WEBHOOK_PREFIX: &str = "policies-";
const WILDCARD: &str = "*";

/// A resource's group and name.
type Target = (String, String);

/// The API server has a webhook configuration for each.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Validating,
    Mutating,
}

impl Stage {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Validating => "ValidatingWebhookConfiguration",
            Self::Mutating => "MutatingWebhookConfiguration",
        }
    }

    /// The kinds that this rule needs to be sent.
    pub fn kinds_of(self, rule: &Rule, engine: &Engine) -> Vec<Kind> {
        match self {
            Self::Validating => engine.kinds_judged_by(rule),
            Self::Mutating => engine.kinds_mutated_by(rule),
        }
    }
}

pub struct Registration<'a> {
    pub connection: &'a Connection,
    /// That of a [`Stage`].
    pub kind: &'static str,
    pub name: &'a str,
}

/// The resources through which each kind reaches a webhook.
#[derive(Default)]
pub struct Targets(BTreeMap<Kind, Vec<Target>>);

/// The result of [`Registration::follow`].
pub struct Followed {
    pub has_changed: bool,
    /// The kinds that are not sent even so.
    pub unsent: BTreeSet<Kind>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Webhook {
    name: String,
    rules: Vec<RuleWithOperations>,
}

impl Targets {
    pub async fn discover(
        connection: &Connection,
        kinds: BTreeSet<Kind>,
        stage: Stage,
    ) -> Result<Self, String> {
        let named = kinds.iter().filter(|kind| kind.name != EVERY_KIND);
        let named = Vec::from_iter(named.cloned());
        let discovery = connection.discover(&named).await;
        let served = discovery.map_err(|problem| problem.message)?.resources;
        let targets = kinds
            .into_iter()
            .map(|it| (it.clone(), targets_of(&it, &served, stage)));
        Ok(Self(targets.collect()))
    }

    /// Those for the webhook whose name starts with `role`.
    fn for_role(&self, role: &str) -> BTreeSet<Target> {
        let mut all = BTreeSet::new();
        for (kind, targets) in &self.0 {
            match role {
                "nodes" => all.extend(kind.is("Node", "").then(|| ("".into(), "nodes".into()))),
                _ if *kind == Kind::in_group("Node", "") => {}
                // What controllers write is judged only by rules that name its kind.
                "controllers" if kind.name == EVERY_KIND => {}
                _ => all.extend(targets.iter().cloned()),
            }
        }
        all
    }
}

/// A kind that is not served yet is registered by its likely name, so that its first objects are
/// judged too.
fn targets_of(kind: &Kind, served: &[Resource], stage: Stage) -> Vec<Target> {
    if let Some((group, name)) = subresource(&kind.name) {
        return vec![(group.to_owned(), name.to_owned())];
    }
    let mut targets = Vec::new();
    for resource in served.iter().filter(|it| it.is_meant_by(kind)) {
        targets.push((resource.group().to_owned(), resource.plural.clone()));
    }
    if targets.is_empty() || kind.name == EVERY_KIND {
        let group = kind.group.as_deref().unwrap_or(WILDCARD);
        targets = vec![(group.to_owned(), plural(&kind.name))];
    }
    if kind.is("Pod", "") && stage == Stage::Validating {
        targets.extend(POD_SUBRESOURCES.map(|name| (String::new(), format!("pods/{name}"))));
    }
    targets
}

fn is_taken((group, resource): &Target, rules: &[RuleWithOperations]) -> bool {
    rules.iter().any(|rule| takes(rule, group, resource))
}

impl Registration<'_> {
    pub async fn follow(&self, targets: &Targets) -> Result<Followed, String> {
        let Self { kind, name, .. } = self;
        let followed = self.try_to_follow(targets).await;
        followed.map_err(|error| match error.downcast_ref() {
            Some(kube::Error::Api(status)) => format!("{kind} {name}: {}", status.message),
            _ => format!("{kind} {name}: {error}"),
        })
    }

    async fn try_to_follow(&self, targets: &Targets) -> anyhow::Result<Followed> {
        let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", self.kind);
        let resource = ApiResource::from_gvk(&kind);
        let api = Api::<DynamicObject>::all_with(self.connection.client(), &resource);
        let stored = api.get(self.name).await?;
        let webhooks = Option::<Vec<Webhook>>::deserialize(&stored.data["webhooks"])?;
        let mut webhooks = webhooks.unwrap_or_default();

        let mut changes = Vec::new();
        for index in 0..webhooks.len() {
            if let Some(rules) = rules_of_twin(&webhooks[index].name, &webhooks, targets)
                && rules != webhooks[index].rules
            {
                changes.push(json!({"name": webhooks[index].name, "rules": rules}));
                webhooks[index].rules = rules;
            }
        }
        if !changes.is_empty() {
            let version = &stored.metadata.resource_version;
            let patch = json!({"metadata": {"resourceVersion": version}, "webhooks": changes});
            let params = PatchParams::apply("moorline-policies");
            api.patch(self.name, &params, &Patch::Strategic(patch))
                .await?;
        }
        let rules = Vec::from_iter(webhooks.into_iter().flat_map(|it| it.rules));
        let mut unsent = BTreeSet::new();
        for (kind, targets) in &targets.0 {
            if !targets.iter().all(|target| is_taken(target, &rules)) {
                unsent.insert(kind.clone());
            }
        }
        Ok(Followed {
            has_changed: !changes.is_empty(),
            unsent,
        })
    }
}

/// Nothing if the webhook is no twin.
fn rules_of_twin(
    name: &str,
    all: &[Webhook],
    targets: &Targets,
) -> Option<Vec<RuleWithOperations>> {
    let name = name.strip_prefix(WEBHOOK_PREFIX)?;
    let own = all.iter().find(|webhook| webhook.name == name);
    let (role, _) = name.split_once('.')?;
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for target in targets.for_role(role) {
        if !own.is_some_and(|own| is_taken(&target, &own.rules)) {
            groups.entry(target.0).or_default().push(target.1);
        }
    }
    let scope = match role {
        "kube-system" => "Namespaced",
        "nodes" => "Cluster",
        _ => WILDCARD,
    };
    let mut rules = Vec::new();
    for (group, mut resources) in groups {
        // The API server refuses a rule that names a resource beside `*`.
        if resources.iter().any(|name| name == WILDCARD) {
            resources.retain(|name| name == WILDCARD || name.contains('/'));
        }
        rules.push(RuleWithOperations {
            api_groups: Some(vec![group]),
            api_versions: Some(vec![WILDCARD.to_owned()]),
            operations: Some(vec!["CREATE".to_owned(), "UPDATE".to_owned()]),
            resources: Some(resources),
            scope: Some(scope.to_owned()),
        });
    }
    Some(rules)
}
