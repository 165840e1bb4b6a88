//! The kind, namespace and name of an object.

use std::fmt;

use serde::Serialize;

use super::{Fields, Value};

/// Which object a finding is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub namespace: Option<String>,
    pub kind: String,
    pub name: Option<String>,
    pub api_version: String,
}

impl Identity {
    pub fn of(object: &Value) -> Self {
        Self {
            namespace: metadata(object, "namespace"),
            kind: object.field("kind").str().to_owned(),
            name: metadata(object, "name").or_else(|| metadata(object, "generateName")),
            api_version: object.field("apiVersion").str().to_owned(),
        }
    }

    /// Where the object lands when it is applied as it stands.
    pub fn namespace_or_default(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    /// `Kind/name`, as kubectl takes it.
    pub fn short(&self) -> String {
        format!(
            "{}/{}",
            self.kind,
            self.name.as_deref().unwrap_or("(unnamed)")
        )
    }
}

fn metadata(object: &Value, key: &str) -> Option<String> {
    Some(object.at(&["metadata", key]).spelling()).filter(|text| !text.is_empty())
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.as_deref().unwrap_or("(unnamed)");
        match &self.namespace {
            Some(namespace) => write!(out, "{} {namespace}/{name}", self.kind),
            None => write!(out, "{} {name}", self.kind),
        }
    }
}
