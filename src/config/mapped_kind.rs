//! An entry of `workloads`: a custom resource that makes pods, and where it keeps their template.

use serde::Deserialize;

use crate::model::kinds::Kind;
use crate::model::{FieldPath, PodSource, Problem, Workloads};
use crate::yaml::Settings;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappedKind {
    pub kind: String,
    /// Keys joined by dots.
    pub template: String,
}

/// The built-in workloads, and these.
pub fn workloads(mapped_kinds: &[MappedKind], source: &Settings) -> Result<Workloads, Problem> {
    let mut sources = Vec::new();
    for (index, mapped) in mapped_kinds.iter().enumerate() {
        let at = FieldPath::of(&["workloads"]).index(index).key("kind");
        let kind = Kind::checked(&mapped.kind).map_err(|cause| source.problem(&at, cause))?;
        let keys = mapped.template.split('.').filter(|key| !key.is_empty());
        let template = FieldPath::of(&keys.collect::<Vec<_>>());
        sources.push(PodSource { kind, template });
    }
    Ok(Workloads::with(sources))
}
