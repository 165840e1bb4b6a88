//! Nodes in the order of what they can allocate. Real nodes seldom have exactly the same memory, so sizes are many.

use std::collections::HashMap;

use super::{Node, NodeSet};
use crate::model::Quantity;

#[derive(Debug, Default)]
pub struct Sizes {
    amounts: HashMap<String, Amounts>,
    /// The Nodes that state a size. What that leaves out is zero, where for a pool it is unknown.
    stated: NodeSet,
}

#[derive(Debug)]
struct Amounts {
    ascending: Vec<(Quantity, usize)>,
    lacking: NodeSet,
}

impl Sizes {
    pub fn of(nodes: &[Node]) -> Self {
        let mut stated = NodeSet::with_capacity(nodes.len());
        stated.extend(
            (0..nodes.len()).filter(|at| nodes[*at].allocatable.is_some() && !nodes[*at].is_pool()),
        );
        let mut amounts = HashMap::<String, Amounts>::new();
        for (position, node) in nodes.iter().enumerate() {
            for (name, amount) in node.allocatable.iter().flat_map(|size| &size.0) {
                let fresh = || Amounts {
                    ascending: Vec::new(),
                    lacking: stated.clone(),
                };
                let amounts = amounts.entry(name.clone()).or_insert_with(fresh);
                amounts.ascending.push((counted(name, *amount), position));
                amounts.lacking.remove(position);
            }
        }
        amounts
            .values_mut()
            .for_each(|amounts| amounts.ascending.sort_unstable());
        Self { amounts, stated }
    }

    pub fn too_small(&self, name: &str, requested: Quantity) -> NodeSet {
        let mut nodes = self
            .amounts
            .get(name)
            .map_or(&self.stated, |amounts| &amounts.lacking)
            .clone();
        if requested <= Quantity::ZERO {
            nodes.clear();
        }
        nodes.extend(
            self.below(name, requested)
                .iter()
                .map(|(_, position)| *position),
        );
        nodes
    }

    /// The most that any of these nodes has, of those that are too small.
    pub fn most(&self, name: &str, requested: Quantity, among: &NodeSet) -> Quantity {
        let largest = self
            .below(name, requested)
            .iter()
            .rfind(|(_, position)| among.contains(*position));
        largest.map(|(amount, _)| *amount).unwrap_or_default()
    }

    fn below(&self, name: &str, requested: Quantity) -> &[(Quantity, usize)] {
        let all = self
            .amounts
            .get(name)
            .map_or(&[][..], |amounts| &amounts.ascending);
        &all[..all.partition_point(|(amount, _)| *amount < counted(name, requested))]
    }
}

fn counted(name: &str, amount: Quantity) -> Quantity {
    if name == "cpu" {
        amount
    } else {
        amount.whole_units()
    }
}
