//! One PodDisruptionBudget during a drain, as the eviction API and the disruption controller treat
//! it. A replacement that gets a node is taken to become ready.

use std::collections::BTreeMap;

use crate::engine::replicas_of;
use crate::inventory::Query;
use crate::model::kinds::Kind;
use crate::model::text::count;
use crate::model::{Fields, Identity, LabelSelector, Value, is_ready, is_terminating};
use crate::report::forecast::Replacement;
use crate::whatif::cluster::Cluster;
use crate::whatif::leaving::LeavingPod;
use crate::whatif::replacements::Placed;

pub struct Budget {
    pub object: Value,
    /// The positions of the leaving pods whose eviction it decides. A Pending pod is evicted
    /// whatever its budget says.
    pub guarded: Vec<usize>,
    /// The positions of all its leaving pods.
    covered: Vec<usize>,
    selector: LabelSelector,
    healthy: i64,
    /// Absent if the controller cannot work it out, and so allows nothing.
    desired_healthy: Option<i64>,
}

/// How a budget holds up a drain.
pub struct Block {
    pub when: &'static str,
    pub reason: String,
}

impl Budget {
    /// `near` are the positions of the leaving pods in its namespace. Returns `None` if the
    /// budget guards none of them.
    pub fn covering(
        cluster: &Cluster,
        object: Value,
        pods: &[LeavingPod],
        near: &[usize],
    ) -> Option<Self> {
        let written = Some(object.at(&["spec", "selector"])).filter(|it| it.is_object())?;
        let selector = LabelSelector::from_value(written);
        let mut covered = near.to_vec();
        covered.retain(|pod| selector.matches(pods[*pod].object.at(&["metadata", "labels"])));
        let mut guarded = covered.clone();
        guarded.retain(|pod| has_started(pods[*pod].object));
        if guarded.is_empty() {
            return None;
        }
        let selected = selected_pods(cluster, &object, &selector);
        let healthy = selected
            .iter()
            .filter(|it| is_ready(it) && !is_terminating(it));
        Some(Self {
            healthy: healthy.count() as i64,
            desired_healthy: desired_healthy(cluster, &object, &selected),
            object,
            guarded,
            covered,
            selector,
        })
    }

    pub fn name(&self) -> &str {
        self.object.at(&["metadata", "name"]).str()
    }

    /// Whether every eviction is allowed without waiting for any replacement.
    pub fn lets_all_go(&self, pods: &[LeavingPod]) -> bool {
        let ready = self.ready_among_guarded(pods);
        !self.holds_unready_pods(pods) && (ready == 0 || ready <= self.spare())
    }

    pub fn block(&self, cluster: &Cluster, pods: &[LeavingPod], placed: &Placed) -> Option<Block> {
        if self.lets_all_go(pods) {
            return None;
        }
        let waiting = self.waiting_pods_that_may_start(cluster, placed);
        if self.spare() <= 0 {
            return Some(self.block_at_once(pods, waiting));
        }
        // Each eviction beyond the spare ones waits for one more pod to be ready.
        let needed = self.ready_among_guarded(pods) - self.spare();
        let sure = self.count_covered(pods, |pod| pod.fate.replacement == Replacement::Schedulable);
        let first_batch = pods[self.covered[0]].batch;
        let are_alike = self
            .covered
            .iter()
            .all(|pod| pods[*pod].batch == first_batch);
        if (are_alike && sure >= needed) || self.covered.len() as i64 - sure < self.spare() {
            return None;
        }
        let allowed = format!("it lets {} go", count(self.spare() as usize, "pod"));
        if waiting + self.count_covered(pods, may_be_replaced) >= needed {
            let reason = format!("{allowed}, and then waits for a replacement that may not fit");
            return Some(Block {
                when: "maybe",
                reason,
            });
        }
        let mut causes = self
            .covered
            .iter()
            .filter_map(|pod| pods[*pod].fate.cause.as_deref());
        let cause = causes.next().unwrap_or("nothing creates one");
        let reason =
            format!("{allowed}, and then waits for a replacement that cannot start: {cause}");
        Some(Block {
            when: "later",
            reason,
        })
    }

    fn block_at_once(&self, pods: &[LeavingPod], waiting: i64) -> Block {
        let Some(desired) = self.desired_healthy else {
            let reason = "it allows no disruption, since its pods have no controller with a scale";
            return Block {
                when: "at-once",
                reason: reason.to_owned(),
            };
        };
        let renewed = self.count_covered(pods, |pod| {
            let is_held = self.holds_unready_pods(pods) && has_started(pod.object);
            !is_ready(pod.object) && !is_held && may_be_replaced(pod)
        });
        // An unready pod goes as soon as the budget is met, and a ready one needs one more.
        let least_spare = i64::from(self.ready_among_guarded(pods) > 0);
        let may_recover = waiting + renewed > 0 && self.spare() + waiting + renewed >= least_spare;
        let needs = count(desired as usize, "healthy pod");
        Block {
            when: if may_recover { "maybe" } else { "at-once" },
            reason: format!("it needs {needs} and has {}", self.healthy),
        }
    }

