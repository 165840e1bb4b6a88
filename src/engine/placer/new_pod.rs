//! The pod that a workload's controller would create next, as the scheduler would get it.

use std::ops::Range;

use super::lookup::{Placer, Question};
use crate::engine::kinds::selectors::NAME_LABEL;
use crate::model::value::{object, with_field};
use crate::model::{Fields, Value};
use crate::placement::scheduler::{Claim, Pod, PodLabels};
use crate::placement::{PodResources, never_modelled};

/// Stands for the hash of a template that has no pods yet.
const NEXT_REVISION: &str = "next";

/// Which of a workload's pods is meant.
#[derive(Clone, Copy, Default)]
pub struct Replica<'a> {
    /// For a StatefulSet, whose pods each have their own claims. The default is its first.
    pub ordinal: Option<i64>,
    /// A pod of the same revision. Without one, the pod is the first of a new revision.
    pub sibling: Option<&'a Value>,
}

impl Replica<'_> {
    pub fn numbered(ordinal: i64) -> Self {
        Self {
            ordinal: Some(ordinal),
            sibling: None,
        }
    }
}

impl Placer<'_> {
    /// A Pod stands for itself.
    pub fn new_pod(&self, workload: &Value, replica: Replica) -> Pod {
        let spec = self.pod(workload);
        let namespace = namespace_of(workload);
        let mut claims = if workload.field("kind").str() == "Pod" {
            Claim::of_stored_pod(self, namespace, workload)
        } else {
            Claim::of_new_pod(self, namespace, spec)
        };
        let ordinal = replica.ordinal.unwrap_or(ordinals(workload).start);
        claims.extend(self.claims_from_templates(workload, ordinal));
        self.assemble(workload, self.labels_of_new_pod(workload, replica), claims)
    }

    /// The pod that takes the place of a stored one. That Pod shows what its controller and any
    /// mutating webhooks make of the template, so the template only fills in what the Pod lacks.
    pub fn replacement(&self, pod: &Value, workload: Option<&Value>) -> Pod {
        let template = workload.map_or(&Value::Undefined, |workload| self.pod(workload));
        let spec = replacement_spec(pod.field("spec"), template);
        let mut labels = pod.at(&["metadata", "labels"]);
        if let Some(workload) = workload.filter(|_| labels.is_absent()) {
            let template = self.config.workloads.template(workload);
            labels = template.at(&["metadata", "labels"]);
        }

        let mut claims = Claim::of_new_pod(self, namespace_of(pod), &spec);
        if let Some((workload, ordinal)) = workload.zip(ordinal_of(pod)) {
            for claim in self.claims_from_templates(workload, ordinal) {
                claims.retain(|listed| listed.name != claim.name);
                claims.push(claim);
            }
        }
        self.assemble(&with_field(pod, &["spec"], spec), labels.clone(), claims)
    }

    /// The labels of the namespace with this name, which always include that name.
    pub(super) fn namespace_labels(&self, name: &str) -> Value {
        let labels = self.namespace(name).at(&["metadata", "labels"]).clone();
        with_field(&labels, &[NAME_LABEL], name.into())
    }

    fn assemble(&self, workload: &Value, labels: Value, claims: Vec<Claim>) -> Pod {
        let spec = self.pod(workload);
        let namespace = namespace_of(workload);
        let labels = PodLabels {
            namespace: namespace.into(),
            namespace_labels: self.namespace_labels(namespace),
            labels,
        };
        let mut pod = Pod::new(
            spec,
            labels,
            self.constraints(workload, Question::Scheduler),
        );
        pod.daemon = Question::about(workload) == Question::Controller;
        pod.preempts_below = self.preempting_priority(spec);
        pod.unmodelled = never_modelled(spec);
        for claim in &claims {
            let left_out = claim.unmodelled().filter(|it| !pod.unmodelled.contains(it));
            pod.unmodelled.extend(left_out);
        }
        let has_known_volumes = claims.iter().any(|claim| claim.unmodelled().is_none());
        if has_known_volumes && self.lacks_csi_nodes() {
            pod.unmodelled.push("attach limits");
        }
        pod.unmodelled.extend(self.unmodelled_admission(workload));
        pod.claims = claims;
        pod
    }

    fn claims_from_templates(&self, workload: &Value, ordinal: i64) -> Vec<Claim> {
        let set = workload.at(&["metadata", "name"]).str();
        let templates = workload
            .at(&["spec", "volumeClaimTemplates"])
            .items()
            .iter();
        templates
            .map(|template| {
                let name = format!(
                    "{}-{set}-{ordinal}",
                    template.at(&["metadata", "name"]).str()
                );
                Claim::resolve(self, namespace_of(workload), &name, Some(template))
            })
            .collect()
    }

    /// With the label by which the controller tells its revisions apart, for `matchLabelKeys`.
    fn labels_of_new_pod(&self, workload: &Value, replica: Replica) -> Value {
        let template = self.config.workloads.template(workload);
        let labels = template.at(&["metadata", "labels"]);
        let key = match workload.field("kind").str() {
            "Deployment" => "pod-template-hash",
            "Rollout" => "rollouts-pod-template-hash",
            "DaemonSet" | "StatefulSet" => "controller-revision-hash",
            _ => return labels.clone(),
        };
        let known = replica
            .sibling
            .map(|pod| pod.at(&["metadata", "labels", key]));
        let revision = known.and_then(Fields::text).unwrap_or(NEXT_REVISION);
        with_field(labels, &[key], revision.into())
    }

    /// A stored Pod has what admission takes from its PriorityClass.
    fn preempting_priority(&self, spec: &Value) -> Option<i64> {
        let class = match spec.field("priorityClassName").str() {
            _ if !spec.field("priority").is_absent() => Value::Undefined,
            "system-node-critical" => object([("value", 2_000_001_000i64.into())]),
            "system-cluster-critical" => object([("value", 2_000_000_000i64.into())]),
            "" => self.default_priority_class(),
            name => self.named("PriorityClass", "scheduling.k8s.io", name),
        };
        let mut policies = [spec, &class].into_iter();
        if policies.any(|of| of.field("preemptionPolicy").str() == "Never") {
            return None;
        }
        let priority = spec.field("priority").as_i64();
        Some(
            priority
                .or_else(|_| class.field("value").as_i64())
                .unwrap_or(0),
        )
    }

    fn default_priority_class(&self) -> Value {
        let mut classes = self.all("PriorityClass", "scheduling.k8s.io").into_iter();
        let default = classes.find(|class| class.field("globalDefault").is_true());
        default.unwrap_or(Value::Undefined)
    }
}

