//! How the configuration picks objects: by kind, namespace, name and labels.

use serde::Deserialize;

use crate::model::kinds::{Kind, is_cluster_scoped};
use crate::model::text::wildcard_matches;
use crate::model::{Fields, Identity, LabelSelector, Value};

/// Which objects a setting is about. Every field that is given must match.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct Objects {
    kind: Option<Kind>,
    namespace: Option<String>,
    name: Option<String>,
    selector: LabelSelector,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a mapping with kind, namespace, name or selector"
)]
struct Written {
    kind: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
    selector: Option<String>,
}

impl TryFrom<Written> for Objects {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let kind = written.kind.as_deref().map(Kind::checked).transpose()?;
        if kind.as_ref().is_some_and(Kind::is_workload) {
            return Err("name one kind here, or leave `kind` out to match all".into());
        }
        let selector = written.selector.as_deref().map(LabelSelector::parse);
        Ok(Self {
            kind,
            namespace: written.namespace,
            name: written.name,
            selector: selector.transpose()?.unwrap_or_default(),
        })
    }
}

impl Objects {
    pub fn include(&self, object: &Value) -> bool {
        let identity = Identity::of(object);
        let in_no_namespace = self.namespace.is_some() && is_cluster_scoped(&identity.kind);
        self.kind.as_ref().is_none_or(|kind| kind.matches(object))
            && !in_no_namespace
            && fits(self.namespace.as_deref(), identity.namespace_or_default())
            && fits(self.name.as_deref(), identity.name.as_deref().unwrap_or(""))
            && self.selector.matches(object.at(&["metadata", "labels"]))
    }
}

fn fits(pattern: Option<&str>, text: &str) -> bool {
    pattern.is_none_or(|pattern| wildcard_matches(pattern, text))
}
