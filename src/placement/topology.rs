//! The domains of one topology key, such as the zones or the hosts. Only Nodes are in a domain,
//! since a pool's nodes may come up in any.

use std::collections::BTreeMap;

use super::node_set::NodeSet;

/// A position among the values of one topology key.
pub type Domain = usize;

/// Nodes by their value of one label.
#[derive(Debug)]
pub struct Topology {
    pub key: String,
    /// The Nodes that have the label.
    pub labelled: NodeSet,
    values: Vec<String>,
    members: Vec<Vec<usize>>,
    domain_by_node: Vec<Option<Domain>>,
}

impl Topology {
    /// `size` counts the Nodes and the pools of the index.
    pub(super) fn new(
        key: &str,
        nodes_by_value: BTreeMap<String, Vec<usize>>,
        size: usize,
    ) -> Self {
        let mut topology = Self {
            key: key.to_owned(),
            labelled: NodeSet::with_capacity(size),
            values: Vec::new(),
            members: Vec::new(),
            domain_by_node: vec![None; size],
        };
        for (value, nodes) in nodes_by_value {
            for node in &nodes {
                topology.labelled.insert(*node);
                topology.domain_by_node[*node] = Some(topology.values.len());
            }
            topology.values.push(value);
            topology.members.push(nodes);
        }
        topology
    }

    /// How many domains there are.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn domain_of(&self, node: usize) -> Option<Domain> {
        self.domain_by_node[node]
    }

    /// The label's value on the nodes of a domain.
    pub fn value(&self, domain: Domain) -> &str {
        &self.values[domain]
    }

    /// The distinct domains of some nodes, in order.
    pub fn domains_of(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<Domain> {
        let mut domains = NodeSet::with_capacity(self.size());
        domains.extend(nodes.into_iter().filter_map(|node| self.domain_of(node)));
        domains.ones().collect()
    }

    /// All the nodes of some domains.
    pub fn nodes_in(&self, domains: impl IntoIterator<Item = Domain>) -> NodeSet {
        let mut nodes = NodeSet::with_capacity(self.domain_by_node.len());
        for domain in domains {
            nodes.extend(self.members[domain].iter().copied());
        }
        nodes
    }

    /// The nodes that share a domain with any of these.
    pub fn around(&self, nodes: impl IntoIterator<Item = usize>) -> NodeSet {
        self.nodes_in(self.domains_of(nodes))
    }

    /// What messages call a domain.
    pub fn unit(&self) -> &str {
        match self.key.as_str() {
            "kubernetes.io/hostname" => "node",
            "topology.kubernetes.io/zone" => "zone",
            "topology.kubernetes.io/region" => "region",
            key => key,
        }
    }
}
