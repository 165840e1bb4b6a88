//! One argument of `kubectl taint` or `kubectl label`. A key or a value that Kubernetes would
//! refuse is refused here too.

use crate::model::names::{is_label_value, is_qualified_name};
use crate::model::text::did_you_mean;
use crate::model::value::with_field;
use crate::model::{Fields, Value};
use crate::placement::{Effect, Node, Taint};

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// A change to one taint or label of a node.
#[derive(Debug)]
pub enum Update {
    AddTaint(Taint),
    /// Without an effect, every taint with the key goes.
    RemoveTaint(String, Option<Effect>),
    SetLabel(Label),
    RemoveLabel(String),
}

/// A key and a value. A taint's follow the same rules as a label's.
#[derive(Debug)]
pub struct Label {
    key: String,
    value: String,
}

impl Update {
    /// Reads `KEY[=VALUE]:EFFECT` or `KEY[:EFFECT]-`.
    pub fn parse_taint(word: &str) -> Result<Self, String> {
        let taint = word.strip_suffix('-').unwrap_or(word);
        let mut parts = taint.splitn(2, ':');
        let Label { key, value } = Label::parse(parts.next().unwrap_or_default())?;
        let effect = parts.next().map(parse_effect).transpose()?;
        if word.ends_with('-') {
            return Ok(Self::RemoveTaint(key, effect));
        }
        match effect {
            Some(effect) => Ok(Self::AddTaint(Taint { key, value, effect })),
            None => Err(format!("a taint needs an effect, as in {word}:NoSchedule")),
        }
    }

    /// Reads `KEY=VALUE` or `KEY-`.
    pub fn parse_label(word: &str) -> Result<Self, String> {
        match word.strip_suffix('-') {
            Some(key) if !key.contains('=') => Ok(Self::RemoveLabel(Label::parse(key)?.key)),
            _ => Label::parse(word).map(Self::SetLabel),
        }
    }

    pub fn is_removal(&self) -> bool {
        matches!(self, Self::RemoveTaint(..) | Self::RemoveLabel(_))
    }

    /// A removal applies only to a node that has what it removes.
    pub fn applies_to(&self, node: &Node) -> bool {
        match self {
            Self::RemoveTaint(key, effect) => {
                let mut taints = node.taints.iter();
                taints.any(|taint| has_key_and_effect(taint, key, *effect))
            }
            Self::RemoveLabel(key) => !node.labels.field(key).is_absent(),
            Self::AddTaint(_) | Self::SetLabel(_) => true,
        }
    }

    /// A new taint replaces one with the same key and effect, as with `--overwrite`.
    pub fn apply(&self, node: &mut Node) {
        match self {
            Self::AddTaint(taint) if node.taints.contains(taint) => {}
            Self::AddTaint(taint) => {
                remove_taints(node, &taint.key, Some(taint.effect));
                node.taints.push(taint.clone());
            }
            Self::RemoveTaint(key, effect) => remove_taints(node, key, *effect),
            Self::SetLabel(Label { key, value }) => {
                node.labels = with_field(&node.labels, &[key], value.as_str().into());
            }
            Self::RemoveLabel(key) => {
                node.labels = with_field(&node.labels, &[key], Value::Undefined);
            }
        }
    }
}

impl Label {
    /// Reads `KEY[=VALUE]`.
    fn parse(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        if !is_qualified_name(key) {
            return Err(format!("Kubernetes does not accept the key `{key}`"));
        }
        if !value.is_empty() && !is_label_value(value) {
            return Err(format!("Kubernetes does not accept the value `{value}`"));
        }
        Ok(Self {
            key: key.to_owned(),
            value: value.to_owned(),
        })
    }
}

fn parse_effect(text: &str) -> Result<Effect, String> {
    if EFFECTS.contains(&text) {
        return Ok(Effect::parse(text));
    }
    let hint = did_you_mean(text, EFFECTS);
    Err(format!("the effect is one of {}{hint}", EFFECTS.join(", ")))
}

fn remove_taints(node: &mut Node, key: &str, effect: Option<Effect>) {
    node.taints
        .retain(|taint| !has_key_and_effect(taint, key, effect));
}

fn has_key_and_effect(taint: &Taint, key: &str, effect: Option<Effect>) -> bool {
    taint.key == key && effect.is_none_or(|effect| effect == taint.effect)
}