/// How many pods a workload wants at once. A DaemonSet's and a CronJob's number is not stated.
pub fn replicas_of(workload: &Value) -> Option<usize> {
    let field = match workload.field("kind").str() {
        "DaemonSet" | "CronJob" | "PodTemplate" => return None,
        "Job" => "parallelism",
        _ => "replicas",
    };
    match workload.at(&["spec", field]) {
        stated if stated.is_absent() => Some(1),
        stated => stated.as_u32().ok().map(|replicas| replicas as usize),
    }
}

/// The numbers at the end of the names of a StatefulSet's pods.
pub fn ordinals(set: &Value) -> Range<i64> {
    let start = i64::from(set.at(&["spec", "ordinals", "start"]).as_u32().unwrap_or(0));
    start..start + replicas_of(set).unwrap_or(0) as i64
}

pub fn ordinal_of(pod: &Value) -> Option<i64> {
    let (_, ordinal) = pod.at(&["metadata", "name"]).str().rsplit_once('-')?;
    ordinal.parse().ok()
}

pub(super) fn namespace_of(object: &Value) -> &str {
    match object.at(&["metadata", "namespace"]).str() {
        "" => "default",
        name => name,
    }
}

/// The node is the template's, if it names one.
fn replacement_spec(pod: &Value, template: &Value) -> Value {
    let asks_for_nothing = PodResources::requests_nothing(pod);
    let own = pod.entries().filter(|(key, _)| match *key {
        "nodeName" => false,
        "containers" => !asks_for_nothing || template.is_absent(),
        _ => true,
    });
    let fields = template.entries().chain(own);
    object(fields.map(|(key, value)| (key, value.clone())))
}
