//! Which nodes a change is for. Only Nodes are chosen, never pools, and choosing none is an error.

use crate::model::LabelSelector;
use crate::model::text::did_you_mean;
use crate::placement::{Node, NodeIndex};

/// kubectl's names for the resource.
pub const NODE_RESOURCE: [&str; 3] = ["node", "nodes", "no"];

/// Nodes as a command line chooses them.
#[derive(Debug)]
pub enum Selection {
    Names(Vec<String>),
    /// A selector, with its text for messages.
    Labels(LabelSelector, String),
    All,
}

impl Selection {
    /// Takes names, as `NAME` or `node/NAME`, or else `-l` or `--all`.
    pub fn new(names: &[&str], selector: Option<&str>, all: bool) -> Result<Self, String> {
        let unnamed = match selector {
            Some(text) => Some(Self::Labels(LabelSelector::parse(text)?, text.to_owned())),
            None => all.then_some(Self::All),
        };
        match (names, unnamed) {
            ([], Some(selection)) => Ok(selection),
            ([_, ..], None) => Ok(Self::Names(names.iter().copied().map(bare_name).collect())),
            _ => Err("choose the nodes in one way: by name, with -l, or with --all".into()),
        }
    }

    /// The chosen nodes, each once, in the order of their names.
    pub fn nodes(&self, index: &NodeIndex) -> Result<Vec<Node>, String> {
        if index.real_nodes().is_empty() {
            return Err("the inventory has no Nodes".into());
        }
        match self {
            Self::Names(names) => named(index, names),
            Self::Labels(selector, text) => {
                let nodes = index.real_nodes().iter();
                let matching = nodes.filter(|node| selector.matches(&node.labels));
                let matching: Vec<_> = matching.cloned().collect();
                if matching.is_empty() {
                    return Err(format!("no node matches `{text}`"));
                }
                Ok(matching)
            }
            Self::All => Ok(index.real_nodes().to_vec()),
        }
    }
}

fn bare_name(word: &str) -> String {
    match word.split_once('/') {
        Some((resource, name)) if NODE_RESOURCE.contains(&resource) => name.to_owned(),
        _ => word.to_owned(),
    }
}

fn named(index: &NodeIndex, names: &[String]) -> Result<Vec<Node>, String> {
    let nodes = index.real_nodes();
    let mut chosen = index.none();
    for name in names {
        let Some(position) = index.position(name) else {
            let hint = did_you_mean(name, nodes.iter().map(|node| node.name.as_str()));
            return Err(format!("no node is called `{name}`{hint}"));
        };
        chosen.insert(position);
    }
    let positions = chosen.ones();
    Ok(positions.map(|position| nodes[position].clone()).collect())
}
