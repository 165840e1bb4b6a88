//! A change to nodes, in kubectl's words. A change that is probably a slip is refused: one that
//! chooses no node, or removes what none of its nodes has.

mod selection;
mod update;

use std::fmt;

use crate::placement::{Node, NodeIndex, Taint};
use selection::{NODE_RESOURCE, Selection};
use update::Update;

// Clap shows the comments on these variants as their help.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Verb {
    /// Add KEY[=VALUE]:EFFECT, or remove KEY[:EFFECT]-
    Taint,
    /// Set KEY=VALUE, or remove KEY-
    Label,
    Cordon,
    Uncordon,
    /// Remove the nodes
    #[value(alias = "remove")]
    Delete,
}

/// What to do to which nodes.
#[derive(Debug)]
pub struct Change {
    verb: Verb,
    updates: Vec<WrittenUpdate>,
    selection: Selection,
}

/// An update, with the argument that asked for it.
#[derive(Debug)]
struct WrittenUpdate {
    word: String,
    update: Update,
}

impl Change {
    /// `words` are what follows the verb: perhaps `node`, the names, and the taints or labels.
    pub fn parse(
        verb: Verb,
        words: &[String],
        selector: Option<&str>,
        all: bool,
    ) -> Result<Self, String> {
        let words = match words {
            [first, rest @ ..] if NODE_RESOURCE.contains(&first.as_str()) => rest,
            _ => words,
        };
        let mut updates = Vec::new();
        let mut names = Vec::new();
        for word in words {
            if word.contains(['=', ':']) || word.ends_with('-') {
                let update = parse_update(verb, word).map_err(|why| format!("`{word}`: {why}"))?;
                let word = word.clone();
                updates.push(WrittenUpdate { word, update });
            } else {
                names.push(word.as_str());
            }
        }
        match verb {
            Verb::Taint if updates.is_empty() => {
                Err("give a taint: KEY[=VALUE]:EFFECT, or KEY- to remove one".into())
            }
            Verb::Label if updates.is_empty() => {
                Err("give a label: KEY=VALUE, or KEY- to remove one".into())
            }
            _ => Ok(Self {
                verb,
                updates,
                selection: Selection::new(&names, selector, all)?,
            }),
        }
    }

    /// The chosen nodes as they are today, in the order of their names.
    pub fn nodes(&self, index: &NodeIndex) -> Result<Vec<Node>, String> {
        let nodes = self.selection.nodes(index)?;
        for WrittenUpdate { word, update } in &self.updates {
            if !nodes.iter().any(|node| update.applies_to(node)) {
                return Err(format!("`{word}`: none of the chosen nodes has that"));
            }
        }
        Ok(nodes)
    }

    /// The node after the change, if it is still there.
    pub fn apply(&self, node: &Node) -> Option<Node> {
        let mut node = node.clone();
        match self.verb {
            Verb::Delete => return None,
            Verb::Cordon => node.cordoned = true,
            Verb::Uncordon => {
                node.cordoned = false;
                node.taints.retain(|taint| *taint != Taint::cordon());
            }
            Verb::Taint | Verb::Label => self.apply_updates(&mut node),
        }
        Some(node)
    }

    /// Removals go first, as in kubectl. So `k- k=v:NoSchedule` leaves the taint in either order.
    fn apply_updates(&self, node: &mut Node) {
        let updates = self.updates.iter().map(|written| &written.update);
        let removals = updates.clone().filter(|update| update.is_removal());
        let additions = updates.filter(|update| !update.is_removal());
        for update in removals.chain(additions) {
            update.apply(node);
        }
    }
}

/// Writes the verb and its updates, without the nodes.
impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{:?}", self.verb).to_lowercase())?;
        for update in &self.updates {
            write!(out, " {}", update.word)?;
        }
        Ok(())
    }
}

fn parse_update(verb: Verb, word: &str) -> Result<Update, String> {
    match verb {
        Verb::Taint => Update::parse_taint(word),
        Verb::Label => Update::parse_label(word),
        _ => Err("only `taint` and `label` take one; choose nodes by label with -l".to_owned()),
    }
}
