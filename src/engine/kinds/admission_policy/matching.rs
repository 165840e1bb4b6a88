//! A policy's `matchConstraints`, or a binding's `matchResources`.

use serde::Deserialize;

use super::attributes::Attributes;
use crate::engine::kinds::selectors::{self, WrittenSelector};
use crate::model::kinds::{group_of, is_namespace, version_of};
use crate::model::{FieldPath, Fields, LabelSelector, Problem, Value};
use crate::policy::{Document, or_default};

pub const ANY: &str = "*";
const OPERATIONS: [&str; 5] = [ANY, "CREATE", "UPDATE", "DELETE", "CONNECT"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    #[serde(deserialize_with = "or_default")]
    resource_rules: Vec<ResourceRule>,
    #[serde(deserialize_with = "or_default")]
    exclude_resource_rules: Vec<ResourceRule>,
    #[serde(deserialize_with = "or_default")]
    match_policy: MatchPolicy,
    #[serde(rename = "namespaceSelector")]
    _namespace_selector: Option<WrittenSelector>,
    #[serde(rename = "objectSelector")]
    _object_selector: Option<WrittenSelector>,
}

#[derive(Default, Deserialize, PartialEq)]
enum MatchPolicy {
    Exact,
    #[default]
    Equivalent,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ResourceRule {
    pub api_groups: Vec<String>,
    api_versions: Vec<String>,
    pub resources: Vec<String>,
    pub operations: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    resource_names: Vec<String>,
    scope: Option<Scope>,
}

#[derive(Clone, Copy, Deserialize)]
enum Scope {
    #[serde(rename = "*")]
    Any,
    Cluster,
    Namespaced,
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// If the API server serves the version that a rule names, it converts the object to that.
    InOtherVersion,
    Yes,
}

pub struct MatchResources {
    written: Written,
    namespaces: LabelSelector,
    objects: LabelSelector,
}

impl MatchResources {
    pub fn read(document: &Document, at: &FieldPath) -> Result<Self, Problem> {
        let written: Written = document.parse(at)?;
        for (key, rules) in [
            ("resourceRules", &written.resource_rules),
            ("excludeResourceRules", &written.exclude_resource_rules),
        ] {
            for (index, rule) in rules.iter().enumerate() {
                if let Some(cause) = rule.mistake() {
                    return Err(document.problem(&at.clone().key(key).index(index), cause));
                }
            }
        }
        let namespaces = selectors::read(document, &at.clone().key("namespaceSelector"))?;
        let objects = selectors::read(document, &at.clone().key("objectSelector"))?;
        Ok(Self {
            written,
            namespaces: namespaces.unwrap_or_default(),
            objects: objects.unwrap_or_default(),
        })
    }

    /// Empty for every resource.
    pub fn rules(&self) -> &[ResourceRule] {
        &self.written.resource_rules
    }

    pub fn needs_namespaces(&self) -> bool {
        selectors::needs_labels(&self.namespaces)
    }

    /// All but the namespace selector, for a request with this operation.
    pub fn matches(&self, request: &Attributes, operation: &str) -> Match {
        let objects = [&request.object, request.old_object].into_iter();
        let mut present = objects.filter(|object| object.is_object());
        if !present.any(|object| self.objects.matches(object.at(&["metadata", "labels"]))) {
            return Match::No;
        }
        let included = match self.rules() {
            [] => Match::Yes,
            rules => self.best_of(rules, request, operation),
        };
        match self.best_of(&self.written.exclude_resource_rules, request, operation) {
            Match::No => included,
            Match::InOtherVersion => included.min(Match::InOtherVersion),
            Match::Yes => Match::No,
        }
    }

    /// An error if the answer depends on a Namespace that is not known.
    pub fn selects_namespace(&self, request: &Attributes) -> Result<bool, String> {
        let (name, namespace): (&str, &Value) = if is_namespace(&request.object) {
            (&request.name, &request.object)
        } else {
            (&request.namespace, &request.namespace_object)
        };
        if name.is_empty() {
            return Ok(true);
        }
        selectors::selects_namespace(&self.namespaces, name, namespace)
    }

    fn best_of(&self, rules: &[ResourceRule], request: &Attributes, operation: &str) -> Match {
        let each = rules.iter().map(|rule| rule.matches(request, operation));
        match each.max().unwrap_or(Match::No) {
            Match::InOtherVersion if self.written.match_policy == MatchPolicy::Exact => Match::No,
            best => best,
        }
    }
}

impl ResourceRule {
    fn mistake(&self) -> Option<String> {
        let mut operations = self.operations.iter();
        if let Some(other) = operations.find(|own| !OPERATIONS.contains(&own.as_str())) {
            let known = OPERATIONS.join(", ");
            return Some(format!("`{other}` is no operation; they are {known}"));
        }
        let lists = [
            ("apiGroups", &self.api_groups),
            ("apiVersions", &self.api_versions),
            ("operations", &self.operations),
            ("resources", &self.resources),
        ];
        let (key, _) = lists.into_iter().find(|(_, list)| list.is_empty())?;
        Some(format!("`{key}` cannot be empty"))
    }

    pub fn covers(&self, operation: &str) -> bool {
        lists(&self.operations, operation)
    }

    fn matches(&self, request: &Attributes, operation: &str) -> Match {
        let is_in_scope = match self.scope {
            Some(Scope::Cluster) => request.namespace.is_empty(),
            Some(Scope::Namespaced) => !request.namespace.is_empty(),
            Some(Scope::Any) | None => true,
        };
        let (group, version) = match request.admission.field("resource") {
            Value::Undefined => (group_of(&request.object), version_of(&request.object)),
            resource => (
                resource.field("group").str(),
                resource.field("version").str(),
            ),
        };
        let fits = is_in_scope
            && self.covers(operation)
            && lists(&self.api_groups, group)
            && self.resources.iter().any(|own| names(own, request))
            && (self.resource_names.is_empty() || self.resource_names.contains(&request.name));
        match fits {
            true if lists(&self.api_versions, version) => Match::Yes,
            // The core group has no other version.
            true if !group.is_empty() => Match::InOtherVersion,
            _ => Match::No,
        }
    }
}

fn lists(list: &[String], wanted: &str) -> bool {
    list.iter().any(|own| own == ANY || own == wanted)
}

/// A resource and its subresource, which is empty if there is none.
pub fn split(resource: &str) -> (&str, &str) {
    resource.split_once('/').unwrap_or((resource, ""))
}

fn names(written: &str, request: &Attributes) -> bool {
    let (resource, subresource) = split(written);
    (resource == ANY || request.resources.iter().any(|own| own == resource))
        && (subresource == ANY || subresource == request.admission.field("subResource").str())
}
