//! A rule's `action` and `actions`: what its findings do, and in which namespaces.

use serde::{Deserialize, Deserializer};

use super::exception::label_selector;
use crate::model::LabelSelector;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A finding is suppressed.
    Dryrun,
    /// A finding is a warning.
    Warn,
    /// A finding is an error.
    Deny,
}

/// It passes over other keys, so that it can be read from the mapping that holds these two.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Actions {
    /// Where none of `actions` matches. Without it, findings are there as the rule gives them.
    pub action: Option<Action>,
    /// The first that matches wins.
    #[serde(deserialize_with = "entries")]
    pub actions: Vec<NamespaceAction>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NamespaceAction {
    #[serde(deserialize_with = "label_selector")]
    pub namespace_selector: LabelSelector,
    pub action: Action,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dryrun => "dryrun",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }

    /// What the list of rules calls a finding under it.
    pub fn severity_name(self) -> &'static str {
        match self {
            Self::Dryrun => "dryrun",
            Self::Warn => "warning",
            Self::Deny => "error",
        }
    }
}

impl Actions {
    pub fn is_empty(&self) -> bool {
        self.action.is_none() && self.actions.is_empty()
    }

    /// Whether the action is `deny` anywhere.
    pub fn may_deny(&self) -> bool {
        self.all().any(|action| action == Action::Deny)
    }

    fn all(&self) -> impl Iterator<Item = Action> {
        let by_namespace = self.actions.iter().map(|entry| entry.action);
        by_namespace.chain(self.action)
    }

    /// For people, such as `error in tier=prod, else dryrun`. `own` is the rule's severity.
    pub fn describe(&self, own: &str) -> String {
        let mut text = String::new();
        for entry in &self.actions {
            let severity = entry.action.severity_name();
            text += &format!("{severity} in {}, else ", entry.selector_text());
        }
        text + self.action.map_or(own, |action| action.severity_name())
    }
}

impl NamespaceAction {
    /// As kubectl takes it.
    pub fn selector_text(&self) -> String {
        let requirements = self.namespace_selector.0.iter();
        Vec::from_iter(requirements.map(ToString::to_string)).join(",")
    }
}

/// A list whose entries are all commented out is null.
pub(super) fn entries<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<NamespaceAction>, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}
