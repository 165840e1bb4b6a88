//! `invalid-object`: finds the object's schema, gathers its faults, and words those that stand.

use std::time::Instant;

use super::built_in::{self, BuiltInKind};
use super::constraints::Constraints;
use super::custom::Definition;
use super::decode::Decoder;
use super::definition_rules::DefinitionRules;
use super::fault::{Cause, Fault, without_consequences};
use super::field::{Field, Walk};
use super::placeholder::is_placeholder;
use super::{elsewhere, patch, removals, unknown_kind, validation, wording};
use crate::engine::outcome::NO_SCHEMA;
use crate::engine::raw::{RawResult, RawResults};
use crate::engine::subject::Subject;
use crate::inventory::Inventory;
use crate::model::{
    Edit, Fields, KubeVersion, KustomizeRole, Operation, Severity, Step, Value, Workloads,
};

/// A generated file can repeat one mistake without end.
const MOST_FAULTS: usize = 100;

pub struct InvalidObject<'a> {
    pub subject: Subject<'a>,
    pub inventory: &'a Inventory,
    pub workloads: &'a Workloads,
    pub version: Option<KubeVersion>,
    pub until: Instant,
}

impl InvalidObject<'_> {
    pub fn evaluate(&self) -> RawResults {
        let object = self.subject.object;
        let api_version = object.field("apiVersion").str();
        let kind = object.field("kind").str();
        let mut raw = RawResults::default();
        let walk = Walk::new(self.version);
        let root = walk.root(object);
        let removed = removals::removal(api_version, kind);
        let mut faults = Vec::new();
        if removed.is_some() && self.version >= removed {
            // `removed-api` says all that there is to say.
        } else if let Some(known) = built_in::kind(api_version, kind) {
            self.built_in(root, known);
        } else if let Some(definition) = Definition::of(&self.subject, self.inventory) {
            faults = self.custom(root, &definition, &mut raw);
        } else if removed.is_some() || !unknown_kind::report(root) {
            // A pod template has been the same in every API version.
            if removed.is_some() && self.workloads.source(object).is_some() {
                let template = root.get("spec").get("template");
                Decoder::STRICT.decode(template, &built_in::shape_of("core.v1.PodTemplateSpec"));
            }
            raw.skips.push(format!("{NO_SCHEMA} {api_version} {kind}"));
        }
        faults.splice(..0, walk.take_faults());
        if !faults.is_empty() {
            self.add_results(faults, &mut raw);
        }
        raw
    }

    fn built_in(&self, root: Field, kind: &BuiltInKind) {
        if let Some(version) = self.version
            && let Some(start) = kind.lifetime.starts_after(version)
        {
            let text = format!("has no {} in Kubernetes {version}", kind.name);
            let help = format!("Use an earlier API version, or upgrade: {start} has it.");
            return root.get("apiVersion").invalid(text, help);
        }
        Decoder::STRICT.decode(root, &kind.shape());
        validation::validate(root, kind);
    }

    /// Returns the faults of the object as it would be stored. The others are in the root's walk.
    pub fn custom(&self, root: Field, definition: &Definition, raw: &mut RawResults) -> Vec<Fault> {
        let Some(stored) = definition.decode(root) else {
            return Vec::new();
        };
        validation::validate_custom(root, definition.is_namespaced());
        let walk = Walk::new(self.version);
        let resource = walk.root(&stored);
        Constraints::new(self.until, raw).check(resource, definition.schema());
        let mut faults = walk.take_faults();
        // The server runs the rules only on a resource that has the right shape.
        if faults.iter().all(|fault| fault.cause == Cause::Placeholder) {
            DefinitionRules::new(self.until, raw).check(resource, definition.schema());
            faults.extend(walk.take_faults());
        }
        faults
    }

    fn add_results(&self, faults: Vec<Fault>, raw: &mut RawResults) {
        let object = self.subject.object;
        let mut faults = without_consequences(faults);
        if let Some(source) = self.workloads.source(object)
            && self.workloads.template(object).field("spec").is_object()
        {
            faults.retain(|fault| !elsewhere::is_reported(fault, object, &source.template));
        }
        if faults.iter().any(Fault::may_be_completed) && self.is_patch() {
            faults.retain(|fault| !fault.may_be_completed());
            raw.skips
                .push("it does not look for missing fields in a patch".into());
        }
        if self.is_skeleton(str::is_empty) {
            // One finding is enough to say that it is not whole.
            let mut is_first = true;
            faults.retain(|fault| !fault.may_be_completed() || std::mem::take(&mut is_first));
        }
        if faults.len() > MOST_FAULTS {
            faults.sort_by_key(|fault| !self.is_certain(fault));
            faults.truncate(MOST_FAULTS);
            raw.skips.push(format!(
                "it reports only {MOST_FAULTS} faults of one object"
            ));
        }
        raw.results
            .extend(faults.into_iter().map(|fault| self.result(fault)));
    }

    fn role(&self) -> Option<KustomizeRole> {
        self.subject
            .writing
            .and_then(|writing| writing.kustomize_role)
    }

    /// What a program has rendered is whole, whatever it came from.
    fn is_patch(&self) -> bool {
        let file = self.subject.path();
        self.role() == Some(KustomizeRole::Patch)
            || (!self.is_rendered() && patch::is_patch(self.subject.object, file))
    }

    /// A workload with an image of this sort is not applied as it is: a program completes it.
    fn is_skeleton(&self, is_open: fn(&str) -> bool) -> bool {
        let pod = self.workloads.template(self.subject.object).field("spec");
        let lists = ["initContainers", "containers"].into_iter();
        let containers = lists.flat_map(|list| pod.field(list).items());
        let mut images = containers.filter_map(|container| container.field("image").text());
        !self.is_rendered() && images.any(is_open)
    }

    fn is_rendered(&self) -> bool {
        self.subject.writing.is_some_and(|own| own.is_rendered)
    }

    fn is_certain(&self, fault: &Fault) -> bool {
        match fault.cause {
            Cause::Uncertain => false,
            Cause::Missing => self.role().is_none() && !self.is_skeleton(str::is_empty),
            Cause::Inconsistent => {
                self.role().is_none() && !self.is_skeleton(|it| it.is_empty() || is_placeholder(it))
            }
            // A rule may fail for want of a field that another file adds.
            Cause::Rule => self.role().is_none() && !self.is_patch(),
            _ => true,
        }
    }

    fn result(&self, fault: Fault) -> RawResult {
        let object = self.subject.object;
        let (severity, fate) = match fault.cause {
            _ if self.is_certain(&fault) => (Severity::Error, "will be refused by the API server"),
            Cause::Missing | Cause::Inconsistent => (
                Severity::Warning,
                "will be refused, unless a later step completes it",
            ),
            _ => (Severity::Warning, "may be refused by the API server"),
        };
        let predicate = if fault.path.0.is_empty() {
            format!("{fate}: it {}", fault.text)
        } else {
            format!("{fate}: {} {}", fault.path, fault.text)
        };
        let mut key = wording::stable_key(object, &fault.path);
        // One place can break several of its definition's rules.
        if fault.cause == Cause::Rule {
            key += &fault.text;
        }
        RawResult {
            fix: Vec::from_iter(correction_of_case(&fault, object)),
            path: fault.path,
            help: Some(fault.help),
            ..wording::result(object, severity, &predicate, key)
        }
    }
}

/// Only a key that is right but for its letter case has one right fix.
fn correction_of_case(fault: &Fault, object: &Value) -> Option<Edit> {
    let Cause::Unknown(Some(meant)) = &fault.cause else {
        return None;
    };
    let written = fault.path.0.last().and_then(Step::as_key)?;
    let edit = Edit {
        op: Operation::Rename,
        path: fault.path.clone(),
        value: meant.as_str().into(),
    };
    (written.eq_ignore_ascii_case(meant) && edit.apply(object).is_ok()).then_some(edit)
}
