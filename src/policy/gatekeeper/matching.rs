//! A constraint's `spec.match`.

use serde::Deserialize;

use super::Document;
use super::document::or_default;
use super::sync::{kinds_in, meant_group};
use crate::model::kinds::{Kind, group_of};
use crate::model::{FieldPath, Fields, LabelSelector, Operator, Problem, Value};

/// The API server gives every Namespace this label.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    #[serde(deserialize_with = "or_default")]
    kinds: Vec<WrittenKinds>,
    scope: Option<Scope>,
    #[serde(deserialize_with = "or_default")]
    namespaces: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    excluded_namespaces: Vec<String>,
    #[serde(rename = "labelSelector")]
    _label_selector: Option<WrittenSelector>,
    #[serde(rename = "namespaceSelector")]
    _namespace_selector: Option<WrittenSelector>,
    #[serde(deserialize_with = "or_default")]
    name: String,
    source: Option<Origin>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenKinds {
    #[serde(deserialize_with = "or_default")]
    api_groups: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    kinds: Vec<String>,
}

impl WrittenKinds {
    /// Why it names no kind that exists.
    fn mistake(&self) -> String {
        match self
            .api_groups
            .iter()
            .find_map(|group| Some((group, meant_group(group)?)))
        {
            Some((group, "")) => format!("`{group}` is not an API group; write `\"\"`"),
            Some((group, meant)) => format!("`{group}` is not an API group; write `{meant}`"),
            None => {
                let name = self.kinds.first().map_or("", String::as_str);
                format!(
                    "{name} is in apiGroups [\"{}\"]",
                    Kind::parse(name).usual_group().unwrap_or_default()
                )
            }
        }
    }
}

/// Read only to refuse a mistyped key, with which a selector would select everything.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenSelector {
    #[serde(rename = "matchLabels")]
    _labels: Option<std::collections::BTreeMap<String, String>>,
    #[serde(rename = "matchExpressions")]
    _expressions: Option<Vec<serde_json::Value>>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Scope {
    #[serde(rename = "*", alias = "")]
    Any,
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Origin {
    #[serde(alias = "")]
    All,
    Original,
    Generated,
}

#[derive(Debug)]
pub struct Match {
    /// Empty for every kind.
    pub kinds: Vec<Kind>,
    written: Written,
    labels: LabelSelector,
    namespace_labels: Option<LabelSelector>,
}

/// An object, and what is known around it.
pub struct Candidate<'a> {
    pub object: &'a Value,
    /// Empty if it is in none.
    pub namespace: &'a str,
    /// That Namespace, or undefined if the inventory lacks it.
    pub namespace_object: &'a Value,
    /// An ExpansionTemplate made it.
    pub generated: bool,
}

pub fn is_namespace(object: &Value) -> bool {
    object.field("kind").str() == "Namespace" && group_of(object).is_empty()
}

/// Gatekeeper's globs have a `*` at either end, or both.
pub(super) fn glob_matches(glob: &str, text: &str) -> bool {
    match (glob.strip_prefix('*'), glob.strip_suffix('*')) {
        (Some(rest), Some(_)) => text.contains(rest.strip_suffix('*').unwrap_or(rest)),
        (Some(end), None) => text.ends_with(end),
        (None, Some(start)) => text.starts_with(start),
        (None, None) => glob == text,
    }
}

impl Match {
    pub(super) fn read(document: &Document) -> Result<Self, Problem> {
        let at = |key| FieldPath::of(&["spec", "match", key]);
        let written: Written = document.parse(&FieldPath::of(&["spec", "match"]))?;
        let mut kinds = Vec::new();
        for (index, entry) in written.kinds.iter().enumerate() {
            let listed = kinds_in(&entry.api_groups, &entry.kinds);
            kinds.extend(listed.map_err(|cause| {
                document.problem(&at("kinds").index(index).key("kinds"), cause)
            })?);
        }
        if let (Some(entry), []) = (written.kinds.first(), &kinds[..]) {
            return Err(document.problem(
                &at("kinds"),
                format!("it can never match: {}", entry.mistake()),
            ));
        }
        kinds.sort();
        kinds.dedup();
        if kinds.contains(&Kind::parse("*")) {
            kinds.clear();
        }
        let globs = [
            ("namespaces", &written.namespaces[..]),
            ("excludedNamespaces", &written.excluded_namespaces),
        ];
        for (key, globs) in globs
            .into_iter()
            .chain([("name", std::slice::from_ref(&written.name))])
        {
            if let Some(glob) = globs
                .iter()
                .find(|glob| glob.trim_matches('*').contains('*'))
            {
                return Err(document.problem(
                    &at(key),
                    format!("`{glob}` can never match: `*` stands only at either end"),
                ));
            }
        }
        let labels = selector(document, &at("labelSelector"))?.unwrap_or_default();
        Ok(Self {
            kinds,
            written,
            labels,
            namespace_labels: selector(document, &at("namespaceSelector"))?,
        })
    }

