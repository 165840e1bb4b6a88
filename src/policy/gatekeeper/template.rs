//! A ConstraintTemplate: Rego, and the schema of its parameters.

use serde::Deserialize;

use super::Document;
use super::sync::kinds_in;
use crate::model::kinds::Kind;
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::rego::Source;

/// No package can be written with a name that starts so.
pub const NAMESPACE_PREFIX: &str = "template:";
const TARGET: &str = "admission.k8s.gatekeeper.sh";
const REQUIRES_SYNC: &str = "metadata.gatekeeper.sh/requires-sync-data";
const KIND: [&str; 5] = ["spec", "crd", "spec", "names", "kind"];
const VALIDATION: [&str; 4] = ["spec", "crd", "spec", "validation"];

#[derive(Debug)]
pub struct Template {
    pub document: Document,
    pub kind: String,
    /// The key under `data` that its packages move to.
    pub namespace: String,
    /// The module with `violation`, then the libs.
    pub sources: Vec<Source>,
    /// Empty for all.
    pub operations: Vec<String>,
    /// The kinds that its annotation asks for.
    pub synced: Vec<Kind>,
}

#[derive(Deserialize)]
struct Requirement {
    groups: Vec<String>,
    kinds: Vec<String>,
}

pub(super) fn kind_of(template: &Document) -> &str {
    template.value().at(&KIND).str()
}

impl Template {
    pub(super) fn read(document: &Document) -> Result<Self, Problem> {
        let kind = kind_of(document).to_owned();
        if kind.is_empty() {
            return Err(document.refuse(&KIND, "spec.crd.spec.names.kind is missing"));
        }
        let targets = FieldPath::of(&["spec", "targets"]);
        let position = document
            .value()
            .follow(&targets)
            .items()
            .iter()
            .position(|own| own.field("target").str() == TARGET);
        let position = position
            .ok_or_else(|| document.problem(&targets, format!("it has no target {TARGET}")))?;
        let target = targets.index(position);

        let (namespace, code) = (
            format!("{NAMESPACE_PREFIX}{kind}"),
            rego_in(document, &target)?,
        );
        let libs = code.clone().key("libs");
        let libs =
            (0..document.parse::<Vec<String>>(&libs)?.len()).map(|index| libs.clone().index(index));
        let sources = [code.clone().key("rego")]
            .into_iter()
            .chain(libs)
            .map(|path| document.source(&path, &namespace));
        let sources: Vec<Source> = sources.collect::<Result<_, _>>()?;
        if sources
            .iter()
            .any(|source| source.text.len() > POLICY_BYTES)
        {
            let cause = format!(
                "its Rego is larger than the limit of {} MiB for one policy",
                POLICY_BYTES / MIB
            );
            return Err(document.problem(&code, cause));
        }
        let operations = document.parse(&target.key("operations"))?;
        Ok(Self {
            document: document.clone(),
            kind,
            namespace,
            sources,
            operations,
            synced: required_sync(document)?,
        })
    }

    pub(super) fn schema(&self) -> &Value {
        self.document
            .value()
            .at(&VALIDATION)
            .field("openAPIV3Schema")
    }

    /// Before v1, a schema was only advice: whatever it did not name was kept.
    pub(super) fn keeps_unknown_parameters(&self) -> bool {
        match self.document.value().at(&VALIDATION).field("legacySchema") {
            Value::Bool(legacy) => *legacy,
            _ => !self
                .document
                .value()
                .field("apiVersion")
                .str()
                .ends_with("/v1"),
        }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.sources.iter().any(|source| source.text.contains(word))
    }
}

/// Where `rego` and `libs` are. As in Gatekeeper, the older field wins.
fn rego_in(document: &Document, target: &FieldPath) -> Result<FieldPath, Problem> {
    let written = document.value().follow(target);
    if !written.field("rego").str().trim().is_empty() {
        return Ok(target.clone());
    }
    let (code, at) = (written.field("code").items(), target.clone().key("code"));
    let engine = |name: &str| {
        code.iter()
            .position(|entry| entry.field("engine").str() == name)
    };
    match (engine("Rego"), engine("K8sNativeValidation")) {
        (Some(rego), _) => Ok(at.index(rego).key("source")),
        (None, Some(cel)) => Err(document.problem(
            &at.index(cel),
            "it has only CEL (K8sNativeValidation), and Moorline runs Rego",
        )),
        (None, None) => Err(document.problem(target, "it has no Rego")),
    }
}

/// The annotation is JSON, usually between a pair of quotes. Of its alternatives, all are gathered.
fn required_sync(document: &Document) -> Result<Vec<Kind>, Problem> {
    let text = document.annotation(REQUIRES_SYNC).trim_matches('"');
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let refuse = |cause: String| {
        document.refuse(
            &["metadata", "annotations", REQUIRES_SYNC],
            format!("{REQUIRES_SYNC}: {cause}"),
        )
    };
    let required: Vec<Vec<Requirement>> =
        serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
    let kinds = required
        .iter()
        .flatten()
        .map(|requirement| kinds_in(&requirement.groups, &requirement.kinds));
    Ok(kinds
        .collect::<Result<Vec<_>, _>>()
        .map_err(refuse)?
        .concat())
}
