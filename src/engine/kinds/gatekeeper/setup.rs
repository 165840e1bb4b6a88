//! Config and SyncSet objects: what `data.inventory` holds, and which namespaces are left alone.

use serde::Deserialize;

use super::gvk::{kinds_in, with_versions};
use crate::model::kinds::Kind;
use crate::model::text::wildcard_matches;
use crate::model::{FieldPath, Problem};
use crate::policy::{Document, EnforcementPoint, or_default};

/// Where a Config, and where a SyncSet, lists what to sync.
const SYNC_LISTS: [&[&str]; 2] = [&["spec", "sync", "syncOnly"], &["spec", "gvks"]];

#[derive(Debug, Default)]
pub struct Setup {
    pub synced: Vec<Kind>,
    exemptions: Vec<Exemption>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exemption {
    #[serde(default, deserialize_with = "or_default")]
    excluded_namespaces: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    processes: Vec<String>,
}

#[derive(Deserialize)]
struct GroupVersionKind {
    #[serde(default, deserialize_with = "or_default")]
    group: String,
    #[serde(default, deserialize_with = "or_default")]
    version: String,
    kind: String,
}

impl Setup {
    pub fn add(&mut self, document: &Document) -> Result<(), Problem> {
        for list in SYNC_LISTS.map(FieldPath::of) {
            let listed: Vec<GroupVersionKind> = document.parse(&list)?;
            for (index, gvk) in listed.into_iter().enumerate() {
                let kinds = kinds_in(&[gvk.group], &[gvk.kind])
                    .map_err(|cause| document.problem(&list.clone().index(index), cause))?;
                self.synced.extend(with_versions(kinds, &[gvk.version]));
            }
        }
        let exemptions: Vec<Exemption> = document.parse(&FieldPath::of(&["spec", "match"]))?;
        self.exemptions.extend(exemptions);
        Ok(())
    }

    /// A file is exempt if it would be both when it is admitted and afterwards.
    pub fn exempts(&self, namespace: &str, point: EnforcementPoint) -> bool {
        let processes: &[&str] = match point {
            EnforcementPoint::Admission => &["webhook"],
            EnforcementPoint::Audit => &["audit"],
            EnforcementPoint::Check => &["webhook", "audit"],
        };
        !namespace.is_empty()
            && processes.iter().all(|process| {
                let mut globs = self.excluded_namespaces(process);
                globs.any(|glob| wildcard_matches(glob, namespace))
            })
    }

    /// The globs for the namespaces that this one of Gatekeeper's processes leaves alone.
    pub fn excluded_namespaces(&self, process: &str) -> impl Iterator<Item = &String> {
        let exemptions = self.exemptions.iter();
        exemptions
            .filter(move |exemption| {
                exemption
                    .processes
                    .iter()
                    .any(|own| own == process || own == "*")
            })
            .flat_map(|exemption| &exemption.excluded_namespaces)
    }
}
