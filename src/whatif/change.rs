//! A change to nodes, in kubectl's words.

use std::fmt;

use crate::model::text::did_you_mean;
use crate::model::value::with_field;
use crate::model::{Fields, LabelSelector, Value};
use crate::placement::{Effect, Node, NodeIndex, Taint};

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const NODE_WORDS: [&str; 3] = ["node", "nodes", "no"];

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

#[derive(Debug)]
enum Step {
    Taint(Taint),
    Untaint(String, Option<Effect>),
    Label(String, String),
    Unlabel(String),
}

#[derive(Debug)]
pub struct Change {
    verb: Verb,
    /// Each as it was written.
    steps: Vec<(String, Step)>,
    names: Vec<String>,
    /// As it was written; that of `--all` is empty.
    selector: Option<(String, LabelSelector)>,
}

impl Change {
    /// `words` are what follows the verb: perhaps `node`, the names, and the taints or labels.
    pub fn parse(
        verb: Verb,
        words: &[String],
        selector: Option<&str>,
        all: bool,
    ) -> Result<Self, String> {
        let has_kind = words
            .first()
            .is_some_and(|word| NODE_WORDS.contains(&word.as_str()));
        let is_step = |word: &&String| word.contains(['=', ':']) || word.ends_with('-');
        let (steps, names): (Vec<_>, Vec<_>) =
            words[usize::from(has_kind)..].iter().partition(is_step);
        let step = |word: &String| match verb {
            Verb::Taint => taint(word),
            Verb::Label => label(word),
            _ => Err("only `taint` and `label` take one; choose nodes by label with -l".to_owned()),
        };
        let steps = steps.into_iter().map(|word| {
            Ok((
                word.clone(),
                step(word).map_err(|why| format!("`{word}`: {why}"))?,
            ))
        });
        let steps = steps.collect::<Result<Vec<_>, String>>()?;
        match verb {
            Verb::Taint if steps.is_empty() => {
                return Err("give a taint: KEY[=VALUE]:EFFECT, or KEY- to remove one".into());
            }
            Verb::Label if steps.is_empty() => {
                return Err("give a label: KEY=VALUE, or KEY- to remove one".into());
            }
            _ => {}
        }
        let selector = match selector {
            Some(text) => Some((text.to_owned(), LabelSelector::parse(text)?)),
            None => all.then(Default::default),
        };
        if names.is_empty() == selector.is_none() {
            return Err("choose the nodes in one way: by name, with -l, or with --all".into());
        }
        let bare = |name: &String| match name.split_once('/') {
            Some((kind, name)) if NODE_WORDS.contains(&kind) => name.to_owned(),
            _ => name.clone(),
        };
        Ok(Self {
            verb,
            steps,
            names: names.into_iter().map(bare).collect(),
            selector,
        })
    }

    /// The chosen nodes, by name. To choose none, or to remove what none of them has, is probably a slip.
    pub fn nodes(&self, index: &NodeIndex) -> Result<Vec<Node>, String> {
        let real = || index.nodes().iter().filter(|node| !node.is_pool());
        if real().next().is_none() {
            return Err("the inventory has no Nodes".into());
        }
        let mut chosen = index.none();
        for name in &self.names {
            let hint = || did_you_mean(name, real().map(|node| node.name.as_str()));
            chosen.insert(
                index
                    .position(name)
                    .ok_or_else(|| format!("no node is called `{name}`{}", hint()))?,
            );
        }
        if let Some((text, selector)) = &self.selector {
            chosen.extend(
                real()
                    .enumerate()
                    .filter(|(_, node)| selector.matches(&node.labels))
                    .map(|(at, _)| at),
            );
            if chosen.is_clear() {
                return Err(format!("no node matches `{text}`"));
            }
        }
        let nodes: Vec<Node> = chosen
            .ones()
            .map(|position| index.nodes()[position].clone())
            .collect();
        match self
            .steps
            .iter()
            .find(|(_, step)| !nodes.iter().any(|node| step.applies_to(node)))
        {
            Some((word, _)) => Err(format!("`{word}`: none of the chosen nodes has that")),
            None => Ok(nodes),
        }
    }

