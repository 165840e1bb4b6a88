//! What a pod demands of a node.

use super::{Effect, Resources, Toleration};
use crate::model::{Fields, Requirement, Value};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const ADMITTED: &str = "the node selector that admission adds";

/// One of the alternatives of a required node affinity. An empty one matches no node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term {
    pub labels: Vec<Requirement>,
    /// `matchFields`, which can only be about the Node's name.
    pub names: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constraints {
    pub node_name: Option<String>,
    /// Each `nodeSelector` entry, with where it comes from.
    pub selector: Vec<(Requirement, &'static str)>,
    pub terms: Option<Vec<Term>>,
    pub tolerations: Vec<Toleration>,
    /// Absent where resources play no part in the decision.
    pub requests: Option<Resources>,
    /// The pod is bound already, so only the kubelet judges it: cordons and NoSchedule taints do not count.
    pub bound: bool,
}

impl Constraints {
    /// What the pod spec itself says, before admission and without resources.
    pub fn written(pod: &Value, comparisons: bool) -> Self {
        let requirements =
            |list: &Value| list.items().iter().map(Requirement::from_value).collect();
        let term = |term: &Value| Term {
            labels: requirements(term.field("matchExpressions")),
            names: requirements(term.field("matchFields")),
        };
        let required = pod.at(&["affinity", "nodeAffinity", REQUIRED]);
        let mut constraints = Self {
            node_name: pod
                .field("nodeName")
                .text()
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
            terms: (!required.is_absent()).then(|| {
                required
                    .field("nodeSelectorTerms")
                    .items()
                    .iter()
                    .map(term)
                    .collect()
            }),
            tolerations: Toleration::list(pod.field("tolerations"), comparisons),
            ..Self::default()
        };
        constraints.select(pod.field("nodeSelector"), "nodeSelector");
        constraints
    }

    /// Adds the selectors that only admission knows of. The DaemonSet controller deletes no pod over these.
    pub fn narrow_to(&mut self, admitted: Self) {
        admitted
            .selector
            .into_iter()
            .for_each(|(requirement, _)| self.require(requirement, ADMITTED));
    }

    pub(super) fn select(&mut self, labels: &Value, source: &'static str) {
        for (key, value) in labels.entries() {
            self.require(Requirement::equals(key, value.spelling()), source);
        }
    }

    pub(super) fn require(&mut self, requirement: Requirement, source: &'static str) {
        if !self.selector.iter().any(|(known, _)| *known == requirement) {
            self.selector.push((requirement, source));
        }
    }

    /// Adds what the DaemonSet controller gives each of its pods. Not among them: `not-ready:NoSchedule`.
    pub(super) fn add_daemon_tolerations(&mut self, pod: &Value) {
        let conditions = [
            ("not-ready", Effect::NoExecute),
            ("unreachable", Effect::NoExecute),
            ("disk-pressure", Effect::NoSchedule),
            ("memory-pressure", Effect::NoSchedule),
            ("pid-pressure", Effect::NoSchedule),
            ("unschedulable", Effect::NoSchedule),
        ];
        let network = pod
            .field("hostNetwork")
            .is_true()
            .then_some(("network-unavailable", Effect::NoSchedule));
        for (condition, effect) in conditions.into_iter().chain(network) {
            let added =
                Toleration::exists(&format!("node.kubernetes.io/{condition}"), effect, None);
            match self
                .tolerations
                .iter_mut()
                .find(|own| own.same_but_for_time(&added))
            {
                Some(own) => *own = added,
                None => self.tolerations.push(added),
            }
        }
    }
}

/// What else this pod relies on. Each can only take nodes away from the answer.
pub fn unmodelled(workload: &Value, pod: &Value) -> Vec<&'static str> {
    let any = |list: &Value, test: &dyn Fn(&Value) -> bool| list.items().iter().any(test);
    let filled = |list: &Value| !list.items().is_empty();
    let takes_host_port = |port: &Value| {
        pod.field("hostNetwork").is_true()
            || port.field("hostPort").as_i64().is_ok_and(|port| port > 0)
    };
    let has_host_port = |container: &Value| any(container.field("ports"), &takes_host_port);
    let claims_volume = |volume: &Value| {
        volume.field("persistentVolumeClaim").is_object() || volume.field("ephemeral").is_object()
    };
    let features = [
        (
            "inter-pod affinity",
            filled(pod.at(&["affinity", "podAffinity", REQUIRED])),
        ),
        (
            "inter-pod anti-affinity",
            filled(pod.at(&["affinity", "podAntiAffinity", REQUIRED])),
        ),
        (
            "topology spread",
            any(pod.field("topologySpreadConstraints"), &|spread| {
                spread.field("whenUnsatisfiable").str() != "ScheduleAnyway"
            }),
        ),
        (
            "volume topology",
            any(pod.field("volumes"), &claims_volume)
                || filled(workload.at(&["spec", "volumeClaimTemplates"])),
        ),
        (
            "free host ports",
            any(pod.field("containers"), &has_host_port)
                || any(pod.field("initContainers"), &has_host_port),
        ),
        ("resource claims", filled(pod.field("resourceClaims"))),
        ("scheduling gates", filled(pod.field("schedulingGates"))),
        (
            "another scheduler",
            !matches!(pod.field("schedulerName").str(), "" | "default-scheduler"),
        ),
    ];
    features
        .into_iter()
        .filter(|(_, used)| *used)
        .map(|(name, _)| name)
        .collect()
}