    pub fn needs_namespaces(&self) -> bool {
        self.namespace_labels.is_some()
    }

    pub fn includes_kind(&self, name: &str, group: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|kind| kind.is(name, group))
    }

    /// An error if the answer depends on a Namespace that is not known.
    pub fn includes(&self, candidate: &Candidate) -> Result<bool, String> {
        let Candidate {
            object, generated, ..
        } = *candidate;
        let (written, metadata) = (&self.written, object.field("metadata"));
        let is_namespaced = !is_namespace(object) && !candidate.namespace.is_empty();
        // A Namespace counts as being in itself. Other objects that are in none pass every test of namespaces.
        let namespace = if is_namespace(object) {
            metadata.field("name").str()
        } else {
            candidate.namespace
        };
        let is_in = |globs: &[String]| globs.iter().any(|glob| glob_matches(glob, namespace));
        let has_name = || {
            glob_matches(&written.name, metadata.field("name").str())
                || (written.name.ends_with('*')
                    && glob_matches(&written.name, metadata.field("generateName").str()))
        };
        let fits = self.includes_kind(object.field("kind").str(), group_of(object))
            && written.scope
                != Some(if is_namespaced {
                    Scope::Cluster
                } else {
                    Scope::Namespaced
                })
            && written.source
                != Some(if generated {
                    Origin::Original
                } else {
                    Origin::Generated
                })
            && (namespace.is_empty()
                || written.namespaces.is_empty()
                || is_in(&written.namespaces))
            && (namespace.is_empty() || !is_in(&written.excluded_namespaces))
            && (written.name.is_empty() || has_name())
            && self.labels.matches(metadata.field("labels"));
        match &self.namespace_labels {
            Some(selector) if fits && is_namespace(object) => selects(selector, namespace, object),
            Some(selector) if fits && is_namespaced => {
                selects(selector, namespace, candidate.namespace_object)
            }
            _ => Ok(fits),
        }
    }
}

fn selects(selector: &LabelSelector, name: &str, namespace: &Value) -> Result<bool, String> {
    let (by_name, others): (Vec<_>, Vec<_>) = selector
        .0
        .iter()
        .partition(|requirement| requirement.key == NAME_LABEL);
    if !by_name
        .iter()
        .all(|requirement| requirement.accepts(Some(name)))
    {
        return Ok(false);
    }
    if !others.is_empty() && namespace.is_absent() {
        return Err(format!(
            "its namespaceSelector needs the labels of Namespace {name}, which is not in the inventory; \
             add its manifest, or use --inventory or --live"
        ));
    }
    Ok(others.iter().all(|requirement| {
        requirement.accepts(
            namespace
                .at(&["metadata", "labels", &requirement.key])
                .text(),
        )
    }))
}

fn selector(document: &Document, path: &FieldPath) -> Result<Option<LabelSelector>, Problem> {
    let written = document.value().follow(path);
    for (index, expression) in written.field("matchExpressions").items().iter().enumerate() {
        let requirement = crate::model::Requirement::from_value(expression);
        let cause = match (requirement.operator, requirement.values.is_empty()) {
            _ if requirement.key.is_empty() => "an expression needs a `key`",
            (Operator::In | Operator::NotIn, false)
            | (Operator::Exists | Operator::DoesNotExist, true) => continue,
            (Operator::In | Operator::NotIn, true) => "In and NotIn need `values`",
            (Operator::Exists | Operator::DoesNotExist, false) => {
                "Exists and DoesNotExist take no `values`"
            }
            _ => "the operators are In, NotIn, Exists and DoesNotExist",
        };
        return Err(document.problem(&path.clone().key("matchExpressions").index(index), cause));
    }
    Ok((!written.is_absent()).then(|| LabelSelector::from_value(written)))
}
