//! A ConstraintTemplate: Rego or CEL, and the schema of its parameters.

use std::sync::Arc;

use serde::Deserialize;

use super::gvk::{kinds_in, with_versions};
use crate::engine::kinds::entrypoint::TEMPLATE_PREFIX;
use crate::engine::kinds::validator::{Dialect, Validator};
use crate::model::kinds::Kind;
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::policy::{Document, or_default};
use crate::rego::Source;

const TARGET: &str = "admission.k8s.gatekeeper.sh";
const REQUIRES_SYNC: &str = "metadata.gatekeeper.sh/requires-sync-data";
const KIND: [&str; 5] = ["spec", "crd", "spec", "names", "kind"];
const VALIDATION: [&str; 4] = ["spec", "crd", "spec", "validation"];
const CEL_KEYS: [&str; 5] = [
    "failurePolicy",
    "generateVAP",
    "matchCondition",
    "validations",
    "variables",
];

#[derive(Debug)]
pub struct Template {
    pub document: Document,
    pub kind: String,
    /// The key under `data` that its packages move to.
    pub namespace: String,
    /// The module with `violation`, then the libs. Empty if it has only CEL.
    pub sources: Vec<Source>,
    /// Its CEL, if it has no Rego.
    pub validator: Option<Arc<Validator>>,
    /// Empty for all.
    pub operations: Vec<String>,
    /// The kinds that its annotation asks for.
    pub synced: Vec<Kind>,
}

#[derive(Deserialize)]
struct SyncRequirement {
    groups: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    versions: Vec<String>,
    kinds: Vec<String>,
}

/// The kind of a template's constraints.
pub fn kind_of(template: &Document) -> &str {
    template.value().at(&KIND).str()
}

impl Template {
    pub fn read(document: &Document) -> Result<Self, Problem> {
        let kind = kind_of(document).to_owned();
        if kind.is_empty() {
            return Err(document.refuse(&KIND, "spec.crd.spec.names.kind is missing"));
        }
        let target = target_in(document)?;
        let namespace = format!("{TEMPLATE_PREFIX}{kind}");
        let (sources, validator) = match rego_in(document, &target) {
            Some(rego) => (sources(document, &rego, &namespace)?, None),
            None => (Vec::new(), Some(Arc::new(validator(document, &target)?))),
        };
        Ok(Self {
            sources,
            validator,
            operations: document.parse(&target.key("operations"))?,
            synced: required_sync(document)?,
            document: document.clone(),
            kind,
            namespace,
        })
    }

    pub fn schema(&self) -> &Value {
        self.document
            .value()
            .at(&VALIDATION)
            .field("openAPIV3Schema")
    }

    /// Before v1, a schema was only advice: whatever it did not name was kept.
    pub fn keeps_unknown_parameters(&self) -> bool {
        let template = self.document.value();
        match template.at(&VALIDATION).field("legacySchema") {
            Value::Bool(legacy) => *legacy,
            _ => !template.field("apiVersion").str().ends_with("/v1"),
        }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.sources.iter().any(|source| source.text.contains(word))
            || self.validator.as_ref().is_some_and(|it| it.reads(word))
    }
}

fn target_in(document: &Document) -> Result<FieldPath, Problem> {
    let at = FieldPath::of(&["spec", "targets"]);
    let targets = document.value().follow(&at).items();
    match position_of(targets, "target", TARGET) {
        Some(position) => Ok(at.index(position)),
        None => Err(document.problem(&at, format!("it has no target {TARGET}"))),
    }
}

/// Where `rego` and `libs` are. As in Gatekeeper, the older field wins.
fn rego_in(document: &Document, target: &FieldPath) -> Option<FieldPath> {
    let written = document.value().follow(target);
    if !written.field("rego").str().trim().is_empty() {
        return Some(target.clone());
    }
    source_for("Rego", document, target)
}

fn source_for(engine: &str, document: &Document, target: &FieldPath) -> Option<FieldPath> {
    let at = target.clone().key("code");
    let position = position_of(document.value().follow(&at).items(), "engine", engine)?;
    Some(at.index(position).key("source"))
}

fn validator(document: &Document, target: &FieldPath) -> Result<Validator, Problem> {
    let Some(source) = source_for("K8sNativeValidation", document, target) else {
        return Err(document.problem(target, "it has no Rego and no CEL"));
    };
    document.allow_only(&source, &CEL_KEYS)?;
    Validator::compile(document, &source, Dialect::Gatekeeper)
}

fn position_of(items: &[Value], key: &str, wanted: &str) -> Option<usize> {
    items
        .iter()
        .position(|item| item.field(key).str() == wanted)
}

fn sources(document: &Document, code: &FieldPath, namespace: &str) -> Result<Vec<Source>, Problem> {
    let libs = code.clone().key("libs");
    let mut sources = vec![document.source(&code.clone().key("rego"), namespace)?];
    for index in 0..document.parse::<Vec<String>>(&libs)?.len() {
        sources.push(document.source(&libs.clone().index(index), namespace)?);
    }
    if sources
        .iter()
        .any(|source| source.text.len() > POLICY_BYTES)
    {
        let limit = POLICY_BYTES / MIB;
        let cause = format!("its Rego is larger than the limit of {limit} MiB for one policy");
        return Err(document.problem(code, cause));
    }
    Ok(sources)
}

fn required_sync(document: &Document) -> Result<Vec<Kind>, Problem> {
    parse_requirements(document.annotation(REQUIRES_SYNC)).map_err(|cause| {
        let at = ["metadata", "annotations", REQUIRES_SYNC];
        document.refuse(&at, format!("{REQUIRES_SYNC}: {cause}"))
    })
}

/// The annotation is JSON, usually between a pair of quotes. All of its alternatives are gathered.
fn parse_requirements(annotation: &str) -> Result<Vec<Kind>, String> {
    let text = annotation.trim_matches('"');
    let mut kinds = Vec::new();
    if text.is_empty() {
        return Ok(kinds);
    }
    let required: Vec<Vec<SyncRequirement>> =
        serde_json::from_str(text).map_err(|error| error.to_string())?;
    for requirement in required.iter().flatten() {
        let listed = kinds_in(&requirement.groups, &requirement.kinds)?;
        kinds.extend(with_versions(listed, &requirement.versions));
    }
    Ok(kinds)
}
