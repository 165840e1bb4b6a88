//! Runs Gatekeeper's constraints. Each has an input of its own, so each is an evaluation of its own.

mod load;
mod plain;
mod review;
mod synced;

use std::rc::Rc;
use std::time::Instant;

pub use load::{candidates, is_embedded, sources};
pub use plain::{drop_template_sources, parse_with_inventory, require_named_kinds, synced_kinds};
pub use synced::{FUNCTION, Synced};

use super::redact::Secrets;
use super::results::Judged;
use super::{Context, Engine, Outcome, SkippedRule, Subject};
use crate::model::value::{object, with_field};
use crate::model::{FieldPath, Fields, Identity, Problem, Severity, Suppressed, Value};
use crate::policy::gatekeeper::{Action, Constraint, Expansions, Objects, Point, Setup};
use crate::policy::{Rule, silenced};
use review::Review;
use synced::Views;

/// What all constraints share.
#[derive(Default)]
pub struct Gatekeeper {
    has_constraints: bool,
    /// Objects are taken as they are written, and nothing is exempt, as in `gator verify`.
    as_gator: bool,
    expansions: Expansions,
    setup: Setup,
    views: Views,
}

impl Gatekeeper {
    pub fn new(
        Objects {
            constraints,
            expansions,
            setup,
            ..
        }: Objects,
        as_gator: bool,
    ) -> Self {
        Self {
            has_constraints: !constraints.is_empty(),
            as_gator,
            expansions,
            setup,
            views: Views::default(),
        }
    }
}

/// One subject on its way through the constraints.
struct Pass<'a> {
    engine: &'a Engine,
    subject: &'a Subject<'a>,
    context: &'a Context<'a>,
    point: Point,
    secrets: Secrets<'a>,
    started: Instant,
}

impl Engine {
    /// The name of the object's Namespace, if a constraint that may judge the object reads that Namespace.
    pub fn needed_namespace<'a>(&self, object: &'a Value) -> Option<&'a str> {
        let needs_it = |rule: &Rule| {
            rule.constraint.is_some()
                && rule.inventory.iter().any(|kind| kind.is("Namespace", ""))
                && rule.judges(object, &self.config().workloads, false)
        };
        let name = object.at(&["metadata", "namespace"]).str();
        (!name.is_empty() && self.rules().iter().any(needs_it)).then_some(name)
    }

    pub(super) fn run_constraints(
        &self,
        subject: &Subject,
        context: &Context,
        outcome: &mut Outcome,
    ) {
        let shared = &self.catalog.gatekeeper;
        if !shared.has_constraints {
            return;
        }
        let point = match subject {
            _ if shared.as_gator => Point::Files,
            Subject {
                request: Some(_), ..
            } => Point::Admission,
            Subject { file: Some(_), .. } => Point::Files,
            _ => Point::Audit,
        };
        let secrets = Secrets::of(subject.object, subject.request.unwrap_or(&Value::Undefined));
        let pass = Pass {
            engine: self,
            subject,
            context,
            point,
            secrets,
            started: Instant::now(),
        };
        pass.judge(&Review::new(&self.catalog, subject, context), outcome);
    }
}

