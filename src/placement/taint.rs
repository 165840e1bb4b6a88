use std::fmt;

use crate::model::value::{object, or_undefined};
use crate::model::{Fields, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
    /// Refused by the API server, so it matches nothing.
    Invalid,
}

impl Effect {
    pub fn parse(text: &str) -> Self {
        [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute]
            .into_iter()
            .find(|effect| effect.name() == text)
            .unwrap_or(Self::Invalid)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NoSchedule => "NoSchedule",
            Self::PreferNoSchedule => "PreferNoSchedule",
            Self::NoExecute => "NoExecute",
            Self::Invalid => "(invalid effect)",
        }
    }

    pub fn keeps_pods_off(self) -> bool {
        matches!(self, Self::NoSchedule | Self::NoExecute)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: Effect,
}

impl Taint {
    pub fn from_value(taint: &Value) -> Self {
        Self {
            key: taint.field("key").spelling(),
            value: taint.field("value").spelling(),
            effect: Effect::parse(taint.field("effect").str()),
        }
    }

    pub fn cordon() -> Self {
        Self {
            key: "node.kubernetes.io/unschedulable".into(),
            value: String::new(),
            effect: Effect::NoSchedule,
        }
    }

    pub fn to_value(&self) -> Value {
        let value = Some(self.value.as_str()).filter(|value| !value.is_empty());
        object([
            ("key", self.key.as_str().into()),
            ("value", or_undefined(value)),
            ("effect", self.effect.name().into()),
        ])
    }
}

/// In kubectl's syntax.
impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(
            out,
            "{}{equals}{}:{}",
            self.key,
            self.value,
            self.effect.name()
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Test {
    Equal,
    Exists,
    Greater,
    Less,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    key: String,
    test: Test,
    value: String,
    /// Absent for every effect.
    effect: Option<Effect>,
    seconds: Option<i64>,
}

impl Toleration {
    /// `comparisons` says whether the cluster knows the operators `Gt` and `Lt`.
    pub fn from_value(toleration: &Value, comparisons: bool) -> Self {
        let test = match toleration.field("operator").str() {
            "" | "Equal" => Test::Equal,
            "Exists" => Test::Exists,
            "Gt" if comparisons => Test::Greater,
            "Lt" if comparisons => Test::Less,
            _ => Test::Never,
        };
        Self {
            key: toleration.field("key").spelling(),
            test,
            value: toleration.field("value").spelling(),
            effect: Some(toleration.field("effect").str())
                .filter(|effect| !effect.is_empty())
                .map(Effect::parse),
            seconds: toleration.field("tolerationSeconds").as_i64().ok(),
        }
    }

    pub fn list(tolerations: &Value, comparisons: bool) -> Vec<Self> {
        tolerations
            .members()
            .filter(|item| item.is_object())
            .map(|item| Self::from_value(item, comparisons))
            .collect()
    }

    pub(super) fn exists(key: &str, effect: Effect, seconds: Option<i64>) -> Self {
        Self {
            key: key.to_owned(),
            test: Test::Exists,
            value: String::new(),
            effect: Some(effect),
            seconds,
        }
    }

    /// Whether it applies to this key and effect, whatever the value.
    pub(super) fn concerns(&self, key: &str, effect: Effect) -> bool {
        (self.key.is_empty() || self.key == key) && self.effect.is_none_or(|own| own == effect)
    }

    pub(super) fn same_but_for_time(&self, other: &Self) -> bool {
        (&self.key, self.test, &self.value, self.effect)
            == (&other.key, other.test, &other.value, other.effect)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        let numbers = || Some((decimal(&taint.value)?, decimal(&self.value)?));
        self.concerns(&taint.key, taint.effect)
            && match self.test {
                Test::Equal => self.value == taint.value,
                Test::Exists => true,
                Test::Greater => numbers().is_some_and(|(taint, own)| taint > own),
                Test::Less => numbers().is_some_and(|(taint, own)| taint < own),
                Test::Never => false,
            }
    }

    /// Whether it tolerates all that `other` does, for at least as long.
    pub fn covers(&self, other: &Self) -> bool {
        (self.key.is_empty() || self.key == other.key)
            && (self.effect.is_none() || self.effect == other.effect)
            && (self.test == Test::Exists || (self.test == other.test && self.value == other.value))
            && self
                .seconds
                .is_none_or(|own| other.seconds.is_some_and(|theirs| own >= theirs))
    }
}

/// Adds tolerations as admission does: one that another covers is dropped, and so no longer sets the time.
pub(super) fn merge(own: &mut Vec<Toleration>, added: Vec<Toleration>) {
    let all = [std::mem::take(own), added].concat();
    for (position, one) in all.iter().enumerate() {
        let is_broader = |later: &Toleration| later != one && later.covers(one);
        if !own.iter().any(|kept| kept.covers(one)) && !all[position + 1..].iter().any(is_broader) {
            own.push(one.clone());
        }
    }
}

/// Kubernetes takes only the canonical spelling here: no sign but minus, no leading zero.
fn decimal(text: &str) -> Option<i64> {
    text.parse()
        .ok()
        .filter(|number: &i64| number.to_string() == text)
}

/// How long a pod stays on a node with a taint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stay {
    Untolerated,
    Seconds(i64),
    ForGood,
}

/// The first toleration that matches sets the time, not the longest.
pub fn stay(tolerations: &[Toleration], taint: &Taint) -> Stay {
    match tolerations
        .iter()
        .find(|toleration| toleration.tolerates(taint))
    {
        None => Stay::Untolerated,
        Some(toleration) => toleration
            .seconds
            .map_or(Stay::ForGood, |seconds| Stay::Seconds(seconds.max(0))),
    }
}
