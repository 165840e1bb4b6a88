//! How many pods of a batch get a node in every order.
//!
//! The scheduler tries a Pending pod again after each change, so a pod stays Pending only if no
//! node is open at the end. The `k`th pod is therefore sure if some node stays open wherever its
//! `k - 1` siblings and all other new pods have gone.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::batch::Batch;
use super::contest::Contest;
use super::limit::Limit;
use super::room::{Closure, Need, Rivals, has_room_for, stays_open};
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::claim::Binding;
use crate::placement::scheduler::filters::{Attraction, Spread};
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::usage::Requests;
use crate::placement::topology::{Domain, Topology};

/// With more domains than this, as with hosts, each is not held against its own rivals.
const MOST_DOMAINS_APART: usize = 64;

pub struct Guarantor<'a> {
    contest: &'a Contest<'a>,
    limits: &'a [Limit],
    /// For each batch, where its pods may be at the end, and how many there may be.
    presences: Vec<Presence>,
    /// The distinct requests, each with the batches that have it and their pods.
    by_requests: Vec<SameRequests<'a>>,
    /// How many batches want each `ReadWriteOncePod` claim, by namespace and name.
    claimants: HashMap<(&'a str, &'a str), usize>,
}

struct Presence {
    nodes: NodeSet,
    count: usize,
}

struct SameRequests<'a> {
    requests: &'a Requests,
    neighbours: Vec<Neighbours>,
    count: usize,
}

/// Batches whose first node is the same, as in one pool. One test rules them all out as rivals.
struct Neighbours {
    nodes: NodeSet,
    batches: Vec<usize>,
}

/// One batch's pod, with so many of its siblings placed before it.
struct Attempt<'a> {
    guarantor: &'a Guarantor<'a>,
    batch: usize,
    pod: &'a Pod,
    siblings: usize,
    needs: Vec<Need<'a>>,
    spreads: &'a [Spread<'a>],
}

impl<'a> Guarantor<'a> {
    pub fn new(contest: &'a Contest<'a>, limits: &'a [Limit]) -> Self {
        let batches = contest.batches.iter().zip(limits);
        let presences: Vec<_> = batches
            .map(|(batch, limit)| Presence::of(contest, batch, limit))
            .collect();
        let mut by_requests = BTreeMap::<&Requests, Vec<usize>>::new();
        let mut claimants = HashMap::new();
        for (position, Batch { pod, .. }) in contest.batches.iter().enumerate() {
            let same = by_requests.entry(&contest.requests[position]);
            same.or_default().push(position);
            for claim in pod.claims.iter().filter(|claim| claim.is_exclusive) {
                let key = (&*pod.labels.namespace, claim.name.as_str());
                *claimants.entry(key).or_default() += 1;
            }
        }
        let by_requests = by_requests
            .into_iter()
            .map(|(requests, batches)| SameRequests {
                count: batches.iter().map(|batch| presences[*batch].count).sum(),
                neighbours: Neighbours::among(batches, &presences),
                requests,
            });
        Self {
            by_requests: by_requests.collect(),
            contest,
            limits,
            presences,
            claimants,
        }
    }

    /// A pod that follows other new pods is sure only once those are, so there are two rounds.
    pub fn guarantees(&self) -> Vec<usize> {
        let batches = (0..self.limits.len()).into_par_iter();
        let nothing = vec![0; self.limits.len()];
        let first: Vec<_> = batches.clone().map(|it| self.sure(it, &nothing)).collect();
        let second = batches.map(|batch| {
            let is_follower = !self.contest.batches[batch].pod.affinity.is_empty();
            if is_follower && first[batch] < self.limits[batch].most {
                self.sure(batch, &first)
            } else {
                first[batch]
            }
        });
        second.collect()
    }

