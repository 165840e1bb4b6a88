//! A pod that is yet to be placed, with all that the filters read of it.

use super::claim::Claim;
use super::host_port::HostPort;
use super::term::{AffinityTerm, PodLabels, SpreadConstraint};
use crate::model::{Fields, Value};
use crate::placement::constraints::Constraints;

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub labels: PodLabels,
    pub constraints: Constraints,
    pub claims: Vec<Claim>,
    /// Its priority, if it may preempt pods of a lower one.
    pub preempts_below: Option<i64>,
    /// What it relies on that the filters leave out. Each can only take nodes away.
    pub unmodelled: Vec<&'static str>,
    /// The DaemonSet controller pins it to a node.
    pub daemon: bool,
    /// The default scheduler's filters apply to it.
    pub(super) has_default_scheduler: bool,
    pub(super) host_ports: Vec<HostPort>,
    pub(super) affinity: Vec<AffinityTerm>,
    pub(super) anti_affinity: Vec<AffinityTerm>,
    pub(super) spread: Vec<SpreadConstraint>,
}

impl Pod {
    /// Reads a pod spec, whose `constraints` are those that admission leaves it with.
    pub fn new(spec: &Value, labels: PodLabels, constraints: Constraints) -> Self {
        // Only the kubelet judges a pod that names its node, and it looks at no other pod's labels.
        let scheduled = if constraints.bound {
            &Value::Undefined
        } else {
            spec
        };
        Self {
            host_ports: HostPort::list(spec),
            affinity: AffinityTerm::list(scheduled, "podAffinity", &labels),
            anti_affinity: AffinityTerm::list(scheduled, "podAntiAffinity", &labels),
            spread: SpreadConstraint::list(scheduled, &labels),
            has_default_scheduler: matches!(
                spec.field("schedulerName").str(),
                "" | "default-scheduler"
            ),
            claims: Vec::new(),
            preempts_below: None,
            unmodelled: Vec::new(),
            daemon: false,
            labels,
            constraints,
        }
    }

    /// The first host port on which this pod and another cannot share a node.
    pub fn shared_host_port(&self, other: &Self) -> Option<String> {
        let mut own = self.host_ports.iter();
        own.find(|port| other.host_ports.iter().any(|it| it.conflicts_with(port)))
            .map(ToString::to_string)
    }

    /// Whether the scheduler holds the same against both pods, whatever their own labels.
    pub fn is_placed_like(&self, other: &Self) -> bool {
        self.constraints == other.constraints
            && self.host_ports == other.host_ports
            && self.affinity == other.affinity
            && self.anti_affinity == other.anti_affinity
            && self.spread == other.spread
    }

    /// Whether a pod with these labels meets every term of the affinity. One pod must meet all.
    pub(super) fn is_drawn_to(&self, other: &PodLabels) -> bool {
        self.affinity.iter().all(|term| term.pods.matches(other))
    }
}
