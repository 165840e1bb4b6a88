//! A node's taints. Reading one never fails: a taint with an unknown effect keeps no pod off.

use std::fmt;

use crate::model::value::object;
use crate::model::{Fields, Value};

/// What a taint does to the pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
    /// The API server refuses any other effect.
    Invalid,
}

impl Effect {
    /// Reads an effect by its exact name.
    pub fn parse(text: &str) -> Self {
        [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute]
            .into_iter()
            .find(|effect| effect.name() == text)
            .unwrap_or(Self::Invalid)
    }

    /// The effect as a manifest spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSchedule => "NoSchedule",
            Self::PreferNoSchedule => "PreferNoSchedule",
            Self::NoExecute => "NoExecute",
            Self::Invalid => "(invalid effect)",
        }
    }

    /// Whether the scheduler filters on this effect. PreferNoSchedule only lowers a node's score.
    pub fn keeps_pods_off(self) -> bool {
        matches!(self, Self::NoSchedule | Self::NoExecute)
    }
}

/// An item of a Node's `spec.taints`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: String,
    /// Empty if the taint has no value.
    pub value: String,
    pub effect: Effect,
}

impl Taint {
    /// Reads a taint as a manifest has it.
    pub fn from_value(taint: &Value) -> Self {
        Self {
            key: taint.field("key").spelling(),
            value: taint.field("value").spelling(),
            effect: Effect::parse(taint.field("effect").str()),
        }
    }

    pub(super) fn list(taints: &Value) -> Vec<Self> {
        taints.items().iter().map(Self::from_value).collect()
    }

    /// The taint that the node controller puts on a cordoned node.
    pub fn cordon() -> Self {
        Self {
            key: "node.kubernetes.io/unschedulable".into(),
            value: String::new(),
            effect: Effect::NoSchedule,
        }
    }

    /// The taint as a manifest has it, where an empty value is left out.
    pub fn to_value(&self) -> Value {
        let value = match self.value.as_str() {
            "" => Value::Undefined,
            value => value.into(),
        };
        object([
            ("key", self.key.as_str().into()),
            ("value", value),
            ("effect", self.effect.name().into()),
        ])
    }
}

/// Writes kubectl's syntax, `KEY[=VALUE]:EFFECT`.
impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { key, value, effect } = self;
        let equals = if value.is_empty() { "" } else { "=" };
        write!(out, "{key}{equals}{value}:{}", effect.name())
    }
}
