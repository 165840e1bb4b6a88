//! Gathers what admission would read for a workload, and puts the question to the placement model.

use std::path::Path;
use std::sync::Arc;

use crate::config::Config;
use crate::inventory::{Inventory, Query};
use crate::model::kinds::Kind;
use crate::model::{Fields, Value};
use crate::placement::{Admission, Answer, Constraints, PodResources};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// Where the scheduler's filters would let one more pod go.
    Scheduler,
    /// Where the DaemonSet controller would create a pod.
    Controller,
}

impl Question {
    /// The one that decides where this workload has pods.
    pub fn about(workload: &Value) -> Self {
        if workload.field("kind").str() == "DaemonSet" { Self::Controller } else { Self::Scheduler }
    }
}

pub struct Placer<'a> {
    pub config: &'a Config,
    pub inventory: &'a Inventory,
    /// The workload's file.
    pub from: Option<&'a Path>,
}

impl Placer<'_> {
    pub fn pod<'a>(&self, workload: &'a Value) -> &'a Value {
        self.config.workloads.template(workload).field("spec")
    }

    pub fn constraints(&self, workload: &Value, question: Question) -> Constraints {
        let (admission, pod) = (self.admission(workload), self.pod(workload));
        match question {
            Question::Controller => admission.for_daemon_controller(pod),
            Question::Scheduler => admission.for_scheduler(pod, Question::about(workload) == Question::Controller),
        }
    }

    pub fn answer(&self, workload: &Value, question: Question) -> Arc<Answer> {
        self.inventory.nodes().answer(&self.constraints(workload, question))
    }

    pub fn resources(&self, workload: &Value) -> PodResources {
        self.admission(workload).resources(self.pod(workload))
    }

    /// Only OpenShift sets this label, gives a namespace its range of user ids, and has MachineSets of this group.
    pub fn is_openshift(&self, namespace: &Value) -> bool {
        self.config.cluster.openshift.unwrap_or_else(|| {
            let nodes = self.inventory.nodes();
            nodes.has_label("node.openshift.io/os_id")
                || !namespace.at(&["metadata", "annotations", "openshift.io/sa.scc.uid-range"]).is_absent()
                || nodes.pools().iter().any(|pool| pool.name.starts_with("MachineSet/"))
        })
    }

    pub fn namespace(&self, name: &str) -> Value {
        self.named("Namespace", "", if name.is_empty() { "default" } else { name })
    }

    fn named(&self, kind: &str, group: &str, name: &str) -> Value {
        self.inventory.find(&Kind::in_group(kind, group), "", name, self.from).unwrap_or(Value::Undefined)
    }

    fn admission(&self, workload: &Value) -> Admission<'_> {
        let name = workload.at(&["metadata", "namespace"]).str();
        let namespace = self.namespace(name);
        let class = self.pod(workload).field("runtimeClassName").text();
        let in_namespace = Query { namespace: Some(name), from: self.from, ..Query::default() };
        Admission {
            cluster: &self.config.cluster,
            openshift: self.is_openshift(&namespace),
            namespace,
            runtime_class: class.map_or(Value::Undefined, |name| self.named("RuntimeClass", "node.k8s.io", name)),
            limit_ranges: self.inventory.search(&Kind::in_group("LimitRange", ""), &in_namespace).cloned().collect(),
        }
    }
}
