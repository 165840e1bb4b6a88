//! How much of each resource the pods on each node request. A CSI driver's attachments count as a
//! resource too.

use std::collections::BTreeMap;

use crate::placement::allocatable::{Amount, to_amount};
use crate::placement::resources::Resources;

/// What one pod takes of its node: each resource that it requests, and a place among the pods.
pub type Requests = Vec<(String, Amount)>;

pub const PODS: &str = "pods";

/// For each resource, the sum on each node.
#[derive(Clone, Debug, Default)]
pub struct Usage(BTreeMap<String, Vec<Amount>>);

/// What is left of one resource on each node.
#[derive(Clone, Copy)]
pub struct Free<'a> {
    pub allocatable: &'a [Amount],
    pub used: Option<&'a [Amount]>,
}

impl Usage {
    /// A negative amount is given back. `nodes` is the size of the node index.
    pub fn add(&mut self, resource: &str, node: usize, amount: Amount, nodes: usize) {
        if let Some(by_node) = self.0.get_mut(resource) {
            by_node[node] = by_node[node].saturating_add(amount);
        } else {
            let mut by_node = vec![0; nodes];
            by_node[node] = amount;
            self.0.insert(resource.to_owned(), by_node);
        }
    }

    pub fn of(&self, resource: &str) -> Option<&[Amount]> {
        self.0.get(resource).map(Vec::as_slice)
    }
}

impl Free<'_> {
    pub fn on(&self, node: usize) -> Amount {
        let used = self.used.map_or(0, |used| used[node]);
        self.allocatable[node].saturating_sub(used)
    }
}

/// A request for nothing is left out, since it fits even a node that is overcommitted.
pub fn requests(resources: Option<&Resources>) -> Requests {
    let amounts = resources.into_iter().flat_map(|resources| &resources.0);
    amounts
        .map(|(name, quantity)| (name.clone(), to_amount(name, *quantity)))
        .filter(|(name, amount)| *amount > 0 && name != PODS)
        .chain([(PODS.to_owned(), 1)])
        .collect()
}

/// The name under which a driver's attachments are counted. No real resource has a space in it.
pub fn attachments_of(driver: &str) -> String {
    format!("attachments of {driver}")
}
