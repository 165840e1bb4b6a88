//! The most pods of a batch that can be placed in any order. Other new pods count only where they
//! could help: as the pods that an affinity needs, or by filling the emptiest domain of a spread.

use super::batch::Batch;
use super::contest::Contest;
use crate::model::text::count;
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::filters::{Attraction, Spread};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::usage::Free;
use crate::placement::topology::Topology;

pub struct Limit {
    /// Every Node on which one of the pods may come to run.
    pub reach: NodeSet,
    pub most: usize,
    /// What sets `most`, if that is neither all pods nor none.
    pub obstacle: String,
}

/// How many pods of a batch each node has room for.
struct Capacity<'a> {
    resources: Vec<(&'a str, i64, Free<'a>)>,
    /// The pods take this host port, so there is one on a node.
    host_port: Option<String>,
    wanted: usize,
}

impl Limit {
    pub fn of(contest: &Contest, batch: usize) -> Self {
        let Batch { pod, count, .. } = &contest.batches[batch];
        let mut limit = Self {
            reach: contest.open[batch].clone(),
            most: *count,
            obstacle: String::new(),
        };
        if !pod.has_default_scheduler {
            return limit;
        }
        let capacity = Capacity::new(contest, batch);
        limit.apply_affinity(contest, batch);
        limit.apply_capacity(&capacity);
        limit.apply_exclusive_claims(pod);
        limit.apply_anti_affinity(contest, pod, &capacity);
        for spread in Spread::list(&contest.end, pod) {
            limit.apply_spread(contest, batch, &spread, &capacity);
        }
        if limit.most == 0 || limit.reach.is_clear() {
            limit.most = 0;
            limit.reach.clear();
        }
        limit
    }

    fn lower_to(&mut self, most: usize, obstacle: impl FnOnce() -> String) {
        if most < self.most {
            self.most = most;
            self.obstacle = obstacle();
        }
    }

    fn apply_affinity(&mut self, contest: &Contest, batch: usize) {
        let end = &contest.end;
        let pod = &contest.batches[batch].pod;
        let Some(attraction) = Attraction::of(end, pod).filter(|it| !it.is_first_of_group) else {
            return;
        };
        let mut lingering = contest.lingering(&pod.affinity[0].pods);
        lingering.retain(|other| pod.is_drawn_to(end.occupancy.index.labels(*other)));

        let mut anchors = end.nodes.none();
        anchors.extend(end.nodes_of(&attraction.pods));
        anchors.extend(end.nodes_of(&lingering));
        for other in contest.attracting(pod) {
            if other != batch {
                anchors.union_with(&contest.open[other]);
            }
        }
        for term in &pod.affinity {
            let topology = end.nodes.topology(&term.topology_key);
            self.reach.intersect_with(&topology.around(anchors.ones()));
        }
    }

    fn apply_capacity(&mut self, capacity: &Capacity) {
        let most = capacity.of(self.reach.ones());
        if most < self.most {
            self.most = most;
            self.obstacle = capacity.obstacle(&self.reach);
        }
    }

    fn apply_exclusive_claims(&mut self, pod: &Pod) {
        for claim in pod.claims.iter().filter(|claim| claim.is_exclusive) {
            self.lower_to(1, || {
                format!("the ReadWriteOncePod claim {} serves one pod", claim.name)
            });
        }
    }

    fn apply_anti_affinity(&mut self, contest: &Contest, pod: &Pod, capacity: &Capacity) {
        for term in &pod.anti_affinity {
            if !term.pods.matches(&pod.labels) {
                continue;
            }
            let topology = contest.end.nodes.topology(&term.topology_key);
            let domains = topology.domains_of(self.reach.ones()).len();
            // A node without the label is in no domain, so it takes any number.
            let most = domains + capacity.of(self.reach.difference(&topology.labelled));
            let unit = topology.unit();
            self.lower_to(most, || {
                format!("its anti-affinity allows one pod per {unit}, and {domains} can take one")
            });
        }
    }

