//! Finds the resources that serve the kinds which rules name.

use std::fmt;

use futures_util::{StreamExt, stream};

use super::Connection;
use super::error::Error;
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem, Value};

const GROUPS_AT_ONCE: usize = 16;

/// What `*` leaves out: Secrets are read only by name, and the others are many, short-lived and nobody's manifest.
const NOT_BY_WILDCARD: &[(&str, &str)] = &[
    ("Secret", ""),
    ("Event", ""),
    ("Event", "events.k8s.io"),
    ("Lease", "coordination.k8s.io"),
];

/// One kind as a cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    /// Always with its group.
    pub kind: Kind,
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    pub watchable: bool,
}

impl Resource {
    pub fn group(&self) -> &str {
        self.kind.group.as_deref().unwrap_or_default()
    }

    pub fn is_meant_by(&self, kind: &Kind) -> bool {
        // What cannot be watched is computed on request, as metrics are, and is no stored object.
        let by_wildcard =
            || self.watchable && !NOT_BY_WILDCARD.contains(&(&self.kind.name, self.group()));
        kind.is(&self.kind.name, self.group()) && (kind.name != "*" || by_wildcard())
    }

    pub(super) fn path(&self, namespace: Option<&str>) -> String {
        let namespace = namespace
            .filter(|_| self.namespaced)
            .map(|name| format!("/namespaces/{name}"));
        format!(
            "{}{}/{}",
            root(&self.api_version),
            namespace.unwrap_or_default(),
            self.plural
        )
    }
}

/// As `kubectl auth can-i` takes it.
impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.group() {
            "" => out.write_str(&self.plural),
            group => write!(out, "{}.{group}", self.plural),
        }
    }
}

#[derive(Debug, Default)]
pub struct Served {
    /// In a stable order. A kind that the cluster does not have is simply not here.
    pub resources: Vec<Resource>,
    /// The groups that did not answer, and that may serve one of the kinds.
    pub unknown: Vec<(String, Problem)>,
}

impl Connection {
    /// Fails only if the server gives no list of groups at all.
    pub async fn discover(&self, kinds: &[Kind]) -> Result<Served, Problem> {
        let listed =
            self.get_value("/apis")
                .await
                .and_then(|listed| match listed.field("kind").str() {
                    "APIGroupList" => Ok(listed),
                    _ => Err(Error::Unusable(
                        "the answer is not that of a Kubernetes API server".into(),
                    )),
                });
        let listed =
            listed.map_err(|error| Problem::new(format!("cannot reach the cluster: {error}")))?;
        let named = listed
            .field("groups")
            .items()
            .iter()
            .map(|group| (group.field("name").str().to_owned(), versions(group)));
        let groups: Vec<(String, Vec<String>)> = [(String::new(), vec!["v1".to_owned()])]
            .into_iter()
            .chain(named)
            .filter(|(group, _)| kinds.iter().any(|kind| kind.is(&kind.name, group)))
            .collect();
        let asked = groups
            .into_iter()
            .map(|(group, versions)| self.ask_group(group, versions, kinds));
        let answers: Vec<Served> = stream::iter(asked.collect::<Vec<_>>())
            .buffered(GROUPS_AT_ONCE)
            .collect()
            .await;

        let mut served = Served::default();
        for answer in answers {
            served.resources.extend(answer.resources);
            served.unknown.extend(answer.unknown);
        }
        served.resources.sort();
        let open: Vec<&Kind> = kinds
            .iter()
            .filter(|kind| !is_found(kind, &served.resources))
            .collect();
        served
            .unknown
            .retain(|(group, _)| open.iter().any(|kind| kind.is(&kind.name, group)));
        Ok(served)
    }

    /// A kind need not be in its group's preferred version, so each is taken from the first version that has it.
    async fn ask_group(&self, group: String, versions: Vec<String>, kinds: &[Kind]) -> Served {
        let mut served = Served::default();
        for version in versions {
            if kinds
                .iter()
                .all(|kind| !kind.is(&kind.name, &group) || is_found(kind, &served.resources))
            {
                break;
            }
            match self.get_value(&root(&version)).await {
                Ok(listed) => {
                    for resource in listable(&listed, &group, &version) {
                        let is_new = served
                            .resources
                            .iter()
                            .all(|known| known.kind != resource.kind);
                        if is_new && kinds.iter().any(|kind| resource.is_meant_by(kind)) {
                            served.resources.push(resource);
                        }
                    }
                }
                // Its last definition was deleted a moment ago.
                Err(error) if error.code() == Some(404) && !group.is_empty() => {}
                Err(error) => {
                    let problem =
                        Problem::new(format!("cannot tell which kinds {version} serves: {error}"));
                    served.unknown.push((group.clone(), problem));
                }
            }
        }
        served
    }
}

fn is_found(kind: &Kind, resources: &[Resource]) -> bool {
    kind.name != "*" && resources.iter().any(|resource| resource.is_meant_by(kind))
}

fn root(api_version: &str) -> String {
    format!(
        "/{}/{api_version}",
        if api_version.contains('/') {
            "apis"
        } else {
            "api"
        }
    )
}

/// The preferred one first.
fn versions(group: &Value) -> Vec<String> {
    let preferred = group.at(&["preferredVersion", "groupVersion"]).str();
    let versions = group
        .field("versions")
        .items()
        .iter()
        .map(|version| version.field("groupVersion").spelling());
    let mut versions: Vec<String> = versions.collect();
    versions.sort_by_key(|version| version != preferred);
    versions
}

fn listable(listed: &Value, group: &str, api_version: &str) -> impl Iterator<Item = Resource> {
    listed
        .field("resources")
        .items()
        .iter()
        .filter_map(move |resource| {
            let allows = |verb| {
                resource
                    .field("verbs")
                    .items()
                    .iter()
                    .any(|allowed| allowed.str() == verb)
            };
            let plural = resource.field("name").str();
            (allows("list") && !plural.contains('/')).then(|| Resource {
                kind: Kind::in_group(resource.field("kind").str(), group),
                api_version: api_version.to_owned(),
                plural: plural.to_owned(),
                namespaced: resource.field("namespaced").is_true(),
                watchable: allows("watch"),
            })
        })
}
