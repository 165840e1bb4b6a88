//! What admission adds to a pod on its way to the scheduler.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::taint::merge;
use super::{Constraints, Effect, PodResources, Resources, Toleration};
use crate::model::value::from_json;
use crate::model::{Fields, LabelSelector, Value};

const NODE_SELECTOR: &str = "scheduler.alpha.kubernetes.io/node-selector";
const PROJECT_NODE_SELECTOR: &str = "openshift.io/node-selector";
const WHITELIST: &str = "scheduler.alpha.kubernetes.io/tolerationsWhitelist";
const DEFAULT_TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/defaultTolerations";

/// Admission plugins that change placement and are off unless a cluster turns them on.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Plugin {
    PodNodeSelector,
    PodTolerationRestriction,
    ExtendedResourceToleration,
}

/// What no object tells about a cluster.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Cluster {
    /// Unset, it is inferred from the Nodes and the Namespace.
    pub openshift: Option<bool>,
    pub admission_plugins: Vec<Plugin>,
    pub comparison_tolerations: bool,
    /// For namespaces that have no node selector of their own.
    #[serde(deserialize_with = "selector")]
    pub default_node_selector: LabelSelector,
}

fn selector<'de, D: Deserializer<'de>>(input: D) -> Result<LabelSelector, D::Error> {
    parse_selector(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn parse_selector(text: &str) -> Result<LabelSelector, String> {
    if text.trim().is_empty() {
        Ok(LabelSelector::default())
    } else {
        LabelSelector::parse(text)
    }
}

/// The objects that admission reads for one pod. Those that are unknown are undefined.
pub struct Admission<'a> {
    pub cluster: &'a Cluster,
    pub openshift: bool,
    pub namespace: Value,
    pub runtime_class: Value,
    pub limit_ranges: Vec<Value>,
}

impl Admission<'_> {
    pub fn resources(&self, pod: &Value) -> PodResources {
        let overhead = [
            pod.field("overhead"),
            self.runtime_class.at(&["overhead", "podFixed"]),
        ]
        .into_iter()
        .find(|list| list.is_object());
        PodResources::of(
            pod,
            &self.limit_ranges,
            &overhead.map(Resources::from_value).unwrap_or_default(),
        )
    }

    /// Where the DaemonSet controller creates pods. It reads the template before admission, and ignores resources.
    pub fn for_daemon_controller(&self, pod: &Value) -> Constraints {
        let mut constraints = Constraints::written(pod, self.cluster.comparison_tolerations);
        constraints.add_daemon_tolerations(pod);
        // OpenShift's controller, unlike upstream's, heeds the namespace (`patch_nodeselector.go` in its fork).
        if self.openshift {
            self.add_namespace_selector(&mut constraints);
        }
        constraints
    }

    /// Where a pod can be bound once it is admitted.
    pub fn for_scheduler(&self, pod: &Value, daemon: bool) -> Constraints {
        let comparisons = self.cluster.comparison_tolerations;
        let mut constraints = Constraints::written(pod, comparisons);
        if daemon {
            constraints.add_daemon_tolerations(pod);
        }
        constraints.bound = !daemon && constraints.node_name.is_some();
        let resources = self.resources(pod);
        let tolerations = &mut constraints.tolerations;

        for key in [
            "node.kubernetes.io/not-ready",
            "node.kubernetes.io/unreachable",
        ] {
            if !tolerations
                .iter()
                .any(|own| own.concerns(key, Effect::NoExecute))
            {
                tolerations.push(Toleration::exists(key, Effect::NoExecute, Some(300)));
            }
        }
        if self.runs(Plugin::PodTolerationRestriction) {
            let mut added = self.default_tolerations().unwrap_or_default();
            if !resources.is_best_effort() {
                added.push(Toleration::exists(
                    "node.kubernetes.io/memory-pressure",
                    Effect::NoSchedule,
                    None,
                ));
            }
            if !added.is_empty() {
                merge(tolerations, added);
            }
        }
        if self.runs(Plugin::ExtendedResourceToleration) {
            let extended = resources
                .requests
                .0
                .keys()
                .filter(|name| name.contains('/') && !name.contains("kubernetes.io/"));
            tolerations
                .extend(extended.map(|name| Toleration::exists(name, Effect::NoSchedule, None)));
        }
        let scheduling = self.runtime_class.field("scheduling");
        if scheduling.is_object() {
            merge(
                tolerations,
                Toleration::list(scheduling.field("tolerations"), comparisons),
            );
        }
        constraints.select(
            scheduling.field("nodeSelector"),
            "the RuntimeClass's nodeSelector",
        );
        self.add_namespace_selector(&mut constraints);
        constraints.requests = Some(resources.requests);
        constraints
    }

    /// What admission may do to this pod that the answers leave out.
    pub fn unmodelled(&self, pod: &Value) -> Vec<&'static str> {
        let ignored =
            |annotation, plugin| !self.annotation(annotation).is_empty() && !self.runs(plugin);
        let doubts = [
            (
                "a RuntimeClass that is not in the inventory",
                !pod.field("runtimeClassName").str().is_empty() && self.runtime_class.is_absent(),
            ),
            (
                "the namespace's toleration whitelist",
                self.is_annotated(WHITELIST) && self.runs(Plugin::PodTolerationRestriction),
            ),
            (
                "the namespace's node selector (cluster.admissionPlugins lacks PodNodeSelector)",
                ignored(NODE_SELECTOR, Plugin::PodNodeSelector),
            ),
            (
                "the namespace's tolerations (cluster.admissionPlugins lacks PodTolerationRestriction)",
                ignored(DEFAULT_TOLERATIONS, Plugin::PodTolerationRestriction),
            ),
            (
                "the namespace's node selector, which is malformed",
                self.namespace_selector().is_none(),
            ),
            (
                "the namespace's tolerations, which are malformed",
                self.runs(Plugin::PodTolerationRestriction) && self.default_tolerations().is_none(),
            ),
        ];
        doubts
            .into_iter()
            .filter(|(_, applies)| *applies)
            .map(|(doubt, _)| doubt)
            .collect()
    }

    fn add_namespace_selector(&self, constraints: &mut Constraints) {
        if let Some((selector, source)) = self.namespace_selector() {
            selector
                .0
                .into_iter()
                .for_each(|requirement| constraints.require(requirement, source));
        }
    }

    /// With where it comes from; nothing if it is malformed. The first annotation that is there wins, even if empty.
    fn namespace_selector(&self) -> Option<(LabelSelector, &'static str)> {
        let heeded = [
            (NODE_SELECTOR, self.runs(Plugin::PodNodeSelector)),
            (PROJECT_NODE_SELECTOR, self.openshift),
        ];
        match heeded
            .into_iter()
            .find(|(key, heeded)| *heeded && self.is_annotated(key))
        {
            Some((key, _)) => Some((
                parse_selector(self.annotation(key)).ok()?,
                "the namespace's node selector",
            )),
            None => Some((
                self.cluster.default_node_selector.clone(),
                "the cluster's default node selector",
            )),
        }
    }

    /// Nothing if they are malformed.
    fn default_tolerations(&self) -> Option<Vec<Toleration>> {
        let text = Some(self.annotation(DEFAULT_TOLERATIONS))
            .filter(|text| !text.is_empty())
            .unwrap_or("[]");
        let list = serde_json::Value::Array(serde_json::from_str(text).ok()?);
        Some(Toleration::list(
            &from_json(&list),
            self.cluster.comparison_tolerations,
        ))
    }

    fn is_annotated(&self, key: &str) -> bool {
        !self
            .namespace
            .at(&["metadata", "annotations", key])
            .is_absent()
    }

    /// OpenShift's API server always has the first two (`defaultconfig.yaml` of its operator). A default selector implies its plugin.
    fn runs(&self, plugin: Plugin) -> bool {
        self.cluster.admission_plugins.contains(&plugin)
            || (self.openshift && plugin != Plugin::ExtendedResourceToleration)
            || (plugin == Plugin::PodNodeSelector
                && !self.cluster.default_node_selector.0.is_empty())
    }

    fn annotation(&self, key: &str) -> &str {
        self.namespace.at(&["metadata", "annotations", key]).str()
    }
}
