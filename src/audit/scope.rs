//! Which objects an audit judges. The inventory is the whole cluster's whatever this says, so that
//! verdicts do not vary with it.

use crate::model::{Fields, LabelSelector, Problem, Value};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    /// A label selector, as kubectl takes it.
    pub selector: Option<String>,
    /// Also the kinds that no rule judges at admission, which a webhook's role may not list.
    pub with_audited_kinds: bool,
}

/// A scope with its selector parsed.
pub struct Matcher<'a> {
    namespace: Option<&'a str>,
    selector: LabelSelector,
}

impl Scope {
    pub fn matcher(&self) -> Result<Matcher<'_>, Problem> {
        let selector = self
            .selector
            .as_deref()
            .map(LabelSelector::parse)
            .transpose();
        Ok(Matcher {
            namespace: self.namespace.as_deref(),
            selector: selector.map_err(Problem::new)?.unwrap_or_default(),
        })
    }
}

impl Matcher<'_> {
    pub fn includes(&self, object: &Value) -> bool {
        let metadata = object.field("metadata");
        self.namespace
            .is_none_or(|namespace| metadata.field("namespace").str() == namespace)
            && self.selector.matches(metadata.field("labels"))
    }
}
