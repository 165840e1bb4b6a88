//! The work of an evaluating thread: from a request's bytes to its answer, counted and logged.
//!
//! These threads have stacks that are deep enough for any object, and they never wait.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::body::Body;
use super::cache::Cache;
use super::deadline::Deadline;
use super::decision::{Action, Decision, Mode};
use super::finding_log::Line;
use super::metrics::{Metrics, labels};
use super::objects;
use super::refusal::Refusal;
use super::review::Request;
use super::state::{InForce, State};
use super::{audit_annotations, wording};
use crate::engine::{Context, EnforcementPoint};

pub struct Job {
    pub body: Body,
    pub deadline: Deadline,
    /// It has waited for its Namespace once, and is now judged whatever the cache lacks.
    pub has_waited: bool,
}

pub enum Judged {
    /// An AdmissionReview.
    Answer(Vec<u8>),
    /// `kubectl apply` creates a Namespace and fills it at once, faster than a watch reports it.
    AwaitsNamespace {
        job: Job,
        name: String,
        cache: Arc<Cache>,
    },
}

impl Job {
    /// Has `answer` evaluate the request, unless it must first wait for its Namespace.
    pub fn run(
        self,
        request: &Request,
        in_force: &InForce,
        answer: impl FnOnce(&Context) -> Vec<u8>,
    ) -> Result<Judged, Refusal> {
        if !self.has_waited
            && let Some(name) = in_force.engine.needed_namespace(request.object())
            && in_force.cache.awaits_namespace(name)
        {
            return Ok(Judged::AwaitsNamespace {
                job: self,
                name: name.to_owned(),
                cache: in_force.cache.clone(),
            });
        }
        let inventory = in_force.cache.snapshot().ok_or(Refusal::NotReady)?;
        let context = Context {
            deadline: Some(self.deadline.end()),
            ..Context::new(&inventory, EnforcementPoint::Admission)
        };
        Ok(Judged::Answer(answer(&context)))
    }
}

pub fn judge(state: &State, job: Job) -> Result<Judged, Refusal> {
    let request = Request::read(&job.body.bytes).map_err(Refusal::Malformed)?;
    let in_force = state.in_force.load_full().ok_or(Refusal::NotReady)?;
    if let Some(verdict) = objects::review(&request, &in_force.engine) {
        return Ok(Judged::Answer(answer_for_policy(state, &request, verdict)));
    }
    job.run(&request, &in_force, |context| {
        answer(state, &request, &in_force, context)
    })
}

fn answer(state: &State, request: &Request, in_force: &InForce, context: &Context) -> Vec<u8> {
    let decision = state.admission.decide(request, &in_force.engine, context);
    let warnings = wording::warnings(&decision);
    count_verdict(&state.metrics, &decision, &warnings);
    count_by_rule(&state.metrics, &decision);
    if decision.denies() {
        log_denial(request, &decision);
    }
    state.finding_log.record(request, &decision, &state.metrics);
    for notice in &decision.notices {
        in_force.log_notice(notice);
    }
    let denial = wording::denial(request.object(), &decision);
    let annotations = audit_annotations::of(&decision);
    request.answer(denial.as_deref(), &warnings, annotations)
}

/// `verdict` has the warnings, or why the Policy or PolicyException does not load.
fn answer_for_policy(
    state: &State,
    request: &Request,
    verdict: Result<Vec<String>, String>,
) -> Vec<u8> {
    let (label, denial, warnings) = match verdict {
        Ok(warnings) => ("allowed", None, warnings),
        Err(cause) if state.admission.mode == Mode::Warn => ("would_deny", None, vec![cause]),
        Err(cause) => ("denied", Some(cause), Vec::new()),
    };
    state.metrics.count_request(label);
    request.answer(denial.as_deref(), &warnings, BTreeMap::new())
}

fn count_verdict(metrics: &Metrics, decision: &Decision, warnings: &[String]) {
    metrics.count_request(match decision {
        _ if decision.denies() => "denied",
        _ if decision.has(Action::WouldDeny) => "would_deny",
        _ if warnings.is_empty() => "allowed",
        _ => "warned",
    });
}

fn count_by_rule(metrics: &Metrics, decision: &Decision) {
    let mut actions = BTreeSet::new();
    for (action, finding) in &decision.findings {
        actions.insert((&finding.rule, *action));
        if *action != Action::DryRun {
            let severity = finding.severity.name();
            let labels = labels([("rule", &finding.rule), ("severity", severity)]);
            metrics.findings.get_or_create(&labels).inc();
        }
    }
    for (rule, action) in actions {
        let labels = labels([("rule", rule), ("action", action.label())]);
        metrics.actions.get_or_create(&labels).inc();
    }
    let lenient = decision.lenient_failures.iter().map(|it| &it.problem);
    for error in decision.errors.iter().chain(lenient) {
        let labels = labels([("rule", error.rule.as_deref().unwrap_or_default())]);
        metrics.evaluation_errors.get_or_create(&labels).inc();
    }
    for skipped in &decision.skipped {
        metrics
            .skipped_rules
            .get_or_create(&labels([("rule", &skipped.rule)]))
            .inc();
    }
}

/// One line for the request, which no limit drops.
fn log_denial(request: &Request, decision: &Decision) {
    let findings = decision.findings.iter();
    let denying = findings.filter(|(action, _)| *action == Action::Deny);
    let mut rules: Vec<&str> = denying.map(|(_, finding)| finding.rule.as_str()).collect();
    rules.dedup();
    let error = decision.errors.first().map(ToString::to_string);
    let line = Line {
        event: "denied",
        rules: &rules.join(","),
        finding: None,
        error: error.as_deref(),
    };
    line.write(request);
}
