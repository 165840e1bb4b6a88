//! A ValidatingAdmissionPolicy: which requests it is for, its expressions, and the kind of its
//! parameters.

use serde::Deserialize;

use super::matching::MatchResources;
use crate::engine::kinds::validator::{Dialect, Validator};
use crate::model::kinds::Kind;
use crate::model::{FieldPath, Problem};
use crate::policy::Document;

const SPEC_KEYS: [&str; 7] = [
    "auditAnnotations",
    "failurePolicy",
    "matchConditions",
    "matchConstraints",
    "paramKind",
    "validations",
    "variables",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenKind {
    api_version: String,
    kind: String,
}

pub struct Policy {
    pub document: Document,
    pub constraints: MatchResources,
    pub validator: Validator,
    /// With its version.
    pub param_kind: Option<Kind>,
}

impl Policy {
    pub fn read(document: &Document) -> Result<Self, Problem> {
        let spec = FieldPath::of(&["spec"]);
        document.allow_only(&spec, &SPEC_KEYS)?;
        let at = spec.clone().key("matchConstraints");
        let constraints = MatchResources::read(document, &at)?;
        if constraints.rules().is_empty() {
            return Err(document.problem(&at, format!("{at} needs `resourceRules`")));
        }
        let written: Option<WrittenKind> = document.parse(&spec.clone().key("paramKind"))?;
        let dialect = Dialect::Kubernetes {
            has_params: written.is_some(),
        };
        Ok(Self {
            validator: Validator::compile(document, &spec, dialect)?,
            param_kind: written.map(WrittenKind::into_kind),
            document: document.clone(),
            constraints,
        })
    }
}

impl WrittenKind {
    fn into_kind(self) -> Kind {
        let api_version = self.api_version.as_str();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Kind::in_group(&self.kind, group).in_version(version)
    }
}
