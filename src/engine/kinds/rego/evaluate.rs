//! Runs packages on one subject. Rules share what their Rego has in common, such as the pod.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::body::{RegoRule, ResultsEntrypoint};
use crate::engine::catalog::Catalog;
use crate::engine::host::RuleHost;
use crate::engine::kinds::entrypoint::{Entrypoint, RequestDependent};
use crate::engine::kinds::result;
use crate::engine::prepare::Prepared;
use crate::engine::raw::{Failure, RawResult, RawResults, Selection};
use crate::engine::subject::{Context, Input, Subject};
use crate::model::{Edit, FieldPath, Fields, Step, Value, Workloads};
use crate::policy::{Rule, Suppression};
use crate::rego::{Program, Session};

pub struct Evaluator<'a> {
    program: &'a Program,
    catalog: &'a Arc<Catalog>,
    subject: Subject<'a>,
    context: &'a Context<'a>,
    prepared: Rc<Prepared<'a>>,
    /// The Deployments inside a ClusterServiceVersion, each with its path.
    parts: Vec<(FieldPath, Value)>,
    /// A session holds an interpreter, so only that of the latest target is kept.
    open: Option<OpenSession<'a>>,
}

/// What a rule gets as `input`.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Whole,
    /// The whole, with the API server's defaults.
    Admitted,
    Part(usize),
}

struct OpenSession<'a> {
    target: Target,
    host: Rc<RuleHost>,
    session: Session<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        program: &'a Program,
        catalog: &'a Arc<Catalog>,
        prepared: Rc<Prepared<'a>>,
    ) -> Self {
        Self {
            program,
            catalog,
            subject: prepared.subject,
            context: prepared.context,
            parts: Workloads::embedded(prepared.subject.object),
            prepared,
            open: None,
        }
    }

    pub fn select(&self, rule: usize) -> Selection {
        let rule = &self.catalog.rules[rule];
        if self.targets().any(|target| self.judges(rule, target)) {
            Selection::Applies
        } else if rule.includes(self.subject.object, &self.catalog.config.workloads, false) {
            Selection::NoMatch("the object's owner is judged in its place")
        } else {
            Selection::NoMatch("it is for other kinds")
        }
    }

    pub fn evaluate(&mut self, index: usize, body: &RegoRule, until: Instant) -> RawResults {
        let rule = &self.catalog.rules[index];
        // If the request decides who is excepted, it has a part in every result.
        let may_be_excused = self.subject.old_object().is_some()
            && !body
                .exception
                .as_ref()
                .is_some_and(Entrypoint::reads_request);
        let mut all = RawResults::default();
        for target in self.targets() {
            if all.timed_out || !self.judges(rule, target) {
                continue;
            }
            let mut evaluation = RuleEvaluation {
                session: self.session(target, index),
                until,
                may_be_excused,
                raw: RawResults::default(),
            };
            evaluation.run(body);
            let mut raw = evaluation.raw;
            for result in &mut raw.results {
                if let Target::Part(part) = target {
                    move_into_holder(result, &self.parts[part]);
                }
                // The built-in rules keep their working values there.
                result.metadata.retain(|_| !rule.builtin);
            }
            all.merge(raw);
        }
        all
    }

    fn targets(&self) -> impl Iterator<Item = Target> + use<> {
        let parts = (0..self.parts.len()).map(Target::Part);
        [Target::Whole].into_iter().chain(parts)
    }

    fn judges(&self, rule: &Rule, target: Target) -> bool {
        let workloads = &self.catalog.config.workloads;
        let Subject {
            object,
            has_judged_owner,
            ..
        } = self.subject;
        match (self.subject.input, target) {
            (Input::Object, Target::Whole) => rule.includes(object, workloads, has_judged_owner),
            // A rule for every kind has seen the part already, in the whole.
            (Input::Object, Target::Part(part)) => {
                !rule.kinds.is_empty() && rule.includes(&self.parts[part].1, workloads, false)
            }
            (_, target) => target == Target::Whole,
        }
    }

    fn session(&mut self, target: Target, rule: usize) -> &mut Session<'a> {
        let target = match target {
            Target::Whole if self.catalog.rules[rule].server_defaults => Target::Admitted,
            other => other,
        };
        self.open.take_if(|open| open.target != target);
        let open = self.open.get_or_insert_with(|| {
            let input = match (self.subject.input, target) {
                (_, Target::Part(part)) => &self.parts[part].1,
                (Input::Combined(objects), _) => objects,
                (_, Target::Admitted) => self.prepared.admitted(),
                (_, Target::Whole) => self.subject.object,
            };
            let host = Rc::new(RuleHost::new(self.catalog, &self.subject, self.context));
            let session = self.program.session(input, host.clone());
            OpenSession {
                target,
                host,
                session,
            }
        });
        open.host.set_rule(Some(rule));
        &mut open.session
    }
}

