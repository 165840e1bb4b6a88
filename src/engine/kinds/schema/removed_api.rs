//! `removed-api`. A file says its API version. A stored object is served in any, so there the
//! evidence is what its writers last sent.

use std::collections::BTreeMap;

use super::removals::{removal, replacement};
use super::{built_in, wording};
use crate::engine::raw::{RawResult, RawResults};
use crate::model::secret::LAST_APPLIED;
use crate::model::{FieldPath, Fields, KubeVersion, Severity, Value};
use crate::policy::EnforcementPoint;
use crate::yaml;

/// How the names of Kubernetes' own field managers start. They are upgraded with it.
const OWN_MANAGERS: [&str; 5] = [
    "api-priority-and-fairness",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
];

pub struct RemovedApi<'a> {
    pub object: &'a Value,
    /// The version to judge for.
    pub version: Option<KubeVersion>,
    /// That of the cluster, which differs before an upgrade.
    pub running: Option<KubeVersion>,
}

impl RemovedApi<'_> {
    pub fn evaluate(&self, point: EnforcementPoint) -> RawResults {
        let results = match point {
            EnforcementPoint::Check => Vec::from_iter(self.in_file()),
            _ => self.in_cluster(),
        };
        RawResults {
            results,
            ..RawResults::default()
        }
    }

    fn kind(&self) -> &str {
        self.object.field("kind").str()
    }

    fn in_file(&self) -> Option<RawResult> {
        let api_version = self.object.field("apiVersion").str();
        let removed = removal(api_version, self.kind())?;
        let is_gone = self.version.is_some_and(|version| version >= removed);
        Some(self.result("uses", api_version, removed, is_gone))
    }

    fn in_cluster(&self) -> Vec<RawResult> {
        let mut results = Vec::new();
        for (api_version, verb) in self.written_versions() {
            let Some(removed) = removal(&api_version, self.kind()) else {
                continue;
            };
            // If the version is gone already, its writer has not run since, and may never again.
            let breaks = self.version.is_some_and(|version| version >= removed)
                && self.running.is_none_or(|running| running < removed);
            results.push(self.result(&verb, &api_version, removed, breaks));
        }
        results
    }

    /// Each API version that the object was written in, with the words that say by whom.
    fn written_versions(&self) -> BTreeMap<String, String> {
        let mut versions = BTreeMap::new();
        let served = self.object.field("apiVersion").str();
        if removal(served, self.kind()).is_some() && replacement(served, self.kind()).is_none() {
            versions.insert(served.to_owned(), "uses".to_owned());
        }
        let metadata = self.object.field("metadata");
        let applied = metadata.at(&["annotations", LAST_APPLIED]).str();
        if (applied.contains("beta") || applied.contains("alpha"))
            && let Ok(applied) = yaml::json::read(applied.as_bytes())
        {
            let api_version = applied.field("apiVersion").spelling();
            versions.insert(api_version, "was last applied as".to_owned());
        }
        for entry in metadata.field("managedFields").items() {
            let manager = entry.field("manager").str();
            let api_version = entry.field("apiVersion").str();
            if removal(api_version, self.kind()).is_some()
                && !OWN_MANAGERS.iter().any(|own| manager.starts_with(own))
            {
                let verb = format!("was written by {manager} as");
                versions.entry(api_version.to_owned()).or_insert(verb);
            }
        }
        versions
    }

    fn result(&self, verb: &str, api_version: &str, gone: KubeVersion, fails: bool) -> RawResult {
        let severity = if fails {
            Severity::Error
        } else {
            Severity::Warning
        };
        let fate = if gone > built_in::newest() {
            "is due to remove"
        } else {
            "has removed"
        };
        let predicate = format!("{verb} {api_version}, which Kubernetes {gone} {fate}");
        let help = match replacement(api_version, self.kind()) {
            Some(known) => format!("Move to {}, whose fields may differ.", known.api_version),
            None if self.kind() == "PodSecurityPolicy" => {
                "Use Pod Security admission, by the labels of each Namespace.".to_owned()
            }
            None => "No API version has this kind any more.".to_owned(),
        };
        RawResult {
            path: FieldPath::of(&["apiVersion"]),
            help: Some(help),
            ..wording::result(self.object, severity, &predicate, api_version.to_owned())
        }
    }
}
