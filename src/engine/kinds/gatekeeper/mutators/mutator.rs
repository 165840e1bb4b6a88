//! One mutator: the objects that it is for, and its result on one of them.

use serde::Deserialize;

use super::edits::Change;
use crate::engine::kinds::gatekeeper::matching::{Match, Matchable};
use crate::engine::kinds::gatekeeper::setup::Setup;
use crate::engine::kinds::schema::is_namespaced;
use crate::engine::raw::{Failure, RawResult, RawResults, Selection};
use crate::engine::subject::{Context, Subject};
use crate::model::kinds::{group_of, is_namespace, version_of};
use crate::model::text::wildcard_matches;
use crate::model::{Fields, Problem, Severity, Value};
use crate::policy::{Document, EnforcementPoint, or_default};

/// What Gatekeeper's Config calls the process.
const PROCESS: &str = "mutation-webhook";

#[derive(Debug)]
pub struct Mutator {
    /// `Kind/name`. Mutators run in the order of this.
    pub id: String,
    pub document: Document,
    /// Empty for an AssignMetadata, which has only its match.
    pub apply_to: Vec<ApplyTo>,
    pub matcher: Match,
    pub change: Change,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApplyTo {
    pub groups: Vec<String>,
    pub versions: Vec<String>,
    pub kinds: Vec<String>,
    /// Empty for both.
    #[serde(deserialize_with = "or_default")]
    operations: Vec<Operation>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    #[serde(rename = "*")]
    Both,
}

impl ApplyTo {
    pub fn covers(&self, operation: Operation) -> bool {
        let own = &self.operations;
        match operation {
            Operation::Both => self.covers(Operation::Create) && self.covers(Operation::Update),
            one => own.is_empty() || own.contains(&Operation::Both) || own.contains(&one),
        }
    }

    pub fn repeats_an_operation(&self) -> bool {
        use Operation::{Create, Update};
        !matches!(
            self.operations[..],
            [] | [_] | [Create, Update] | [Update, Create]
        )
    }

    fn includes(&self, object: &Value) -> bool {
        has(&self.kinds, object.field("kind").str())
            && has(&self.groups, group_of(object))
            && has(&self.versions, version_of(object))
    }
}

fn has(list: &[String], item: &str) -> bool {
    list.iter().any(|own| own == item)
}

impl Mutator {
    pub fn select(&self, setup: &Setup, subject: &Subject, context: &Context) -> Selection {
        let home = if is_namespace(subject.object) {
            subject.object.at(&["metadata", "name"]).str()
        } else {
            namespace_of(subject, context)
        };
        let mut excluded = setup.excluded_namespaces(PROCESS);
        if !home.is_empty() && excluded.any(|glob| wildcard_matches(glob, home)) {
            Selection::NoMatch("Gatekeeper's Config excludes the namespace")
        } else if self.matches(subject, context, false) == Ok(false) {
            Selection::NoMatch("its applyTo or its match leaves the object out")
        } else {
            Selection::Applies
        }
    }

    /// `is_generated` says that an ExpansionTemplate made the object.
    pub fn evaluate(&self, subject: &Subject, context: &Context, is_generated: bool) -> RawResults {
        let edits = match self.matches(subject, context, is_generated) {
            Ok(true) => self.change.edits(subject.object),
            other => other.map(|_| Vec::new()),
        };
        let mut raw = RawResults::default();
        match edits {
            Ok(edits) if edits.is_empty() => {}
            // As an error, it is not silenced by an annotation that anyone can write.
            Ok(edits) => raw.results.push(RawResult {
                path: edits[0].path.clone(),
                fix: edits,
                ..RawResult::new(Severity::Error, self.purpose(), String::new())
            }),
            Err(cause) => {
                let problem = Problem::at(self.document.file(), self.document.line(), cause);
                raw.fail(Failure::new(problem));
            }
        }
        raw
    }

    pub fn purpose(&self) -> String {
        let location = self.document.value().at(&["spec", "location"]).str();
        format!("Mutates {}", location.trim())
    }

    /// An error if the answer depends on a Namespace that is not known.
    fn matches(
        &self,
        subject: &Subject,
        context: &Context,
        generated: bool,
    ) -> Result<bool, String> {
        let object = subject.object;
        let operation = match subject.old_object() {
            _ if generated => Operation::Both,
            Some(_) => Operation::Update,
            None => Operation::Create,
        };
        let mut entries = self.apply_to.iter();
        if !self.apply_to.is_empty()
            && !entries.any(|entry| entry.includes(object) && entry.covers(operation))
        {
            return Ok(false);
        }
        let namespace = namespace_of(subject, context);
        let namespace_object = if self.matcher.needs_namespaces() {
            context.inventory.namespace(namespace, subject.path())
        } else {
            Value::Undefined
        };
        self.matcher.includes(&Matchable {
            object,
            namespace,
            namespace_object: &namespace_object,
            generated,
        })
    }
}

/// A file that names none lands in `default`, unless its kind is known to be cluster-scoped.
fn namespace_of<'a>(subject: &Subject<'a>, context: &Context) -> &'a str {
    match subject.object.at(&["metadata", "namespace"]).str() {
        "" if context.point != EnforcementPoint::Check => subject.request.field("namespace").str(),
        "" if is_namespaced(subject, context.inventory) != Some(false) => "default",
        stated => stated,
    }
}
