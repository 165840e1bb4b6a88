//! Whether other new pods can leave a pod no node, by using up resources or closing domains.
//!
//! Each rival gets a weight, and each node a price: the least weight that leaves too little for the
//! pod. If the prices add up to more than all weights, some node stays open in any order. Two ways
//! to weigh are tried, since neither is always the tighter.

use std::sync::Arc;

use crate::placement::allocatable::Amount;
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::usage::Free;
use crate::placement::topology::Topology;

/// Weights are whole numbers, so that sums are exact. This one is a resource's whole supply.
const WHOLE_SUPPLY: f64 = (1u64 << 32) as f64;

/// One resource that the pod requests.
pub struct Need<'a> {
    pub amount: Amount,
    pub free: Free<'a>,
}

/// Some rivals that request the same.
pub struct Rivals {
    /// What each requests, in the order of the pod's own needs.
    pub amounts: Vec<Amount>,
    pub count: i64,
}

/// Rivals that close whole domains to the pod, by anti-affinity, a host port or a spread.
pub struct Closure {
    /// Without one, each node is a domain.
    pub topology: Option<Arc<Topology>>,
    /// The nodes that they may close.
    pub exposed: NodeSet,
    /// The most domains that they can close.
    pub domains: usize,
}

/// The weight of all rivals together, and the price of each node in order.
struct Weighing {
    total: i64,
    prices: Vec<i64>,
}

/// Whether some of `nodes`, which are all open at first, stays open whatever the rivals do.
pub fn stays_open(nodes: &NodeSet, needs: &[Need], rivals: &[Rivals], by: &[Closure]) -> bool {
    if nodes.is_clear() {
        return false;
    }
    let nodes: Vec<_> = nodes.ones().collect();
    by_share(&nodes, needs, rivals).is_out_of_reach(&nodes, by)
        || by_number(&nodes, needs, rivals).is_out_of_reach(&nodes, by)
}

/// Whether the nodes, taken together, have more left of each resource than the rivals request.
pub fn has_room_for(nodes: &NodeSet, needs: &[Need], rivals: &[Rivals]) -> bool {
    needs.iter().enumerate().all(|(resource, need)| {
        let excesses = nodes.ones().map(|node| excess(need, node));
        excesses.fold(0, Amount::saturating_add) > demand(rivals, resource)
    })
}

/// What rivals must request of a resource on a node to leave too little.
fn excess(need: &Need, node: usize) -> Amount {
    let slack = need.free.on(node).saturating_sub(need.amount);
    slack.max(0).saturating_add(1)
}

fn demand(rivals: &[Rivals], resource: usize) -> Amount {
    let each = rivals.iter();
    each.map(|rivals| rivals.amounts[resource].saturating_mul(rivals.count))
        .fold(0, Amount::saturating_add)
}

/// A rival weighs its largest share of any resource's supply. This suits many small rivals.
fn by_share(nodes: &[usize], needs: &[Need], rivals: &[Rivals]) -> Weighing {
    let mut prices = vec![i64::MAX; nodes.len()];
    let mut weights = vec![1; rivals.len()];
    for (resource, need) in needs.iter().enumerate() {
        let demand = demand(rivals, resource);
        let excesses: Vec<_> = nodes.iter().map(|node| excess(need, *node)).collect();
        let within_reach = excesses.iter().filter(|excess| **excess <= demand);
        let supply: f64 = within_reach.map(|excess| *excess as f64).sum();
        if supply == 0.0 {
            continue;
        }
        let unit = WHOLE_SUPPLY / supply;
        for (price, excess) in prices.iter_mut().zip(excesses) {
            if excess <= demand {
                *price = ((excess as f64 * unit) as i64).clamp(1, *price);
            }
        }
        for (weight, rivals) in weights.iter_mut().zip(rivals) {
            let share = (rivals.amounts[resource] as f64 * unit) as i64;
            *weight = share.saturating_add(1).max(*weight);
        }
    }
    let each = weights.into_iter().zip(rivals);
    let total = each.map(|(weight, rivals)| weight.saturating_mul(rivals.count));
    Weighing {
        total: total.fold(0, i64::saturating_add),
        prices,
    }
}

/// Every rival weighs one. This suits a few large rivals.
fn by_number(nodes: &[usize], needs: &[Need], rivals: &[Rivals]) -> Weighing {
    let mut prices = vec![i64::MAX; nodes.len()];
    for (resource, need) in needs.iter().enumerate() {
        let mut largest_first: Vec<_> = rivals
            .iter()
            .map(|rivals| (rivals.amounts[resource], rivals.count))
            .filter(|(amount, _)| *amount > 0)
            .collect();
        largest_first.sort_unstable_by(|a, b| b.cmp(a));
        for (price, node) in prices.iter_mut().zip(nodes) {
            *price = fewest_to_reach(excess(need, *node), &largest_first).min(*price);
        }
    }
    Weighing {
        total: rivals.iter().map(|rivals| rivals.count).sum(),
        prices,
    }
}

/// How many of the largest amounts add up to the target, or the largest number if all do not.
fn fewest_to_reach(mut target: Amount, largest_first: &[(Amount, i64)]) -> i64 {
    let mut taken = 0;
    for (amount, count) in largest_first {
        let needed = (target - 1) / amount + 1;
        if needed <= *count {
            return taken + needed;
        }
        taken += count;
        target -= amount * count;
    }
    i64::MAX
}

impl Weighing {
    /// The closures are granted the dearest domains for free.
    fn is_out_of_reach(&self, nodes: &[usize], closures: &[Closure]) -> bool {
        let out_of_reach = i128::from(self.total) + 1;
        let prices = self.prices.iter();
        let prices: Vec<_> = prices.map(|it| out_of_reach.min((*it).into())).collect();
        let mut left: i128 = prices.iter().sum();
        for closure in closures {
            left -= closure.dearest(nodes, &prices);
        }
        self.total < i64::MAX && left >= out_of_reach
    }
}

impl Closure {
    /// The price of the dearest domains that can be closed together.
    fn dearest(&self, nodes: &[usize], prices: &[i128]) -> i128 {
        if self.domains == 0 {
            return 0;
        }
        let each = nodes.iter().zip(prices);
        let exposed = each.filter(|(node, _)| self.exposed.contains(**node));
        let mut by_domain: Vec<i128> = match &self.topology {
            None => exposed.map(|(_, price)| *price).collect(),
            Some(topology) => {
                let mut by_domain = vec![0; topology.size()];
                for (node, price) in exposed {
                    if let Some(domain) = topology.domain_of(*node) {
                        by_domain[domain] += price;
                    }
                }
                by_domain
            }
        };
        if self.domains < by_domain.len() {
            by_domain.select_nth_unstable_by(self.domains, |a, b| b.cmp(a));
            by_domain.truncate(self.domains);
        }
        by_domain.into_iter().sum()
    }
}