    /// `known` has what is already sure of each batch.
    fn sure(&self, batch: usize, known: &[usize]) -> usize {
        let Batch {
            pod,
            is_pending_already,
            ..
        } = &self.contest.batches[batch];
        let most = self.limits[batch].most;
        if most == 0 || *is_pending_already || !self.is_decidable(pod) {
            return 0;
        }
        let spreads = Spread::list(&self.contest.end, pod);
        let holds_for = |number| Attempt::new(self, batch, number - 1, &spreads).succeeds(known);
        if holds_for(most) {
            return most;
        }
        // A manifest may ask for billions of replicas, so the search builds no list.
        let mut sure = 0;
        let mut unsure = most;
        while unsure - sure > 1 {
            let middle = usize::midpoint(sure, unsure);
            if holds_for(middle) {
                sure = middle;
            } else {
                unsure = middle;
            }
        }
        sure
    }

    /// Nothing is promised to a pod that competes for a claim or for free volumes.
    fn is_decidable(&self, pod: &Pod) -> bool {
        pod.unmodelled.is_empty()
            && pod.claims.iter().all(|claim| {
                let key = (&*pod.labels.namespace, claim.name.as_str());
                let picks_a_volume =
                    matches!(&claim.binding, Binding::Delayed(it) if !it.volumes.is_empty());
                !picks_a_volume && self.claimants.get(&key).is_none_or(|wanting| *wanting == 1)
            })
    }
}

impl Presence {
    /// A predecessor that stays is like a replacement that went to the same node.
    fn of(contest: &Contest, batch: &Batch, limit: &Limit) -> Self {
        let mut presence = Self {
            nodes: limit.reach.clone(),
            count: limit.most,
        };
        if batch.may_stay {
            presence
                .nodes
                .extend(contest.end.nodes_of(&batch.predecessors));
            presence.count = presence.count.max(batch.predecessors.len());
        }
        presence
    }
}

impl Neighbours {
    fn among(batches: Vec<usize>, presences: &[Presence]) -> Vec<Self> {
        let mut by_first_node = BTreeMap::<Option<usize>, Self>::new();
        for batch in batches {
            let nodes = &presences[batch].nodes;
            let neighbours = by_first_node
                .entry(nodes.minimum())
                .or_insert_with(|| Self {
                    nodes: nodes.clone(),
                    batches: Vec::new(),
                });
            neighbours.nodes.union_with(nodes);
            neighbours.batches.push(batch);
        }
        by_first_node.into_values().collect()
    }
}

impl<'a> Attempt<'a> {
    fn new(guarantor: &'a Guarantor, batch: usize, siblings: usize, spreads: &'a [Spread]) -> Self {
        let contest = guarantor.contest;
        let needs = contest.requests[batch].iter().map(|(name, amount)| Need {
            amount: *amount,
            free: contest.end.free(name),
        });
        Self {
            pod: &contest.batches[batch].pod,
            needs: needs.collect(),
            guarantor,
            batch,
            siblings,
            spreads,
        }
    }

    fn contest(&self) -> &'a Contest<'a> {
        self.guarantor.contest
    }

    fn succeeds(&self, known: &[usize]) -> bool {
        let end = &self.contest().end;
        let open = &self.contest().open[self.batch];
        let Some(attraction) = Attraction::of(end, self.pod) else {
            return self.finds_a_node(open);
        };
        let mut beside = open.clone();
        for term in &self.pod.affinity {
            let topology = end.nodes.topology(&term.topology_key);
            beside.intersect_with(&topology.around(end.nodes_of(&attraction.pods)));
        }
        self.finds_a_node(&beside) || self.can_follow(&attraction, known)
    }

    /// Whether the pod finds a node in whichever domain the new pods that it needs end up.
    fn can_follow(&self, attraction: &Attraction, known: &[usize]) -> bool {
        let open = &self.contest().open[self.batch];
        let mut leaders = self.contest().attracting(self.pod);
        leaders.retain(|leader| self.count_of(*leader, None) > 0);
        if leaders.is_empty() {
            return attraction.is_first_of_group && self.finds_a_node(open);
        }
        let [term] = &self.pod.affinity[..] else {
            return false;
        };
        let topology = self.contest().end.nodes.topology(&term.topology_key);
        let is_led = leaders.iter().any(|leader| {
            let nodes = &self.guarantor.presences[*leader].nodes;
            *leader != self.batch && known[*leader] > 0 && nodes.is_subset(&topology.labelled)
        });
        let domains = topology.domains_of(self.nodes_of(&leaders).ones());
        (is_led || attraction.is_first_of_group)
            && !domains.is_empty()
            && domains.len() <= MOST_DOMAINS_APART
            && domains
                .into_iter()
                .all(|domain| self.finds_a_node(&(open & &topology.nodes_in([domain]))))
    }

