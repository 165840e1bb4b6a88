//! Finds the resources for kinds that a rule must see in one API version, as Gatekeeper syncs them.
//! They are listed and watched beside the version that the cluster prefers.

use super::connection::Connection;
use super::discovery::Discovery;
use super::resource::{Resource, group_version_path};
use crate::inventory::Needs;
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem};

impl Connection {
    /// Finds every resource that an inventory with these needs is filled from.
    pub(super) async fn discover_needs(&self, needs: &Needs) -> Result<Discovery, Problem> {
        let mut discovery = self.discover(&needs.kinds()).await?;
        for kind in needs.versions() {
            let Some(resource) = in_other_version(kind, &discovery) else {
                continue;
            };
            match self.serves(&resource).await {
                Ok(true) => discovery.resources.push(resource),
                Ok(false) => {}
                Err(problem) => discovery
                    .unknown
                    .push((resource.group().to_owned(), problem)),
            }
        }
        Ok(discovery)
    }

    async fn serves(&self, resource: &Resource) -> Result<bool, Problem> {
        let version = &resource.api_version;
        match self.get_value(&group_version_path(version)).await {
            Ok(list) => {
                let mut served = list.field("resources").items().iter();
                Ok(served.any(|served| served.field("name").str() == resource.plural))
            }
            Err(error) if error.code() == Some(404) => Ok(false),
            Err(error) => Err(Problem::new(format!(
                "cannot tell which kinds {version} serves: {error}"
            ))),
        }
    }
}

/// Nothing if the cluster lacks the kind, or prefers that version anyway.
fn in_other_version(kind: &Kind, discovery: &Discovery) -> Option<Resource> {
    let any_version = kind.in_any_version();
    let preferred = discovery
        .resources
        .iter()
        .find(|resource| resource.kind == any_version)?;
    let api_version = format!("{}/{}", preferred.group(), kind.version.as_ref()?);
    (api_version != preferred.api_version).then(|| Resource {
        kind: kind.clone(),
        api_version,
        ..preferred.clone()
    })
}