    /// No domain ever gets further than `maxSkew` from the most that the emptiest can have.
    fn apply_spread(&mut self, contest: &Contest, batch: usize, spread: &Spread, room: &Capacity) {
        let topology = &spread.topology;
        let capacities = room.by_domain(topology, &self.reach);
        let others = others_by_domain(contest, batch, spread);
        let is_counted = spread.selects_itself && spread.constraint.counts_pods();
        let minimum = spread.minimum_by(|domain| {
            let own = if is_counted { capacities[domain] } else { 0 };
            spread.counts[domain] + others[domain] + own as i64
        });

        let mut most = 0;
        let mut closed = Vec::new();
        for (domain, capacity) in capacities.into_iter().enumerate() {
            match usize::try_from(spread.room(domain, minimum)) {
                Ok(0) | Err(_) => closed.push(domain),
                Ok(allowed) if is_counted => most += capacity.min(allowed),
                Ok(_) => most += capacity,
            }
        }
        self.reach.difference_with(&topology.nodes_in(closed));
        self.lower_to(most, || spread.reason());
    }
}

/// The most pods that a spread may count in each domain beyond those that stay, without the batch's
/// own new pods.
fn others_by_domain(contest: &Contest, batch: usize, spread: &Spread) -> Vec<i64> {
    let topology = &spread.topology;
    let mut others = vec![0; topology.size()];
    for other in contest.counted_by(spread) {
        if other != batch {
            for domain in topology.domains_of(contest.open[other].ones()) {
                others[domain] += contest.batches[other].count as i64;
            }
        }
    }
    let lingering = contest.lingering(&spread.constraint.pods);
    for node in contest.end.nodes_of(&lingering) {
        if let Some(domain) = topology.domain_of(node) {
            others[domain] += 1;
        }
    }
    // A replacement is created only when its predecessor has stopped counting.
    let Batch {
        predecessors,
        count,
        ..
    } = &contest.batches[batch];
    let were_counted = predecessors.iter().all(|pod| lingering.contains(pod));
    let nodes: Vec<_> = contest.end.nodes_of(predecessors).collect();
    if let [domain] = topology.domains_of(nodes.iter().copied())[..]
        && were_counted
        && predecessors.len() == *count
        && nodes.iter().all(|node| topology.labelled.contains(*node))
    {
        others[domain] -= 1;
    }
    others
}

impl<'a> Capacity<'a> {
    /// Attachments are left out, since the pods may share their volumes.
    fn new(contest: &'a Contest, batch: usize) -> Self {
        let Batch { pod, count, .. } = &contest.batches[batch];
        let requests = contest.requests[batch].iter();
        Self {
            resources: requests
                .filter(|(name, _)| !contest.end.limits_attachments(name))
                .map(|(name, amount)| (name.as_str(), *amount, contest.end.free(name)))
                .collect(),
            host_port: pod.shared_host_port(pod),
            wanted: *count,
        }
    }

    /// Of a node that has room for one.
    fn of_node(&self, node: usize) -> usize {
        if self.host_port.is_some() || self.wanted == 1 {
            return 1;
        }
        let each = self.resources.iter();
        let most = each.map(|(_, amount, free)| free.on(node) / amount).min();
        most.map_or(self.wanted, |most| self.wanted.min(most.max(0) as usize))
    }

    /// Stops counting once there is room for all.
    fn of(&self, nodes: impl Iterator<Item = usize>) -> usize {
        let mut total = 0;
        for node in nodes {
            total += self.of_node(node);
            if total >= self.wanted {
                return self.wanted;
            }
        }
        total
    }

    fn by_domain(&self, topology: &Topology, nodes: &NodeSet) -> Vec<usize> {
        let mut totals = vec![0; topology.size()];
        for node in nodes.ones() {
            if let Some(domain) = topology.domain_of(node)
                && totals[domain] < self.wanted
            {
                totals[domain] = self.wanted.min(totals[domain] + self.of_node(node));
            }
        }
        totals
    }

    fn obstacle(&self, nodes: &NodeSet) -> String {
        let usable = count(nodes.count_ones(..), "node");
        if let Some(port) = &self.host_port {
            return format!("host port {port} allows one pod per node, and it can use {usable}");
        }
        let scarcest = self.resources.iter().min_by_key(|(_, amount, free)| {
            let fitting = nodes.ones().map(|node| free.on(node) / amount);
            fitting.fold(0, i64::saturating_add)
        });
        let resource = scarcest.map_or("room", |(name, ..)| name);
        format!("it can use {usable}, without enough {resource} for more")
    }
}