/// One rule on one input.
struct RuleEvaluation<'s, 'a> {
    session: &'s mut Session<'a>,
    until: Instant,
    /// Only then does it matter which results depend on the request.
    may_be_excused: bool,
    raw: RawResults,
}

impl RuleEvaluation<'_, '_> {
    fn run(&mut self, body: &RegoRule) {
        let exceptions = body.exception.as_ref();
        let exceptions = exceptions
            .and_then(|entrypoint| entrypoint.evaluate(self.session, self.until, &mut self.raw));
        let exceptions = exceptions.unwrap_or(Value::Undefined);
        for results in &body.results {
            if self.raw.timed_out {
                return;
            }
            let mut suffixes = exceptions.members().flat_map(Fields::members);
            let is_excepted = suffixes.any(|suffix| suffix.text() == Some(&results.suffix));
            self.add_results(results, is_excepted);
        }
        if let Some(entrypoint) = body.skip.as_ref().filter(|_| !self.raw.timed_out)
            && let Some(reasons) = entrypoint.evaluate(self.session, self.until, &mut self.raw)
        {
            self.raw
                .skips
                .extend(reasons.members().map(Fields::spelling));
        }
    }

    fn add_results(&mut self, results: &ResultsEntrypoint, is_excepted: bool) {
        let entrypoint = &results.entrypoint;
        let members = match entrypoint.evaluate(self.session, self.until, &mut self.raw) {
            Some(members @ (Value::Set(_) | Value::Array(_))) => members,
            Some(Value::Undefined) | None => return,
            Some(other) => {
                let problem = entrypoint.problem("it must give a set of results, and gave");
                return self.raw.fail(Failure::quoting(problem, &other));
            }
        };
        let dependent = if self.may_be_excused && members.members().next().is_some() {
            entrypoint.request_dependent(self.session, self.until, &mut self.raw)
        } else {
            RequestDependent::All
        };
        for member in members.members() {
            let Some(mut result) =
                result::read(entrypoint, member, results.severity, &mut self.raw)
            else {
                continue;
            };
            result.depends_on_request = dependent.includes(member);
            if is_excepted {
                let reason = "the package's `exception` rule";
                result.suppression = Some(Suppression::new("policy", reason));
            }
            self.raw.results.push(result);
        }
    }
}

/// Makes a result about a bundled Deployment one about the object that holds it.
fn move_into_holder(result: &mut RawResult, (within, deployment): &(FieldPath, Value)) {
    let name = deployment.at(&["metadata", "name"]).spelling();
    if !names_deployment(&result.message, &name) {
        result.message = format!("deployment {name}: {}", result.message);
    }
    result.part = Some(name);
    result.path = path_in_holder(within, &result.path).unwrap_or_else(|| within.clone());
    move_edits(within, &mut result.fix);
    for choice in &mut result.choices {
        move_edits(within, &mut choice.fix);
    }
}

fn names_deployment(message: &str, name: &str) -> bool {
    let mut words = message.split([' ', '/', ',', ':', '\'']);
    message.starts_with("Deployment ") && words.any(|word| word == name)
}

/// All of the edits or none: half a fix is no fix.
fn move_edits(within: &FieldPath, edits: &mut Vec<Edit>) {
    let moved = edits.drain(..).map(|edit| {
        let path = path_in_holder(within, &edit.path)?;
        Some(Edit { path, ..edit })
    });
    *edits = moved.collect::<Option<_>>().unwrap_or_default();
}

/// A bundled Deployment has only its `spec` in the bundle.
fn path_in_holder(within: &FieldPath, path: &FieldPath) -> Option<FieldPath> {
    matches!(path.0.first(), Some(Step::Key(key)) if key == "spec").then(|| within.join(path))
}
