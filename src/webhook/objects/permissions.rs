//! Asks the API server what this replica may read. A Policy that looks up a forbidden kind is held
//! back, since the inventory would never fill and no other change could come into force.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::Api;
use kube::api::PostParams;

use crate::cluster::{Connection, Resource};
use crate::model::kinds::Kind;
use crate::model::text::some_of;
use crate::webhook::cache::Cluster;

const PATIENCE: Duration = Duration::from_secs(10);
const VERBS: [&str; 2] = ["list", "watch"];

/// The verbs that are refused, for each served resource that was asked about.
#[derive(Default)]
pub struct Permissions(BTreeMap<Resource, Vec<&'static str>>);

impl Permissions {
    pub fn ask(cluster: &Cluster, kinds: &BTreeSet<Kind>) -> Result<Self, String> {
        if kinds.is_empty() {
            return Ok(Self::default());
        }
        let kinds = Vec::from_iter(kinds.iter().cloned());
        let asking =
            async { tokio::time::timeout(PATIENCE, ask(&cluster.connection, &kinds)).await };
        let answer = cluster.runtime.block_on(asking);
        answer.map_err(|_| "the API server does not answer".to_owned())?
    }

    /// Names what is refused of these verbs on these kinds, as in `list and watch secrets`.
    pub fn lacking(&self, kinds: &[Kind], verbs: &[&str]) -> Option<String> {
        let mut lacking = Vec::new();
        for (resource, refused) in &self.0 {
            let mut refused = refused.clone();
            refused.retain(|verb| verbs.contains(verb));
            if !refused.is_empty() && kinds.iter().any(|kind| resource.is_meant_by(kind)) {
                lacking.push(format!("{} {resource}", refused.join(" and ")));
            }
        }
        (!lacking.is_empty()).then(|| some_of(&lacking, lacking.len()))
    }
}

async fn ask(connection: &Connection, kinds: &[Kind]) -> Result<Permissions, String> {
    let discovery = connection.discover(kinds).await;
    let mut permissions = Permissions::default();
    for resource in discovery.map_err(|problem| problem.message)?.resources {
        let mut refused = Vec::new();
        for verb in VERBS {
            let is_allowed = is_allowed(connection, &resource, verb).await;
            if !is_allowed.map_err(|error| error.to_string())? {
                refused.push(verb);
            }
        }
        permissions.0.insert(resource, refused);
    }
    Ok(permissions)
}

async fn is_allowed(
    connection: &Connection,
    resource: &Resource,
    verb: &str,
) -> kube::Result<bool> {
    let attributes = ResourceAttributes {
        group: Some(resource.group().to_owned()),
        resource: Some(resource.plural.clone()),
        verb: Some(verb.to_owned()),
        ..ResourceAttributes::default()
    };
    let review = SelfSubjectAccessReview {
        spec: SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            ..SelfSubjectAccessReviewSpec::default()
        },
        ..SelfSubjectAccessReview::default()
    };
    let api = Api::all(connection.client());
    let answered = api.create(&PostParams::default(), &review).await?;
    Ok(answered.status.is_some_and(|status| status.allowed))
}
