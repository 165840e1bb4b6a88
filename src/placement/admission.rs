//! What admission adds to a pod on its way to the scheduler.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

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
    match String::deserialize(input)?.as_str() {
        "" => Ok(LabelSelector::default()),
        text => LabelSelector::parse(text).map_err(D::Error::custom),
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
        let overhead = [pod.field("overhead"), self.runtime_class.at(&["overhead", "podFixed"])]
            .into_iter()
            .find(|list| list.is_object());
        PodResources::of(pod, &self.limit_ranges, &overhead.map(Resources::from_value).unwrap_or_default())
    }

    /// Where the DaemonSet controller creates pods. It reads the template before admission, and ignores resources.
    pub fn for_daemon_controller(&self, pod: &Value) -> Constraints {
        let mut constraints = Constraints::written(pod, self.cluster.comparison_tolerations);
        constraints.add_daemon_tolerations(pod);
        // OpenShift's controller, unlike upstream's, does heed the namespace, and both of its annotations at once.
        if self.openshift {
            self.add_namespace_selector(&mut constraints, NODE_SELECTOR);
            self.add_namespace_selector(&mut constraints, PROJECT_NODE_SELECTOR);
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

        for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
            if !tolerations.iter().any(|own| own.concerns(key, Effect::NoExecute)) {
                tolerations.push(Toleration::exists(key, Effect::NoExecute, Some(300)));
            }
        }
        if self.runs(Plugin::PodTolerationRestriction) {
            if let Ok(defaults) = serde_json::from_str(self.annotation(DEFAULT_TOLERATIONS)) {
                tolerations.extend(Toleration::list(&from_json(&defaults), comparisons));
            }
            if !resources.is_best_effort() {
                tolerations.push(Toleration::exists("node.kubernetes.io/memory-pressure", Effect::NoSchedule, None));
            }
        }
        if self.runs(Plugin::ExtendedResourceToleration) {
            let extended =
                resources.requests.0.keys().filter(|name| name.contains('/') && !name.contains("kubernetes.io/"));
            tolerations.extend(extended.map(|name| Toleration::exists(name, Effect::NoSchedule, None)));
        }
        let scheduling = self.runtime_class.field("scheduling");
        tolerations.extend(Toleration::list(scheduling.field("tolerations"), comparisons));
        constraints.select(scheduling.field("nodeSelector"), "the RuntimeClass's nodeSelector");
        if self.runs(Plugin::PodNodeSelector) {
            self.add_namespace_selector(&mut constraints, NODE_SELECTOR);
        }
        // At admission, OpenShift's own annotation gives way to upstream's, even an empty one.
        if self.openshift && !self.is_annotated(NODE_SELECTOR) {
            self.add_namespace_selector(&mut constraints, PROJECT_NODE_SELECTOR);
        }
        constraints.requests = Some(resources.requests);
        constraints
    }

    /// What admission may do to this pod that the answers leave out.
    pub fn unmodelled(&self, pod: &Value) -> Vec<&'static str> {
        let ignored = |annotation, plugin| !self.annotation(annotation).is_empty() && !self.runs(plugin);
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
        ];
        doubts.into_iter().filter(|(_, applies)| *applies).map(|(doubt, _)| doubt).collect()
    }

    fn add_namespace_selector(&self, constraints: &mut Constraints, annotation: &str) {
        let takes_default = self.openshift == (annotation == PROJECT_NODE_SELECTOR);
        let (selector, source) = if takes_default && !self.is_annotated(annotation) {
            (self.cluster.default_node_selector.clone(), "the cluster's default node selector")
        } else {
            (LabelSelector::parse(self.annotation(annotation)).unwrap_or_default(), "the namespace's node selector")
        };
        selector.0.into_iter().for_each(|requirement| constraints.require(requirement, source));
    }

    fn is_annotated(&self, key: &str) -> bool {
        !self.namespace.at(&["metadata", "annotations", key]).is_absent()
    }

    /// OpenShift's API server always has the first two (`defaultconfig.yaml` of its operator).
    fn runs(&self, plugin: Plugin) -> bool {
        self.cluster.admission_plugins.contains(&plugin)
            || (self.openshift && plugin != Plugin::ExtendedResourceToleration)
    }

    fn annotation(&self, key: &str) -> &str {
        self.namespace.at(&["metadata", "annotations", key]).str()
    }
}