    /// Whether one of these nodes, which its affinity allows, stays open.
    fn finds_a_node(&self, nodes: &NodeSet) -> bool {
        if nodes.is_clear() {
            return false;
        }
        let mut spreads = 0..self.spreads.len();
        self.stays_open(nodes, None) || spreads.any(|spread| self.evens_out(nodes, spread))
    }

    /// Each spread but the one to `skip` is taken at its worst: its emptiest domain stays empty.
    fn stays_open(&self, nodes: &NodeSet, skip: Option<usize>) -> bool {
        let mut nodes = nodes.clone();
        let closures = self.closures(&mut nodes, skip);
        // Counting every rival is quick, and is enough where there is plenty of room.
        let all = self.rivals(None);
        has_room_for(&nodes, &self.needs, &all) && stays_open(&nodes, &self.needs, &all, &closures)
            || stays_open(&nodes, &self.needs, &self.rivals(Some(&nodes)), &closures)
    }

    /// A spread never closes its emptiest domain. So it stops the pod only if that domain is one
    /// where no node is sure to stay open, and rivals fill all the others.
    fn evens_out(&self, nodes: &NodeSet, position: usize) -> bool {
        let spread = &self.spreads[position];
        let is_safe = self.safe_domains(nodes, position);
        let unsafe_counts = spread.domains.iter().filter(|domain| !is_safe[**domain]);
        let minimum = match unsafe_counts.map(|domain| spread.counts[*domain]).min() {
            _ if spread.lacks_domains() => 0,
            Some(minimum) => minimum,
            None => return true,
        };
        let safe = (0..is_safe.len()).filter(|domain| is_safe[*domain]);
        let to_fill: i64 = safe.map(|domain| spread.room(domain, minimum).max(0)).sum();
        let counted = self.contest().counted_by(spread);
        to_fill > self.total_of(&counted, &spread.nodes) as i64
    }

    /// For each domain of one spread, whether a node there stays open but for that spread.
    fn safe_domains(&self, nodes: &NodeSet, position: usize) -> Vec<bool> {
        let topology = &self.spreads[position].topology;
        let mut nodes = nodes.clone();
        let closures = self.closures(&mut nodes, Some(position));
        let rivals = self.rivals(Some(&nodes));
        let mut is_safe = vec![false; topology.size()];
        for domain in topology.domains_of(nodes.ones()) {
            let there = &nodes & &topology.nodes_in([domain]);
            is_safe[domain] = if topology.size() <= MOST_DOMAINS_APART {
                self.stays_open(&there, Some(position))
            } else {
                stays_open(&there, &self.needs, &rivals, &closures)
            };
        }
        is_safe
    }

    /// Also takes out of `nodes` those that a spread has closed already.
    fn closures(&self, nodes: &mut NodeSet, skip: Option<usize>) -> Vec<Closure> {
        let mut closures = Vec::new();
        for (position, spread) in self.spreads.iter().enumerate() {
            if Some(position) != skip {
                closures.push(self.spread_closure(spread, nodes));
            }
        }
        for (key, rivals) in self.repelling() {
            let topology = self.contest().end.nodes.topology(key);
            closures.push(Closure {
                exposed: topology.around(self.nodes_of(&rivals).ones()),
                domains: self.total_of(&rivals, &topology.around(nodes.ones())),
                topology: Some(topology),
            });
        }
        let index = &self.contest().index;
        let ports = self.pod.host_ports.iter();
        let mut rivals: Vec<_> = ports.flat_map(|port| index.using(port)).collect();
        rivals.sort_unstable();
        rivals.dedup();
        closures.push(Closure {
            topology: None,
            exposed: self.nodes_of(&rivals),
            domains: self.total_of(&rivals, nodes),
        });
        closures
    }

