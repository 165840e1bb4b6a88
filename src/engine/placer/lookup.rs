//! Looks up what admission would read for a workload, and asks the filters that need only Nodes.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::Config;
use crate::engine::reads::Reads;
use crate::inventory::{Inventory, Needs, Query};
use crate::model::kinds::Kind;
use crate::model::text::some_of;
use crate::model::value::{array, object};
use crate::model::{Fields, Value, controller_of, is_finished};
use crate::placement::{
    Admission, Constraints, Loss, Names, NodeChange, Platform, PodResources, unmodelled,
};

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
        if workload.field("kind").str() == "DaemonSet" {
            Self::Controller
        } else {
            Self::Scheduler
        }
    }
}

/// What a change to nodes takes from one workload.
pub struct Impact {
    pub daemon: bool,
    /// It is left with no node.
    pub stranded: bool,
    pub losses: BTreeMap<Loss, Names>,
}

impl Impact {
    /// For the rule that judges changes to nodes.
    pub fn to_value(&self, workload: Value) -> Value {
        let losses = self.losses.iter().map(|(loss, nodes)| {
            object([
                ("when", loss.when().into()),
                ("reason", loss.reason().into()),
                ("count", nodes.len().into()),
                ("where", some_of(nodes.iter(), nodes.len()).into()),
            ])
        });
        object([
            ("workload", workload),
            ("daemon", self.daemon.into()),
            ("stranded", self.stranded.into()),
            ("losses", array(losses)),
        ])
    }
}

#[derive(Clone, Copy)]
pub struct Placer<'a> {
    pub config: &'a Config,
    pub inventory: &'a Inventory,
    /// The workload's file.
    pub from: Option<&'a Path>,
}

impl<'p> Placer<'p> {
    /// What an inventory must keep for a placer to say where pods can ever run.
    pub fn needs(config: &Config) -> Needs {
        let mut needs = Needs::new(config.workloads.clone(), config.pool_objects());
        Reads::Volumes.add_to(&mut needs, config);
        needs
    }

    /// What it must keep for [`Self::now`] too.
    pub fn needs_now(config: &Config) -> Needs {
        let mut needs = Self::needs(config);
        Reads::Now.add_to(&mut needs, config);
        needs
    }

    /// Adds the kinds that tell whether the API server calls a workload.
    pub fn with_role_needs(mut needs: Needs, config: &Config) -> Needs {
        Reads::Callers.add_to(&mut needs, config);
        needs
    }

    pub fn pod<'a>(&self, workload: &'a Value) -> &'a Value {
        self.config.workloads.template(workload).field("spec")
    }

    pub fn constraints(&self, workload: &Value, question: Question) -> Constraints {
        let admission = self.admission(workload);
        let pod = self.pod(workload);
        match question {
            Question::Controller => admission.for_daemon_controller(pod),
            Question::Scheduler => {
                admission.for_scheduler(pod, Question::about(workload) == Question::Controller)
            }
        }
    }

    /// What the workload's next pod will demand. A Pod that an operator manages comes back without
    /// its node.
    pub fn next_pod(&self, workload: &Value) -> Constraints {
        let mut constraints = self.constraints(workload, Question::about(workload));
        if Question::about(workload) == Question::Controller {
            constraints.narrow_to(self.constraints(workload, Question::Scheduler));
        }
        if is_pod(workload) && !controller_of(workload).is_absent() {
            return Constraints {
                node_name: None,
                bound: false,
                ..constraints
            };
        }
        constraints
    }

    /// Only for a DaemonSet, or for a workload that is left with no node. Any other workload just
    /// has fewer nodes to choose from. `pod` is its [`Self::next_pod`].
    pub fn impact(workload: &Value, pod: &Constraints, change: &NodeChange) -> Option<Impact> {
        let daemon = Question::about(workload) == Question::Controller;
        let stranded = change.strands(pod);
        if !(daemon || stranded) || is_finished(workload) {
            return None;
        }
        let mut losses = change.losses(pod, daemon);
        // A bare Pod that is on its node has no next rollout.
        losses.retain(|loss, _| {
            !(is_pod(workload) && pod.bound && matches!(loss, Loss::NextRollout(_)))
        });
        (!losses.is_empty()).then_some(Impact {
            daemon,
            stranded,
            losses,
        })
    }

    /// What the workload relies on that the answers leave out.
    pub fn unmodelled(&self, workload: &Value) -> Vec<&'static str> {
        let pod = self.pod(workload);
        [
            unmodelled(workload, pod),
            self.unmodelled_admission(workload),
        ]
        .concat()
    }

    pub(super) fn unmodelled_admission(&self, workload: &Value) -> Vec<&'static str> {
        self.admission(workload).unmodelled(self.pod(workload))
    }

    pub fn resources(&self, workload: &Value) -> PodResources {
        self.admission(workload).resources(self.pod(workload))
    }

    /// Unless the configuration says, any of three signs tells: OpenShift's label on a node, its
    /// range of user ids on the namespace, or one of its MachineSets.
    pub fn is_openshift(&self, namespace: &Value) -> bool {
        self.config.cluster.openshift.unwrap_or_else(|| {
            let nodes = self.inventory.nodes();
            self.config.cluster.platforms.contains(&Platform::Openshift)
                || nodes.has_label("node.openshift.io/os_id")
                || !namespace
                    .at(&["metadata", "annotations", "openshift.io/sa.scc.uid-range"])
                    .is_absent()
                || nodes
                    .pools()
                    .iter()
                    .any(|pool| pool.name.starts_with("MachineSet/"))
        })
    }

    pub fn namespace(&self, name: &str) -> Value {
        let name = if name.is_empty() { "default" } else { name };
        self.inventory.namespace(name, self.from)
    }

    pub(super) fn named(&self, kind: &str, group: &str, name: &str) -> Value {
        self.inventory
            .find(&Kind::in_group(kind, group), "", name, self.from)
            .unwrap_or(Value::Undefined)
    }

    pub fn all(&self, kind: &str, group: &str) -> Vec<Value> {
        let query = Query {
            from: self.from,
            ..Query::default()
        };
        let kind = Kind::in_group(kind, group);
        self.inventory.search(&kind, &query).cloned().collect()
    }

    pub fn admission(&self, workload: &Value) -> Admission<'p> {
        let name = workload.at(&["metadata", "namespace"]).str();
        let namespace = self.namespace(name);
        let class = self.pod(workload).field("runtimeClassName").text();
        let in_namespace = Query {
            namespace: Some(name),
            from: self.from,
            ..Query::default()
        };
        Admission {
            cluster: &self.config.cluster,
            openshift: self.is_openshift(&namespace),
            namespace,
            runtime_class: class.map_or(Value::Undefined, |name| {
                self.named("RuntimeClass", "node.k8s.io", name)
            }),
            limit_ranges: self
                .inventory
                .search(&Kind::in_group("LimitRange", ""), &in_namespace)
                .cloned()
                .collect(),
            device_classes: self.all("DeviceClass", "resource.k8s.io"),
        }
    }
}

fn is_pod(workload: &Value) -> bool {
    workload.field("kind").str() == "Pod"
}
