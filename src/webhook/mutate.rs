//! `POST /mutate` on an evaluating thread: from a request's bytes to a patch, counted and logged.
//!
//! It admits every request. What was not mended is for the validating webhook to deny.

use json_patch::Patch;

use super::decision::Mode;
use super::judge::{Job, Judged};
use super::metrics::{Metrics, labels};
use super::refusal::Refusal;
use super::review::{Operation, Request};
use super::state::State;
use super::users::{self, Writer};
use super::wording::line_within;
use crate::engine::{Context, Engine, LeftOut, Mutation, Subject};
use crate::model::text::{count, shorten};
use crate::model::value::to_json;
use crate::model::{Fields, Finding, Identity};
use crate::report::mutations::edits_in_words;

/// The API server passes on 4096 bytes of warnings whole, and the validating webhook needs its part.
const WARNINGS_BYTES: usize = 2048;
const LINE_BYTES: usize = 512;

pub fn mutate(state: &State, job: Job) -> Result<Judged, Refusal> {
    let request = Request::read(&job.body.bytes).map_err(Refusal::Malformed)?;
    let in_force = state.in_force.load_full().ok_or(Refusal::NotReady)?;
    job.run(&request, &in_force, |context| {
        answer(state, &request, &in_force.engine, context)
    })
}

fn answer(state: &State, request: &Request, engine: &Engine, context: &Context) -> Vec<u8> {
    let mutation = mutation_of(state, request, engine, context);
    let mode = state.admission.mode;
    record(&state.metrics, request, &mutation, mode);
    let patch = patch(request, &mutation).filter(|_| mode == Mode::Enforce);
    request.answer_with_patch(patch.as_ref(), &warnings(&mutation, mode))
}

fn mutation_of(state: &State, request: &Request, engine: &Engine, context: &Context) -> Mutation {
    let controllers = &state.admission.controllers;
    let writer = Writer::of(request, controllers);
    let writes = matches!(request.operation, Operation::Create | Operation::Update);
    if !writes || writer == Writer::ControlPlane || !request.subresource().is_empty() {
        return Mutation::unchanged(request.object());
    }
    let workloads = &engine.config().workloads;
    let subject = Subject {
        request: &request.value,
        has_judged_owner: users::is_generated(request, workloads, controllers),
        only_named_kinds: writer == Writer::Delegate,
        ..Subject::new(request.object())
    };
    let mut mutation = engine.mutate(&subject, context);
    // A controller writes a ReplicaSet often, and can do nothing about what must stay as it is.
    if writer == Writer::Delegate {
        mutation.left_out.retain(|left_out| left_out.is_failure);
    }
    mutation
}

/// A difference has no `add` below a parent that is missing, which an edit may have.
fn patch(request: &Request, mutation: &Mutation) -> Option<Patch> {
    let is_changed = mutation.object != *request.object();
    is_changed.then(|| json_patch::diff(&to_json(request.object()), &to_json(&mutation.object)))
}

/// Failures come first, since the object shows its changes and not those.
fn warnings(mutation: &Mutation, mode: Mode) -> Vec<String> {
    let left_out = mutation.left_out.iter().map(left_out_line);
    let changes = mutation.changes.iter();
    let mut lines: Vec<String> = left_out
        .chain(changes.map(|change| change_line(change, mode)))
        .collect();
    let mut used = 0;
    let fitting = lines.iter().take_while(|line| {
        used += line.len();
        used <= WARNINGS_BYTES
    });
    let rest = lines.split_off(fitting.count());
    if !rest.is_empty() {
        let more = count(rest.len(), "more change");
        lines.push(format!("and {more}, which `moorline mutate` lists"));
    }
    lines
}

fn left_out_line(left_out: &LeftOut) -> String {
    line(
        &left_out.rule,
        &format!("did not mutate: {}", left_out.reason),
    )
}

fn change_line(change: &Finding, mode: Mode) -> String {
    let verb = match mode {
        Mode::Enforce => "mutated",
        Mode::Warn => "would mutate",
    };
    line(&change.rule, &format!("{verb}: {}", edits_in_words(change)))
}

fn line(rule: &str, text: &str) -> String {
    line_within(LINE_BYTES, rule, text)
}

/// One line for the changes, and one for each failure. Neither holds a value of the object.
fn record(metrics: &Metrics, request: &Request, mutation: &Mutation, mode: Mode) {
    let changes = mutation.changes.iter();
    let mut rules: Vec<&str> = changes.map(|change| change.rule.as_str()).collect();
    rules.sort_unstable();
    rules.dedup();
    let (result, event) = match mode {
        Mode::Enforce => ("mutated", "mutated"),
        Mode::Warn => ("would_mutate", "would mutate"),
    };
    for rule in &rules {
        count_result(metrics, rule, result);
    }
    if !rules.is_empty() {
        log(request, event, &rules.join(","), None);
    }
    for suppressed in &mutation.suppressed {
        count_result(metrics, &suppressed.finding.rule, "suppressed");
    }
    for LeftOut {
        rule,
        reason,
        is_failure,
    } in &mutation.left_out
    {
        count_result(
            metrics,
            rule,
            if *is_failure { "failed" } else { "withheld" },
        );
        log(request, "did not mutate", rule, Some(reason));
    }
}

fn count_result(metrics: &Metrics, rule: &str, result: &str) {
    let labels = labels([("rule", rule), ("result", result)]);
    metrics.mutations.get_or_create(&labels).inc();
}

fn log(request: &Request, event: &str, rules: &str, reason: Option<&str>) {
    let object = Identity::of(request.object());
    tracing::info!(
        uid = for_log(request.uid()),
        user = for_log(request.user()),
        operation = request.value.field("operation").str(),
        dry_run = request.value.field("dryRun").is_true(),
        kind = for_log(&object.kind),
        namespace = object.namespace.as_deref().map(for_log),
        name = object.name.as_deref().map(for_log),
        rules = for_log(rules),
        reason = reason.map(for_log),
        "{event}"
    );
}

fn for_log(text: &str) -> String {
    shorten(text, LINE_BYTES).into_owned()
}