    /// The node afterwards, if it is still there.
    pub fn apply(&self, node: &Node) -> Option<Node> {
        let mut node = node.clone();
        match self.verb {
            Verb::Delete => return None,
            Verb::Cordon => node.cordoned = true,
            Verb::Uncordon => {
                node.cordoned = false;
                node.taints.retain(|taint| *taint != Taint::cordon());
            }
            Verb::Taint | Verb::Label => {}
        }
        // As in kubectl, `k- k=v:NoSchedule` leaves the new taint whichever comes first.
        let steps = || self.steps.iter().map(|(_, step)| step);
        let removes = |step: &&Step| matches!(step, Step::Untaint(..) | Step::Unlabel(_));
        steps()
            .filter(removes)
            .chain(steps().filter(|step| !removes(step)))
            .for_each(|step| step.apply(&mut node));
        Some(node)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{:?}", self.verb).to_lowercase())?;
        self.steps
            .iter()
            .try_for_each(|(word, _)| write!(out, " {word}"))
    }
}

impl Step {
    fn applies_to(&self, node: &Node) -> bool {
        match self {
            Self::Untaint(key, effect) => node.taints.iter().any(|taint| is(taint, key, *effect)),
            Self::Unlabel(key) => !node.labels.field(key).is_absent(),
            Self::Taint(_) | Self::Label(..) => true,
        }
    }

    fn apply(&self, node: &mut Node) {
        match self {
            Self::Taint(new) if node.taints.contains(new) => {}
            Self::Taint(new) => {
                node.taints
                    .retain(|taint| !is(taint, &new.key, Some(new.effect)));
                node.taints.push(new.clone());
            }
            Self::Untaint(key, effect) => node.taints.retain(|taint| !is(taint, key, *effect)),
            Self::Label(key, value) => {
                node.labels = with_field(&node.labels, &[key], value.as_str().into())
            }
            Self::Unlabel(key) => node.labels = with_field(&node.labels, &[key], Value::Undefined),
        }
    }
}

fn is(taint: &Taint, key: &str, effect: Option<Effect>) -> bool {
    taint.key == key && effect.is_none_or(|effect| effect == taint.effect)
}

fn taint(word: &str) -> Result<Step, String> {
    let removal = word.strip_suffix('-');
    let spec = removal.unwrap_or(word);
    let (pair, effect) = spec
        .split_once(':')
        .map_or((spec, None), |(pair, effect)| (pair, Some(effect)));
    let (key, value) = checked(pair)?;
    if let Some(effect) = effect.filter(|effect| !EFFECTS.contains(effect)) {
        return Err(format!(
            "the effect is one of {}{}",
            EFFECTS.join(", "),
            did_you_mean(effect, EFFECTS)
        ));
    }
    match (removal, effect.map(Effect::parse)) {
        (Some(_), effect) => Ok(Step::Untaint(key, effect)),
        (None, Some(effect)) => Ok(Step::Taint(Taint { key, value, effect })),
        (None, None) => Err(format!("a taint needs an effect, as in {word}:NoSchedule")),
    }
}

fn label(word: &str) -> Result<Step, String> {
    match word.strip_suffix('-').filter(|key| !key.contains('=')) {
        Some(key) => Ok(Step::Unlabel(checked(key)?.0)),
        None => checked(word).map(|(key, value)| Step::Label(key, value)),
    }
}

/// `KEY[=VALUE]`, by the rules for labels, which taints share.
fn checked(pair: &str) -> Result<(String, String), String> {
    let is_word = |text: &str, most: usize| {
        let plain = |c: char| c.is_ascii_alphanumeric();
        text.len() <= most
            && text.starts_with(plain)
            && text.ends_with(plain)
            && text.chars().all(|c| plain(c) || "-_.".contains(c))
    };
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    match (
        is_word(prefix, 253) && is_word(name, 63),
        value.is_empty() || is_word(value, 63),
    ) {
        (false, _) => Err(format!("Kubernetes does not accept the key `{key}`")),
        (_, false) => Err(format!("Kubernetes does not accept the value `{value}`")),
        _ => Ok((key.to_owned(), value.to_owned())),
    }
}