    /// How many healthy pods may go at once.
    fn spare(&self) -> i64 {
        self.desired_healthy
            .map_or(0, |desired| self.healthy - desired)
    }

    fn ready_among_guarded(&self, pods: &[LeavingPod]) -> i64 {
        let guarded = self.guarded.iter();
        guarded.filter(|pod| is_ready(pods[**pod].object)).count() as i64
    }

    /// By default a pod that is not ready may go only while the budget is met.
    fn holds_unready_pods(&self, pods: &[LeavingPod]) -> bool {
        let policy = self.object.at(&["spec", "unhealthyPodEvictionPolicy"]);
        let is_met = self
            .desired_healthy
            .is_some_and(|it| self.healthy >= it.max(1));
        let has_unready = self.ready_among_guarded(pods) < self.guarded.len() as i64;
        has_unready && !is_met && policy.str() != "AlwaysAllow"
    }

    fn count_covered(&self, pods: &[LeavingPod], is_counted: impl Fn(&LeavingPod) -> bool) -> i64 {
        let covered = self.covered.iter();
        covered.filter(|pod| is_counted(&pods[**pod])).count() as i64
    }

    /// Its pods that are Pending today, and that may get a node when others leave.
    fn waiting_pods_that_may_start(&self, cluster: &Cluster, placed: &Placed) -> i64 {
        let identity = Identity::of(&self.object);
        let mut total = 0;
        for (background, outlook) in cluster.background.iter().zip(&placed.background) {
            let pod = &background.batch.pod.labels;
            if *pod.namespace == *identity.namespace_or_default()
                && self.selector.matches(&pod.labels)
            {
                total += outlook.count - outlook.pending();
            }
        }
        total as i64
    }
}

fn has_started(pod: &Value) -> bool {
    pod.at(&["status", "phase"]).str() != "Pending"
}

fn may_be_replaced(pod: &LeavingPod) -> bool {
    pod.is_replaced() && pod.fate.replacement != Replacement::Pending
}

fn selected_pods(cluster: &Cluster, budget: &Value, selector: &LabelSelector) -> Vec<Value> {
    let identity = Identity::of(budget);
    let query = Query {
        namespace: Some(identity.namespace_or_default()),
        selector: Some(selector.clone()),
        ..Query::default()
    };
    let kind = Kind::in_group("Pod", "");
    cluster
        .placer
        .inventory
        .search(&kind, &query)
        .cloned()
        .collect()
}

/// The controller's own figure is the best, since it can ask any workload for its scale.
fn desired_healthy(cluster: &Cluster, budget: &Value, pods: &[Value]) -> Option<i64> {
    let status = budget.field("status");
    if status.field("expectedPods").as_i64().is_ok_and(|it| it > 0) {
        return Some(status.field("desiredHealthy").as_i64().unwrap_or(0));
    }
    let min_available = budget.at(&["spec", "minAvailable"]);
    if let Ok(number) = min_available.as_i64() {
        return Some(number.max(0));
    }
    let expected = expected_pods(cluster, pods)?;
    match scaled(budget.at(&["spec", "maxUnavailable"]), expected) {
        Some(unavailable) => Some((expected - unavailable).max(0)),
        None => scaled(min_available, expected),
    }
}

/// The replicas of the pods' workloads together. Bare pods are not counted.
fn expected_pods(cluster: &Cluster, pods: &[Value]) -> Option<i64> {
    let workloads = pods
        .iter()
        .filter_map(|pod| cluster.placer.workload_of(pod));
    let workloads: BTreeMap<_, _> = workloads.map(|it| (Identity::of(&it), it)).collect();
    let mut expected = 0;
    for (identity, workload) in workloads {
        expected += replicas_of(&workload).filter(|_| identity.kind != "Job")?;
    }
    (expected > 0).then_some(expected as i64)
}

/// A number, or a percentage of `total` that is rounded up.
fn scaled(amount: &Value, total: i64) -> Option<i64> {
    match amount.str().strip_suffix('%') {
        Some(percent) => Some((i64::from(percent.parse::<u16>().ok()?) * total + 99) / 100),
        None => amount.as_u32().ok().map(i64::from),
    }
}
