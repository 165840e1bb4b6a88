//! Views of an answer for those who explain it: by some of its causes, or for some of its nodes.

use std::collections::BTreeMap;

use super::answer::Answer;
use super::cause::Cause;
use super::index::NodeIndex;
use super::node_set::NodeSet;

/// Nodes that are refused for exactly the same causes.
pub struct RefusedGroup {
    pub causes: Vec<Cause>,
    pub nodes: NodeSet,
}

impl Answer {
    /// The answer if nothing but the pod's own choices counted.
    pub fn by_choice(&self, index: &NodeIndex) -> Self {
        let refusals = self.refusals.iter().filter(|(cause, _)| cause.is_choice());
        Self {
            eligible: self.passing(index, Cause::is_choice),
            refusals: refusals.cloned().collect(),
        }
    }

    /// The nodes that are feasible if only the `picked` causes count.
    pub fn passing(&self, index: &NodeIndex, picked: impl Fn(&Cause) -> bool) -> NodeSet {
        let mut nodes = index.all();
        for (cause, refused) in &self.refusals {
            if picked(cause) {
                nodes.difference_with(refused);
            }
        }
        nodes
    }

    /// Groups the refused nodes of `among`. The groups with the fewest causes come first.
    pub fn groups(&self, index: &NodeIndex, among: &NodeSet) -> Vec<RefusedGroup> {
        // For each node, the positions in `self.refusals` of the causes that refuse it.
        let mut refusals_by_node = vec![Vec::new(); index.nodes().len()];
        for (refusal, (_, nodes)) in self.refusals.iter().enumerate() {
            for node in nodes.intersection(among) {
                refusals_by_node[node].push(refusal);
            }
        }

        let mut nodes_by_refusals = BTreeMap::<_, NodeSet>::new();
        for (node, refusals) in refusals_by_node.iter().enumerate() {
            if !refusals.is_empty() {
                nodes_by_refusals
                    .entry((refusals.len(), refusals))
                    .or_insert_with(|| index.none())
                    .insert(node);
            }
        }

        let mut groups = Vec::with_capacity(nodes_by_refusals.len());
        for ((_, refusals), nodes) in nodes_by_refusals {
            let causes = refusals
                .iter()
                .map(|refusal| &self.refusals[*refusal])
                .map(|(cause, _)| cause.among(index, &nodes))
                .collect();
            groups.push(RefusedGroup { causes, nodes });
        }
        groups
    }
}

impl Cause {
    /// The same cause, with its figures taken from just these nodes.
    pub fn among(&self, index: &NodeIndex, nodes: &NodeSet) -> Self {
        match self {
            Self::Resource {
                name, requested, ..
            } => Self::Resource {
                name: name.clone(),
                requested: *requested,
                most: index.allocatable.most_below(name, *requested, nodes),
            },
            _ => self.clone(),
        }
    }
}