impl Pass<'_> {
    /// The object, and then those that it expands into.
    fn judge(&self, review: &Review, outcome: &mut Outcome) {
        let (shared, rules) = (&self.engine.catalog.gatekeeper, self.engine.rules());
        let constraints = || {
            rules
                .iter()
                .enumerate()
                .filter_map(|(rule, own)| Some((rule, own.constraint.as_deref()?)))
        };
        for (rule, constraint) in constraints() {
            self.enforce(rule, constraint, review, outcome);
        }
        for expansion in shared.expansions.of(&review.object) {
            match review.expanded(expansion) {
                Ok(child) => self.judge(&child, outcome),
                Err(cause) => outcome.errors.push(self.about_subject(Problem::new(cause))),
            }
        }
    }

    fn enforce(
        &self,
        position: usize,
        constraint: &Constraint,
        review: &Review,
        outcome: &mut Outcome,
    ) {
        let (engine, matched) = (self.engine, review.is_matched_by(constraint));
        if matched == Ok(false)
            || (self.point == Point::Admission && !constraint.covers(review.operation()))
        {
            return;
        }
        let rule = &engine.rules()[position];
        let skip = |outcome: &mut Outcome, reason| {
            outcome.skipped.push(SkippedRule {
                rule: rule.id.clone(),
                reason,
            })
        };
        let Some(action) = constraint.action(self.point) else {
            return skip(
                outcome,
                format!(
                    "its scopedEnforcementActions leave out {}",
                    self.point.name()
                ),
            );
        };
        if engine
            .catalog
            .gatekeeper
            .setup
            .exempts(review.home(), self.point)
        {
            return skip(
                outcome,
                "Gatekeeper's Config excludes the namespace".to_owned(),
            );
        }
        if let Some(reason) = engine.reason_to_skip(position, self.context) {
            return skip(outcome, reason.to_owned());
        }
        let action = review.action.unwrap_or(action);
        let is_dry = action == Action::Dryrun
            && rule.forced_severity.is_none()
            && !engine.catalog.gatekeeper.as_gator;
        let severity = rule.forced_severity.unwrap_or(if action == Action::Deny {
            Severity::Error
        } else {
            Severity::Warning
        });

        outcome.rules_run += 1;
        let unmatchable =
            |cause| Problem::at(constraint.document.file(), constraint.match_line, cause);
        let violations = matched
            .map_err(unmatchable)
            .and_then(|_| self.violations(position, review, outcome));
        let judged = Judged::whole(self.subject.object);
        let finding = |violation| {
            judged
                .finding(rule, severity, &review.marked(violation), &self.secrets)
                .map_err(|cause| {
                    let entry = &engine.catalog.entries[engine.catalog.entries_of[position][0]];
                    Problem::at(
                        &entry.file,
                        entry.line,
                        self.secrets.in_result(&cause, violation),
                    )
                })
        };
        let findings = match &violations {
            // `violation[result] if { ... }` makes an object, whose keys Gatekeeper reads.
            Ok(Value::Object(results)) => results
                .iter_sorted()
                .map(|(violation, _)| finding(violation))
                .collect(),
            Ok(results) => results.members().map(finding).collect(),
            Err(problem) => vec![Err(problem.clone())],
        };
        for finding in findings {
            match finding.map_err(|problem| self.about_subject(problem)) {
                Err(problem) if is_dry => skip(
                    outcome,
                    format!("it is a dry run, and failed: {}", problem.message),
                ),
                Err(problem) => outcome.errors.push(Problem {
                    rule: Some(rule.id.clone()),
                    ..problem
                }),
                Ok(finding) => {
                    let dry = is_dry.then(|| {
                        (
                            "dryrun",
                            "the constraint's enforcementAction is dryrun".to_owned(),
                        )
                    });
                    match silenced(
                        engine.config(),
                        rule,
                        severity,
                        self.subject.object,
                        self.context.now,
                    )
                    .or(dry)
                    {
                        Some((by, reason)) => outcome.suppressed.push(Suppressed {
                            finding,
                            by,
                            reason,
                        }),
                        None => outcome.findings.push(finding),
                    }
                }
            }
        }
    }

    fn violations(
        &self,
        rule: usize,
        review: &Review,
        outcome: &mut Outcome,
    ) -> Result<Value, Problem> {
        let engine = self.engine;
        let input = object([
            ("review", review.input().clone()),
            ("parameters", engine.rules()[rule].params.clone()),
        ]);
        // A webhook must answer in time however many constraints there are.
        let spent = if engine.time_outs.is_none() {
            self.started.elapsed()
        } else {
            Default::default()
        };
        let host = Rc::new(Synced {
            catalog: engine.catalog.clone(),
            inventory: self.context.inventory.clone(),
        });
        let entries = &engine.catalog.entries_of[rule];
        let mut run = engine.program.run(
            &input,
            entries,
            host,
            engine.time_limit.saturating_sub(spent),
        );
        outcome
            .prints
            .extend(run.prints.iter().map(|line| self.secrets.hide(line)));
        let result = run
            .results
            .pop()
            .map_or(Ok(Value::Undefined), |(_, result)| result);
        result.map_err(|failure| {
            if failure.timed_out {
                engine.note_time_out(rule);
            }
            failure.problem
        })
    }

    fn about_subject(&self, problem: Problem) -> Problem {
        let object = Some(Box::new(Identity::of(self.subject.object)));
        Problem {
            object,
            message: self.secrets.hide(&problem.message),
            ..problem
        }
    }
}

impl Review<'_> {
    /// A violation in an expanded object says so, as in Gatekeeper, and points at the template that it came from.
    fn marked(&self, violation: &Value) -> Value {
        let (Some(expansion), Some(message)) = (self.implied_by, violation.field("msg").text())
        else {
            return violation.clone();
        };
        let message = format!("[Implied by {expansion}] {message}");
        let path = self
            .path
            .join(&FieldPath::from_value(violation.field("path")).unwrap_or_default());
        let marked = with_field(
            &with_field(violation, &["msg"], message.into()),
            &["path"],
            path.to_value(),
        );
        with_field(&marked, &["fix"], Value::Undefined)
    }
}
