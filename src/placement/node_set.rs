//! Sets of nodes as bit sets, so that one operation filters a whole cluster.

/// Positions in a `NodeIndex`. Only sets that come from the same index can be combined.
pub type NodeSet = fixedbitset::FixedBitSet;

/// The nodes of the same index that are not in `nodes`.
pub(super) fn complement(mut nodes: NodeSet) -> NodeSet {
    nodes.toggle_range(..);
    nodes
}
