//! What admission adds to a pod on its way to the scheduler.

use serde::Deserialize;

use super::{Constraints, Effect, PodResources, Resources, Toleration};
use crate::model::value::from_json;
use crate::model::{Fields, LabelSelector, Value};

const NODE_SELECTOR: &str = "scheduler.alpha.kubernetes.io/node-selector";
const PROJECT_NODE_SELECTOR: &str = "openshift.io/node-selector";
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
        // OpenShift's controller, unlike upstream's, does heed the namespace.
        if self.openshift {
            self.add_namespace_selectors(&mut constraints);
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
        self.add_namespace_selectors(&mut constraints);
        constraints.requests = Some(resources.requests);
        constraints
    }

    fn add_namespace_selectors(&self, constraints: &mut Constraints) {
        // OpenShift's own annotation gives way to upstream's, even an empty one.
        let project = self.openshift && self.namespace.at(&["metadata", "annotations", NODE_SELECTOR]).is_absent();
        for (annotation, applies) in
            [(NODE_SELECTOR, self.runs(Plugin::PodNodeSelector)), (PROJECT_NODE_SELECTOR, project)]
        {
            if applies && let Ok(selector) = LabelSelector::parse(self.annotation(annotation)) {
                selector
                    .0
                    .into_iter()
                    .for_each(|requirement| constraints.require(requirement, "the namespace's node selector"));
            }
        }
    }

    fn runs(&self, plugin: Plugin) -> bool {
        self.cluster.admission_plugins.contains(&plugin)
            || (self.openshift && plugin != Plugin::ExtendedResourceToleration)
    }

    fn annotation(&self, key: &str) -> &str {
        self.namespace.at(&["metadata", "annotations", key]).str()
    }
}