    fn spread_closure(&self, spread: &Spread, nodes: &mut NodeSet) -> Closure {
        let topology: &Topology = &spread.topology;
        let minimum = spread.minimum();
        let counted = self.contest().counted_by(spread);
        let rivals = self.total_of(&counted, &topology.around(nodes.ones())) as i64;

        let mut closed = Vec::new();
        let mut closable: Vec<Domain> = Vec::new();
        for domain in topology.domains_of(nodes.ones()) {
            match spread.room(domain, minimum) {
                ..=0 => closed.push(domain),
                room if room <= rivals => closable.push(domain),
                _ => {}
            }
        }
        nodes.difference_with(&topology.nodes_in(closed));

        let mut rooms: Vec<_> = closable
            .iter()
            .map(|it| spread.room(*it, minimum))
            .collect();
        rooms.sort_unstable();
        let spent = rooms.into_iter().scan(0, |spent, room| {
            *spent += room;
            Some(*spent)
        });
        Closure {
            domains: spent.take_while(|spent| *spent <= rivals).count(),
            exposed: topology.nodes_in(closable),
            topology: Some(spread.topology.clone()),
        }
    }

    /// By topology key, the batches that the pod avoids or that avoid it.
    fn repelling(&self) -> BTreeMap<&'a str, Vec<usize>> {
        let index = &self.contest().index;
        let mut by_key = BTreeMap::<&str, Vec<usize>>::new();
        for term in &self.pod.anti_affinity {
            let batches = by_key.entry(&term.topology_key).or_default();
            batches.extend(index.selected_by(&term.pods));
        }
        for (batch, term) in index.avoiding(&self.pod.labels) {
            by_key.entry(&term.topology_key).or_default().push(batch);
        }
        for batches in by_key.values_mut() {
            batches.sort_unstable();
            batches.dedup();
        }
        by_key
    }

    /// The new pods that may be on some of these nodes, or anywhere, by what they request.
    fn rivals(&self, on: Option<&NodeSet>) -> Vec<Rivals> {
        let own = &self.contest().requests[self.batch];
        let mut rivals = Vec::new();
        for same in &self.guarantor.by_requests {
            let count = match on {
                Some(nodes) => {
                    let neighbours = same.neighbours.iter();
                    let near = neighbours.filter(|it| !it.nodes.is_disjoint(nodes));
                    near.map(|it| self.total_of(&it.batches, nodes)).sum()
                }
                None if same.requests == own => {
                    let all_own = self.guarantor.presences[self.batch].count;
                    same.count - all_own + self.count_of(self.batch, None)
                }
                None => same.count,
            };
            let amounts = own.iter().map(|(name, _)| {
                let mut requests = same.requests.iter();
                requests
                    .find(|(other, _)| other == name)
                    .map_or(0, |it| it.1)
            });
            if count > 0 {
                rivals.push(Rivals {
                    amounts: amounts.collect(),
                    count: count as i64,
                });
            }
        }
        rivals
    }

    fn total_of(&self, batches: &[usize], on: &NodeSet) -> usize {
        let each = batches.iter();
        each.map(|batch| self.count_of(*batch, Some(on))).sum()
    }

    /// How many pods of a batch, other than this one, may be on some of these nodes, or anywhere.
    fn count_of(&self, batch: usize, on: Option<&NodeSet>) -> usize {
        let presence = &self.guarantor.presences[batch];
        if on.is_some_and(|nodes| presence.nodes.is_disjoint(nodes)) {
            return 0;
        }
        if batch != self.batch {
            return presence.count;
        }
        let own = &self.contest().batches[batch];
        let mut staying = self.contest().end.nodes_of(&own.predecessors);
        if own.may_stay && staying.any(|node| on.is_none_or(|nodes| nodes.contains(node))) {
            return self.siblings.max(own.predecessors.len().saturating_sub(1));
        }
        self.siblings
    }

    fn nodes_of(&self, batches: &[usize]) -> NodeSet {
        let mut nodes = self.contest().end.nodes.none();
        for batch in batches {
            nodes.union_with(&self.guarantor.presences[*batch].nodes);
        }
        nodes
    }
}
