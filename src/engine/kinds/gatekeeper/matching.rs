//! A constraint's `spec.match`. One that could never match, or that has a mistyped key, is refused.

use serde::Deserialize;

use super::gvk::{kinds_in, meant_group};
use crate::engine::kinds::selectors::{self, WrittenSelector, selects_namespace};
use crate::model::kinds::{EVERY_KIND, Kind, group_of, is_namespace};
use crate::model::text::wildcard_matches;
use crate::model::{FieldPath, Fields, LabelSelector, Problem, Value};
use crate::policy::{Document, or_default};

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
    source: Option<Source>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenKinds {
    #[serde(deserialize_with = "or_default")]
    api_groups: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    kinds: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Scope {
    #[serde(rename = "*", alias = "")]
    Any,
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Source {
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
pub struct Matchable<'a> {
    pub object: &'a Value,
    /// Empty if it is in none.
    pub namespace: &'a str,
    /// That Namespace, or undefined if the inventory lacks it.
    pub namespace_object: &'a Value,
    /// An ExpansionTemplate made it.
    pub generated: bool,
}

impl Match {
    pub fn read(document: &Document) -> Result<Self, Problem> {
        let written: Written = document.parse(&FieldPath::of(&["spec", "match"]))?;
        let kinds = read_kinds(document, &written.kinds)?;
        check_globs(document, "namespaces", &written.namespaces)?;
        check_globs(document, "excludedNamespaces", &written.excluded_namespaces)?;
        check_globs(document, "name", std::slice::from_ref(&written.name))?;
        Ok(Self {
            kinds,
            written,
            labels: selectors::read(document, &at("labelSelector"))?.unwrap_or_default(),
            namespace_labels: selectors::read(document, &at("namespaceSelector"))?,
        })
    }

    pub fn needs_namespaces(&self) -> bool {
        self.namespace_labels.is_some()
    }

    pub fn includes_kind(&self, name: &str, group: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|kind| kind.is(name, group))
    }

    /// An error if the answer depends on a Namespace that is not known.
    pub fn includes(&self, matchable: &Matchable) -> Result<bool, String> {
        let object = matchable.object;
        let metadata = object.field("metadata");
        // A Namespace counts as being in itself.
        let (namespace, namespace_object) = if is_namespace(object) {
            (metadata.field("name").str(), object)
        } else {
            (matchable.namespace, matchable.namespace_object)
        };
        let fits = self.includes_kind(object.field("kind").str(), group_of(object))
            && self.includes_scope(!is_namespace(object) && !namespace.is_empty())
            && self.includes_source(matchable.generated)
            && self.includes_namespace(namespace)
            && self.includes_name(metadata)
            && self.labels.matches(metadata.field("labels"));
        match &self.namespace_labels {
            Some(selector) if fits && (is_namespace(object) || !namespace.is_empty()) => {
                selects_namespace(selector, namespace, namespace_object)
            }
            _ => Ok(fits),
        }
    }

    fn includes_scope(&self, is_namespaced: bool) -> bool {
        match self.written.scope {
            Some(Scope::Cluster) => !is_namespaced,
            Some(Scope::Namespaced) => is_namespaced,
            Some(Scope::Any) | None => true,
        }
    }

    fn includes_source(&self, generated: bool) -> bool {
        match self.written.source {
            Some(Source::Original) => !generated,
            Some(Source::Generated) => generated,
            Some(Source::All) | None => true,
        }
    }

    /// An object that is in no namespace passes every test of namespaces.
    fn includes_namespace(&self, namespace: &str) -> bool {
        let Written {
            namespaces,
            excluded_namespaces,
            ..
        } = &self.written;
        let is_listed = namespaces.is_empty() || any_matches(namespaces, namespace);
        namespace.is_empty() || (is_listed && !any_matches(excluded_namespaces, namespace))
    }

    fn includes_name(&self, metadata: &Value) -> bool {
        let glob = &self.written.name;
        glob.is_empty()
            || wildcard_matches(glob, metadata.field("name").str())
            || (glob.ends_with('*') && wildcard_matches(glob, metadata.field("generateName").str()))
    }
}

fn any_matches(globs: &[String], text: &str) -> bool {
    globs.iter().any(|glob| wildcard_matches(glob, text))
}

fn at(key: &str) -> FieldPath {
    FieldPath::of(&["spec", "match", key])
}

fn read_kinds(document: &Document, written: &[WrittenKinds]) -> Result<Vec<Kind>, Problem> {
    let mut kinds = Vec::new();
    for (index, entry) in written.iter().enumerate() {
        let listed = kinds_in(&entry.api_groups, &entry.kinds)
            .map_err(|cause| document.problem(&at("kinds").index(index).key("kinds"), cause))?;
        kinds.extend(listed);
    }
    if let Some(entry) = written.first().filter(|_| kinds.is_empty()) {
        let cause = format!("it can never match: {}", entry.mistake());
        return Err(document.problem(&at("kinds"), cause));
    }
    kinds.sort();
    kinds.dedup();
    if kinds.contains(&Kind::parse(EVERY_KIND)) {
        kinds.clear();
    }
    Ok(kinds)
}

impl WrittenKinds {
    /// Why it names no kind that exists.
    fn mistake(&self) -> String {
        let mut groups = self.api_groups.iter();
        match groups.find_map(|group| Some((group, meant_group(group)?))) {
            Some((group, "")) => format!("`{group}` is not an API group; write `\"\"`"),
            Some((group, meant)) => format!("`{group}` is not an API group; write `{meant}`"),
            None => {
                let name = self.kinds.first().map_or("", String::as_str);
                let group = Kind::parse(name).usual_group().unwrap_or_default();
                format!("{name} is in apiGroups [\"{group}\"]")
            }
        }
    }
}

/// Gatekeeper's globs have a `*` only at either end.
fn check_globs(document: &Document, key: &str, globs: &[String]) -> Result<(), Problem> {
    match globs
        .iter()
        .find(|glob| glob.trim_matches('*').contains('*'))
    {
        Some(glob) => {
            let cause = format!("`{glob}` can never match: `*` stands only at either end");
            Err(document.problem(&at(key), cause))
        }
        None => Ok(()),
    }
}
