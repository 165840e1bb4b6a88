//! Fits a cluster's pools into a bounded number of columns. Every node is in exactly one column.
//!
//! Where pools outnumber columns, those that every workload treats alike share one. If that is not
//! enough, the smallest share the last.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::placement::{NodeIndex, NodeSet};

/// A column's title and its nodes.
pub(super) struct Column {
    pub name: String,
    pub nodes: NodeSet,
}

/// Nodes that go by one pool's name, or a declared pool.
struct NodeGroup {
    name: String,
    is_declared: bool,
    positions: Vec<usize>,
}

/// The groups that share a column, as ascending positions in the list of groups.
type Members = Vec<usize>;

/// `eligible_sets` has the nodes that each workload can use. It is read only if pools must share.
pub(super) fn choose(
    index: &NodeIndex,
    eligible_sets: impl Iterator<Item = NodeSet>,
    max_columns: usize,
) -> Vec<Column> {
    let groups = node_groups(index);
    let mut members: Vec<Members> = if groups.len() > max_columns {
        treated_alike(&groups, eligible_sets)
    } else {
        (0..groups.len()).map(|group| vec![group]).collect()
    };

    let mut others = Members::new();
    if members.len() > max_columns {
        members.sort_by_cached_key(|members| Reverse(positions(&groups, members).count()));
        others = members.split_off(max_columns - 1).concat();
        members.sort();
    }

    let mut columns = Vec::new();
    for members in &members {
        let first = &groups[members[0]].name;
        let name = match members.len() - 1 {
            0 => first.clone(),
            more => format!("{first} +{more}"),
        };
        columns.push(Column::new(name, index, positions(&groups, members)));
    }
    if !others.is_empty() {
        let name = format!("{} others", others.len());
        columns.push(Column::new(name, index, positions(&groups, &others)));
    }
    columns
}

impl Column {
    fn new(name: String, index: &NodeIndex, positions: impl Iterator<Item = usize>) -> Self {
        let mut nodes = index.none();
        nodes.extend(positions);
        Self { name, nodes }
    }
}

/// The groups of real Nodes by name, and then the declared pools by name.
fn node_groups(index: &NodeIndex) -> Vec<NodeGroup> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (position, node) in index.nodes().iter().enumerate() {
        let positions = groups.entry((node.is_pool(), node.group())).or_default();
        positions.push(position);
    }
    groups
        .into_iter()
        .map(|((is_declared, name), positions)| NodeGroup {
            name,
            is_declared,
            positions,
        })
        .collect()
}

/// Puts groups together if each workload can use all of both, part of both, or none of either.
/// Declared pools are kept apart from Nodes.
fn treated_alike(
    groups: &[NodeGroup],
    eligible_sets: impl Iterator<Item = NodeSet>,
) -> Vec<Members> {
    // Each workload splits the classes further, by how much of each group it can use.
    let mut classes: Vec<usize> = groups.iter().map(|it| it.is_declared.into()).collect();
    for eligible in eligible_sets {
        let mut refined = FxHashMap::default();
        for (class, group) in classes.iter_mut().zip(groups) {
            let positions = group.positions.iter();
            let usable = positions.filter(|node| eligible.contains(**node)).count();
            let uses_any = usable > 0;
            let uses_all = usable == group.positions.len();
            let next = refined.len();
            *class = *refined.entry((*class, uses_any, uses_all)).or_insert(next);
        }
    }
    let mut members_by_class = BTreeMap::<usize, Members>::new();
    for (group, class) in classes.into_iter().enumerate() {
        members_by_class.entry(class).or_default().push(group);
    }
    members_by_class.into_values().collect()
}

fn positions(groups: &[NodeGroup], members: &[usize]) -> impl Iterator<Item = usize> {
    let members = members.iter();
    members.flat_map(|group| groups[*group].positions.iter().copied())
}
