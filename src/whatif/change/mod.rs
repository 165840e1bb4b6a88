//! A change to nodes, in kubectl's words. A change that is probably a slip is refused: one that
//! chooses no node, or removes what none of its nodes has.

mod selection;
mod update;

use std::collections::BTreeMap;
use std::fmt;

use crate::model::Fields;
use crate::model::text::{count, did_you_mean, some_of};
use crate::placement::{Node, NodeIndex, Taint};
use crate::report::forecast::Domain;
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
    /// Cordon the nodes and evict their pods
    Drain,
    /// Apply the manifests of -f
    Apply,
}

/// The flags of `kubectl drain` that let it delete more.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrainFlags {
    pub force: bool,
    pub delete_emptydir_data: bool,
}

/// What to do to which nodes.
#[derive(Debug)]
pub struct Change {
    pub verb: Verb,
    pub drain: DrainFlags,
    /// The nodes of each value of this label are taken in turn.
    each: Option<String>,
    updates: Vec<WrittenUpdate>,
    selection: Selection,
}

/// The nodes of one forecast.
pub struct Chosen {
    pub nodes: Vec<Node>,
    /// What they have in common, under `--each`.
    pub domain: Option<Domain>,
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
        each: Option<&str>,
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
        // `--each` goes through all nodes, unless some are chosen.
        let all = all || (each.is_some() && names.is_empty());
        match verb {
            _ if each.is_some() && verb != Verb::Delete => Err("only `delete` takes --each".into()),
            Verb::Taint if updates.is_empty() => {
                Err("give a taint: KEY[=VALUE]:EFFECT, or KEY- to remove one".into())
            }
            Verb::Label if updates.is_empty() => {
                Err("give a label: KEY=VALUE, or KEY- to remove one".into())
            }
            _ => Ok(Self {
                verb,
                drain: DrainFlags::default(),
                each: each.map(str::to_owned),
                updates,
                selection: Selection::new(&names, selector, all)?,
            }),
        }
    }

    /// The chosen nodes as they are today, in the order of their names. With `--each` there are
    /// several sets of them.
    pub fn nodes(&self, index: &NodeIndex) -> Result<Vec<Chosen>, String> {
        let nodes = self.selection.nodes(index)?;
        for WrittenUpdate { word, update } in &self.updates {
            if !nodes.iter().any(|node| update.applies_to(node)) {
                return Err(format!("`{word}`: none of the chosen nodes has that"));
            }
        }
        match &self.each {
            Some(label) => by_domain(nodes, label),
            None => Ok(vec![Chosen {
                domain: None,
                nodes,
            }]),
        }
    }

    /// A notice of the chosen nodes that are in no forecast of `--each`.
    pub fn left_out(&self, index: &NodeIndex) -> Option<String> {
        let label = self.each.as_ref()?;
        let mut nodes = self.selection.nodes(index).ok()?;
        nodes.retain(|node| node.labels.field(label).is_absent());
        let names = some_of(nodes.iter().map(|node| &node.name), nodes.len());
        let number = count(nodes.len(), "node");
        (!nodes.is_empty()).then(|| format!("no forecast covers {number} without {label}: {names}"))
    }

    /// The change as a clause, such as `n1 is drained`.
    pub fn phrase(&self, nodes: &[Node], domain: Option<&Domain>) -> String {
        if let Some(Domain { label, value }) = domain {
            return format!("{label}={value} is lost");
        }
        let names = some_of(nodes.iter().map(|node| &node.name), nodes.len());
        let is = if nodes.len() == 1 { "is" } else { "are" };
        let done = match self.verb {
            Verb::Taint => "tainted",
            Verb::Cordon => "cordoned",
            Verb::Delete => "lost",
            Verb::Drain => "drained",
            Verb::Label | Verb::Uncordon | Verb::Apply => "changed",
        };
        format!("{names} {is} {done}")
    }

    /// The node after the change, if it is still there.
    pub fn apply(&self, node: &Node) -> Option<Node> {
        let mut node = node.clone();
        match self.verb {
            Verb::Delete => return None,
            Verb::Cordon | Verb::Drain => node.cordoned = true,
            Verb::Uncordon => {
                node.cordoned = false;
                node.taints.retain(|taint| *taint != Taint::cordon());
            }
            Verb::Taint | Verb::Label | Verb::Apply => self.apply_updates(&mut node),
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

fn by_domain(nodes: Vec<Node>, label: &str) -> Result<Vec<Chosen>, String> {
    if nodes
        .iter()
        .all(|node| node.labels.field(label).is_absent())
    {
        let known = nodes.iter().flat_map(|node| node.labels.entries());
        let hint = did_you_mean(label, known.map(|(key, _)| key));
        return Err(format!("no node has the label `{label}`{hint}"));
    }
    let mut by_value = BTreeMap::<String, Vec<Node>>::new();
    for node in nodes {
        let value = node.labels.field(label);
        if !value.is_absent() {
            by_value.entry(value.spelling()).or_default().push(node);
        }
    }
    let each = by_value.into_iter().map(|(value, nodes)| {
        let label = label.to_owned();
        let domain = Some(Domain { label, value });
        Chosen { domain, nodes }
    });
    Ok(each.collect())
}

fn parse_update(verb: Verb, word: &str) -> Result<Update, String> {
    match verb {
        Verb::Taint => Update::parse_taint(word),
        Verb::Label => Update::parse_label(word),
        _ => Err("only `taint` and `label` take one; choose nodes by label with -l".to_owned()),
    }
}
