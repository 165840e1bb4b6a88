//! Nodes sorted by their allocatable amount of each resource.
//!
//! Real nodes seldom have exactly the same memory, so a set for each amount would be as many sets
//! as nodes. A sorted list finds the nodes that are too small with one binary search.

use std::collections::HashMap;

use super::node::Node;
use super::node_set::NodeSet;
use crate::model::Quantity;

/// An amount as the scheduler counts it: CPU in thousandths, and all else in whole units.
pub(super) type Amount = i64;

/// What a node has whose size is not known.
pub(super) const UNLIMITED: Amount = Amount::MAX;

/// What the nodes of one `NodeIndex` can allocate.
#[derive(Debug, Default)]
pub(super) struct AllocatableIndex {
    by_resource: HashMap<String, ResourceAmounts>,
    /// The Nodes that state their allocatable. Such a Node has none of a resource that it does not
    /// list, whereas a pool's amount of an unlisted resource is unknown.
    stating: NodeSet,
    /// What each node has of a resource that it does not list.
    unlisted: Vec<Amount>,
}

/// What the nodes can allocate of one resource.
#[derive(Debug)]
struct ResourceAmounts {
    ascending: Vec<NodeAmount>,
    by_position: Vec<Amount>,
    /// The Nodes that state their allocatable and do not list this resource.
    lacking: NodeSet,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct NodeAmount {
    amount: Quantity,
    position: usize,
}

impl AllocatableIndex {
    pub fn new(nodes: &[Node]) -> Self {
        let mut stating = NodeSet::with_capacity(nodes.len());
        for (position, node) in nodes.iter().enumerate() {
            stating.set(position, node.allocatable.is_some() && !node.is_pool());
        }

        let mut unlisted = vec![UNLIMITED; nodes.len()];
        for position in stating.ones() {
            unlisted[position] = 0;
        }

        let mut by_resource = HashMap::new();
        for (position, node) in nodes.iter().enumerate() {
            let Some(allocatable) = &node.allocatable else {
                continue;
            };
            for (name, amount) in &allocatable.0 {
                let amounts = by_resource
                    .entry(name.clone())
                    .or_insert_with(|| ResourceAmounts {
                        ascending: Vec::new(),
                        by_position: unlisted.clone(),
                        lacking: stating.clone(),
                    });
                amounts.by_position[position] = to_amount(name, *amount);
                let amount = in_scheduler_units(name, *amount);
                amounts.ascending.push(NodeAmount { amount, position });
                amounts.lacking.remove(position);
            }
        }
        for amounts in by_resource.values_mut() {
            amounts.ascending.sort_unstable();
        }
        Self {
            by_resource,
            stating,
            unlisted,
        }
    }

    /// What each node can allocate of a resource.
    pub fn amounts(&self, name: &str) -> &[Amount] {
        let amounts = self.by_resource.get(name);
        amounts.map_or(&self.unlisted, |amounts| &amounts.by_position)
    }

    /// The nodes that cannot allocate the requested amount of a resource.
    pub fn insufficient(&self, name: &str, requested: Quantity) -> NodeSet {
        let mut nodes = match self.by_resource.get(name) {
            Some(amounts) => amounts.lacking.clone(),
            None => self.stating.clone(),
        };
        // A request for nothing fits a node that has nothing.
        if requested <= Quantity::ZERO {
            nodes.clear();
        }
        nodes.extend(self.below(name, requested).iter().map(|node| node.position));
        nodes
    }

    /// The largest amount below the request that any node of `among` has, or else zero.
    pub fn most_below(&self, name: &str, requested: Quantity, among: &NodeSet) -> Quantity {
        self.below(name, requested)
            .iter()
            .rfind(|node| among.contains(node.position))
            .map_or(Quantity::ZERO, |node| node.amount)
    }

    fn below(&self, name: &str, requested: Quantity) -> &[NodeAmount] {
        let Some(ResourceAmounts { ascending, .. }) = self.by_resource.get(name) else {
            return &[];
        };
        let requested = in_scheduler_units(name, requested);
        &ascending[..ascending.partition_point(|node| node.amount < requested)]
    }
}

/// The scheduler counts CPU in thousandths, and every other resource in whole units.
fn in_scheduler_units(name: &str, amount: Quantity) -> Quantity {
    if name == "cpu" {
        amount
    } else {
        amount.whole_units()
    }
}

pub(super) fn to_amount(name: &str, quantity: Quantity) -> Amount {
    let amount = in_scheduler_units(name, quantity).thousandths() / thousandths_in_unit(name);
    amount.clamp(0, UNLIMITED.into()) as Amount
}

pub(super) fn to_quantity(name: &str, amount: Amount) -> Quantity {
    Quantity::from_thousandths(i128::from(amount) * thousandths_in_unit(name))
}

fn thousandths_in_unit(name: &str) -> i128 {
    if name == "cpu" { 1 } else { 1000 }
}
