//! Topology spread with `DoNotSchedule`: a domain takes a pod only while it has at most `maxSkew`
//! more of the selected pods than the emptiest domain.

use std::sync::Arc;

use crate::model::Operator;
use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::node_set::{NodeSet, complement};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::pod_index::PodId;
use crate::placement::scheduler::state::Scheduler;
use crate::placement::scheduler::term::SpreadConstraint;
use crate::placement::topology::{Domain, Topology};

/// How the pods that one constraint selects are spread.
pub struct Spread<'a> {
    pub constraint: &'a SpreadConstraint,
    pub topology: Arc<Topology>,
    /// The nodes whose pods count.
    pub nodes: NodeSet,
    /// The domains of those nodes.
    pub domains: Vec<Domain>,
    /// The pods in each domain of the topology.
    pub counts: Vec<i64>,
    /// The constraint selects the pod itself.
    pub selects_itself: bool,
    pods: Vec<PodId>,
}

impl<'a> Spread<'a> {
    /// A DaemonSet's pod is pinned to one node, so it is never compared with another domain.
    pub fn list(scheduler: &Scheduler, pod: &'a Pod) -> Vec<Self> {
        let constraints = pod.spread.iter();
        constraints
            .filter(|constraint| !(pod.daemon && constraint.honors_node_affinity))
            .map(|constraint| Self::new(scheduler, pod, constraint))
            .collect()
    }

    fn new(scheduler: &Scheduler, pod: &Pod, constraint: &'a SpreadConstraint) -> Self {
        let topology = scheduler.nodes.topology(&constraint.topology_key);
        let nodes = counted_nodes(scheduler, pod, constraint);
        let mut pods = scheduler.pods_selected_by(&constraint.pods);
        pods.retain(|other| {
            let other = &scheduler.occupancy.bound[*other];
            constraint.counts_pods() && !other.is_terminating && nodes.contains(other.node)
        });
        let mut counts = vec![0; topology.size()];
        for domain in scheduler
            .nodes_of(&pods)
            .filter_map(|it| topology.domain_of(it))
        {
            counts[domain] += 1;
        }
        Self {
            domains: topology.domains_of(nodes.ones()),
            selects_itself: constraint.pods.matches(&pod.labels),
            constraint,
            topology,
            nodes,
            counts,
            pods,
        }
    }

    /// With fewer domains than `minDomains`, the missing ones count as empty.
    pub fn lacks_domains(&self) -> bool {
        self.domains.len() < self.constraint.min_domains
    }

    /// The least of some number over the domains, as the scheduler takes it.
    pub fn minimum_by(&self, count: impl Fn(Domain) -> i64) -> i64 {
        let counts = self.domains.iter().map(|domain| count(*domain));
        counts.min().filter(|_| !self.lacks_domains()).unwrap_or(0)
    }

    pub fn minimum(&self) -> i64 {
        self.minimum_by(|domain| self.counts[domain])
    }

    /// How many more selected pods it takes to close a domain, while the emptiest has `minimum`.
    pub fn room(&self, domain: Domain, minimum: i64) -> i64 {
        let own = i64::from(self.selects_itself);
        minimum + self.constraint.max_skew + 1 - own - self.counts[domain]
    }

    /// The constraint as a cause.
    pub fn reason(&self) -> String {
        let SpreadConstraint { pods, max_skew, .. } = self.constraint;
        let unit = self.topology.unit();
        let reason = format!("{pods} would be skewed by more than {max_skew} per {unit}");
        if !self.lacks_domains() {
            return reason;
        }
        let wanted = self.constraint.min_domains;
        format!(
            "{reason}, with {} of minDomains {wanted}",
            self.domains.len()
        )
    }
}

pub fn filter(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    for spread in Spread::list(scheduler, pod) {
        let minimum = spread.minimum();
        let mut closed: Vec<Domain> = (0..spread.topology.size()).collect();
        closed.retain(|domain| spread.room(*domain, minimum) <= 0);
        let Some(least_excess) = closed.iter().map(|it| -spread.room(*it, minimum)).min() else {
            continue;
        };
        let enough = spread.constraint.max_skew + least_excess + 1;
        let unit = spread.topology.unit();
        let remedy = format!("make room in the emptiest {unit}, or raise maxSkew to {enough}");
        let open = scheduler
            .nodes
            .by_domain(&spread.topology, Operator::NotIn, &closed);
        let conflict = Conflict::new("spread", spread.reason(), remedy)
            .by_pods_in_the_domain(spread.pods, &spread.topology.key);
        answer.refuse(conflict.into(), complement(open));
    }
}

/// A node counts if it has the key of every constraint, and passes this one's two policies.
fn counted_nodes(scheduler: &Scheduler, pod: &Pod, constraint: &SpreadConstraint) -> NodeSet {
    let index = &scheduler.nodes;
    let mut nodes = scheduler.real_nodes();
    for any in &pod.spread {
        nodes.intersect_with(&index.topology(&any.topology_key).labelled);
    }
    if constraint.honors_node_affinity {
        let answer = index.answer(&pod.constraints);
        nodes.intersect_with(&answer.passing(index, |cause| cause.is_choice()));
    }
    if constraint.honors_taints {
        for (taint, tainted) in &index.taints {
            if !pod.constraints.gets_past(taint) {
                nodes.difference_with(tainted);
            }
        }
    }
    nodes
}
