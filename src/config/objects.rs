use serde::Deserialize;

use crate::model::kinds::Kind;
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

    fn try_from(
        Written {
            kind,
            namespace,
            name,
            selector,
        }: Written,
    ) -> Result<Self, String> {
        let kind = kind.as_deref().map(Kind::checked).transpose()?;
        if kind.as_ref().is_some_and(Kind::is_workload) {
            return Err("name one kind here, or leave `kind` out to match all".into());
        }
        Ok(Self {
            kind,
            namespace,
            name,
            selector: selector
                .as_deref()
                .map(LabelSelector::parse)
                .transpose()?
                .unwrap_or_default(),
        })
    }
}

impl Objects {
    pub fn include(&self, object: &Value) -> bool {
        let identity = Identity::of(object);
        let fits = |pattern: &Option<String>, text| {
            pattern
                .as_ref()
                .is_none_or(|own| wildcard_matches(own, text))
        };
        let in_no_namespace =
            self.namespace.is_some() && crate::model::kinds::is_cluster_scoped(&identity.kind);
        self.kind.as_ref().is_none_or(|kind| kind.matches(object))
            && !in_no_namespace
            && fits(&self.namespace, identity.namespace_or_default())
            && fits(&self.name, identity.name.as_deref().unwrap_or(""))
            && self.selector.matches(object.at(&["metadata", "labels"]))
    }
}
