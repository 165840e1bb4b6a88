//! Config and SyncSet objects: what `data.inventory` holds, and which namespaces are left alone.

use serde::Deserialize;

use super::document::or_default;
use super::matching::glob_matches;
use super::{Document, Point};
use crate::model::kinds::{Kind, known};
use crate::model::{FieldPath, Problem};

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
struct Synced {
    #[serde(default, deserialize_with = "or_default")]
    group: String,
    kind: String,
}

impl Setup {
    pub(super) fn add(&mut self, document: &Document) -> Result<(), Problem> {
        for list in [
            FieldPath::of(&["spec", "sync", "syncOnly"]),
            FieldPath::of(&["spec", "gvks"]),
        ] {
            for (index, Synced { group, kind }) in document
                .parse::<Vec<Synced>>(&list)?
                .into_iter()
                .enumerate()
            {
                let kinds = kinds_in(&[group], &[kind]);
                self.synced.extend(
                    kinds.map_err(|cause| document.problem(&list.clone().index(index), cause))?,
                );
            }
        }
        self.exemptions
            .extend(document.parse::<Vec<Exemption>>(&FieldPath::of(&["spec", "match"]))?);
        Ok(())
    }

    /// A file is exempt if it would be both when it is admitted and afterwards.
    pub fn exempts(&self, namespace: &str, point: Point) -> bool {
        match point {
            Point::Admission => self.excludes(namespace, "webhook"),
            Point::Audit => self.excludes(namespace, "audit"),
            Point::Files => {
                self.excludes(namespace, "webhook") && self.excludes(namespace, "audit")
            }
        }
    }

    pub fn syncs(&self, namespace: &str) -> bool {
        !self.excludes(namespace, "sync")
    }

    fn excludes(&self, namespace: &str, process: &str) -> bool {
        let applies = |exemption: &Exemption| {
            exemption
                .processes
                .iter()
                .any(|own| own == process || own == "*")
                && exemption
                    .excluded_namespaces
                    .iter()
                    .any(|glob| glob_matches(glob, namespace))
        };
        !namespace.is_empty() && self.exemptions.iter().any(applies)
    }
}

/// The group that was meant, where an `apiVersion` or the core group's nickname stands in its place.
pub(super) fn meant_group(written: &str) -> Option<&str> {
    if matches!(written, "v1" | "core") {
        Some("")
    } else {
        written.split_once('/').map(|(group, _)| group)
    }
}

/// Each kind in each group, without the pairs that Kubernetes is known not to have. An empty list, or `*`, is any.
pub(super) fn kinds_in(groups: &[String], names: &[String]) -> Result<Vec<Kind>, String> {
    let listed = |list: &[String]| -> Vec<Option<String>> {
        let is_any = list.is_empty() || list.iter().any(|item| item == "*");
        if is_any {
            vec![None]
        } else {
            list.iter().cloned().map(Some).collect()
        }
    };
    let mut kinds = Vec::new();
    for (name, group) in listed(names)
        .iter()
        .flat_map(|name| listed(groups).into_iter().map(move |group| (name, group)))
    {
        let kind = Kind {
            name: name.clone().unwrap_or_else(|| "*".to_owned()),
            group,
        };
        if kind.group.as_deref().and_then(meant_group).is_some() {
            continue;
        }
        Kind::checked(&kind.to_string())?;
        let is_misplaced = known().any(|own| own.name == kind.name)
            && known().any(|own| own.group == kind.group)
            && !known().any(|own| own == kind);
        kinds.extend((!is_misplaced).then_some(kind));
    }
    Ok(kinds)
}
