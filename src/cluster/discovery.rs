//! Finds the resources that serve the kinds which rules name. An API group that does not answer is
//! reported only if it may serve one of those kinds.

use futures_util::{StreamExt, stream};

use super::connection::Connection;
use super::error::Error;
use super::resource::{Resource, group_version_path};
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem, Value};

const CONCURRENT_GROUPS: usize = 16;

/// What a cluster serves of the kinds that were asked for.
#[derive(Debug, Default)]
pub struct Discovery {
    /// In a stable order. A kind that the cluster does not have is absent.
    pub resources: Vec<Resource>,
    /// The name and the failure of each group that did not answer and may serve one of the kinds.
    pub unknown: Vec<(String, Problem)>,
}

impl Discovery {
    pub(super) fn serves(&self, kind: &Kind) -> bool {
        self.resources.iter().any(|served| served.kind == *kind)
    }

    /// Whether the group of `kind` did not answer.
    pub(super) fn has_failed_for(&self, kind: &Kind) -> bool {
        self.unknown
            .iter()
            .any(|(group, _)| kind.group.as_ref() == Some(group))
    }

    /// Whether `group` may serve one of `kinds` that has not been found yet.
    fn still_needs(&self, group: &str, kinds: &[Kind]) -> bool {
        kinds
            .iter()
            .any(|kind| may_serve(group, kind) && !self.has_found(kind))
    }

    fn has_found(&self, kind: &Kind) -> bool {
        kind.name != "*" && self.resources.iter().any(|found| found.is_meant_by(kind))
    }

    /// Adds the resources of an `APIResourceList` that serve one of `kinds` and are new.
    fn add_resources(&mut self, list: &Value, group: &str, api_version: &str, kinds: &[Kind]) {
        for described in list.field("resources").items() {
            if let Some(resource) = listable_resource(described, group, api_version)
                && !self.serves(&resource.kind)
                && kinds.iter().any(|kind| resource.is_meant_by(kind))
            {
                self.resources.push(resource);
            }
        }
    }
}

struct ApiGroup {
    name: String,
    /// Group versions, with the preferred one first.
    versions: Vec<String>,
}

impl ApiGroup {
    fn core() -> Self {
        Self {
            name: String::new(),
            versions: vec!["v1".to_owned()],
        }
    }

    fn read(group: &Value) -> Self {
        let preferred = group.at(&["preferredVersion", "groupVersion"]).str();
        let mut versions = Vec::new();
        for version in group.field("versions").items() {
            versions.push(version.field("groupVersion").spelling());
        }
        versions.sort_by_key(|version| version != preferred);
        Self {
            name: group.field("name").str().to_owned(),
            versions,
        }
    }
}

impl Connection {
    /// Finds the resources for `kinds`. Fails only if the server gives no list of groups at all.
    pub async fn discover(&self, kinds: &[Kind]) -> Result<Discovery, Problem> {
        let groups = self
            .api_groups()
            .await
            .map_err(|error| Problem::new(format!("cannot reach the cluster: {error}")))?;
        let mut requests = Vec::new();
        for group in groups {
            if kinds.iter().any(|kind| may_serve(&group.name, kind)) {
                requests.push(self.discover_group(group, kinds));
            }
        }
        let mut answers = stream::iter(requests).buffered(CONCURRENT_GROUPS);

        let mut discovery = Discovery::default();
        let mut failures = Vec::new();
        while let Some(answer) = answers.next().await {
            discovery.resources.extend(answer.resources);
            failures.extend(answer.unknown);
        }
        discovery.resources.sort();
        failures.retain(|(group, _)| discovery.still_needs(group, kinds));
        discovery.unknown = failures;
        Ok(discovery)
    }

    async fn api_groups(&self) -> Result<Vec<ApiGroup>, Error> {
        let list = self.get_value("/apis").await?;
        if list.field("kind").str() != "APIGroupList" {
            return Err(Error::Unusable(
                "the answer is not that of a Kubernetes API server".into(),
            ));
        }
        let mut groups = vec![ApiGroup::core()];
        groups.extend(list.field("groups").items().iter().map(ApiGroup::read));
        Ok(groups)
    }

    /// A kind need not be in its group's preferred version, so each is taken from the first version
    /// that has it.
    async fn discover_group(&self, group: ApiGroup, kinds: &[Kind]) -> Discovery {
        let mut discovery = Discovery::default();
        for version in &group.versions {
            if !discovery.still_needs(&group.name, kinds) {
                break;
            }
            match self.get_value(&group_version_path(version)).await {
                Ok(list) => discovery.add_resources(&list, &group.name, version, kinds),
                // The version's last CustomResourceDefinition was deleted a moment ago.
                Err(error) if error.code() == Some(404) && !group.name.is_empty() => {}
                Err(error) => {
                    let problem =
                        Problem::new(format!("cannot tell which kinds {version} serves: {error}"));
                    discovery.unknown.push((group.name.clone(), problem));
                }
            }
        }
        discovery
    }
}

/// Whether `kind` names this group, or leaves its group open.
fn may_serve(group: &str, kind: &Kind) -> bool {
    kind.is(&kind.name, group)
}

/// Reads an `APIResource`, unless it is a subresource or cannot be listed.
fn listable_resource(described: &Value, group: &str, api_version: &str) -> Option<Resource> {
    let plural = described.field("name").str();
    if plural.contains('/') || !has_verb(described, "list") {
        return None;
    }
    Some(Resource {
        kind: Kind::in_group(described.field("kind").str(), group),
        api_version: api_version.to_owned(),
        plural: plural.to_owned(),
        namespaced: described.field("namespaced").is_true(),
        watchable: has_verb(described, "watch"),
    })
}

fn has_verb(described: &Value, verb: &str) -> bool {
    let verbs = described.field("verbs").items();
    verbs.iter().any(|allowed| allowed.str() == verb)
}
