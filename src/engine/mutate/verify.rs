//! Checks that the API server will take a mutated object. It fails a request for a bad patch even
//! under `failurePolicy: Ignore`.
//!
//! Only the end result is checked, since it may take several rules to make a whole container.

use super::guard::{differ, type_of};
use super::immutable::immutable_fields;
use super::mutation::LeftOut;
use super::passes::Made;
use super::pod::missing_class;
use super::view::View;
use crate::engine::kinds::schema::{InvalidObject, Refusal};
use crate::engine::raw::Selection;
use crate::engine::subject::Subject;
use crate::model::{FieldPath, Fields, Severity, Value};

/// It knows what the server refuses in tolerations, selectors, affinity and resources.
const PLACEMENT_RULE: &str = "invalid-placement";

/// An error names the rule that is most to blame. `made` led from `before` to `after`.
pub fn verify(view: &View, before: &Value, after: &Value, made: &[Made]) -> Result<(), LeftOut> {
    let blame = |path: &FieldPath, reason| view.leave_out(culprit(made, path), reason, after);
    if let Some(Refusal { path, text, .. }) = new_refusal(view, before, after) {
        let reason = format!("the API server would not take its change: {text}");
        return Err(blame(&path, reason));
    }
    if let Some(path) = changed_immutable_field(view, before, after) {
        return Err(LeftOut {
            is_failure: false,
            ..blame(&path, format!("an update cannot change {path}"))
        });
    }
    Ok(())
}

/// Whether the API server refuses the object before any webhook is called.
pub fn is_unreadable(view: &View, object: &Value) -> bool {
    let refusals = schema_refusals(view, object);
    refusals.iter().any(|refusal| refusal.is_unreadable)
}

fn new_refusal(view: &View, before: &Value, after: &Value) -> Option<Refusal> {
    for refusals in [schema_refusals, placement_refusals] {
        let mut found = refusals(view, after);
        if !found.is_empty() {
            let known = refusals(view, before);
            found.retain(|refusal| !known.contains(refusal));
        }
        if let Some(first) = found.into_iter().next() {
            return Some(first);
        }
    }
    new_missing_class(view, before, after)
}

fn schema_refusals(view: &View, object: &Value) -> Vec<Refusal> {
    let config = &view.pipeline.catalog.config;
    let inventory = view.context.inventory;
    let rule = InvalidObject {
        subject: Subject {
            object,
            ..view.subject
        },
        inventory,
        workloads: &config.workloads,
        version: config.cluster.version.or(inventory.version()),
        until: view.end_of_turn(),
    };
    rule.refusals()
}

fn placement_refusals(view: &View, object: &Value) -> Vec<Refusal> {
    let catalog = &view.pipeline.catalog;
    let mut rules = catalog.rules.iter();
    let Some(rule) = rules.position(|rule| rule.builtin && rule.id == PLACEMENT_RULE) else {
        return Vec::new();
    };
    let subject = Subject {
        object,
        has_judged_owner: false,
        ..view.subject
    };
    let mut evaluator = view
        .pipeline
        .kinds
        .evaluator(catalog, subject, view.context);
    if !matches!(evaluator.select(rule), Selection::Applies) {
        return Vec::new();
    }
    let raw = evaluator.evaluate(rule, view.end_of_turn());
    let errors = raw.results.into_iter();
    let errors = errors.filter(|result| result.severity == Severity::Error);
    errors
        .map(|result| Refusal {
            text: match result.message.split_once("API server: ") {
                Some((_, fault)) => fault.to_owned(),
                None => result.message,
            },
            path: result.path,
            is_unreadable: false,
        })
        .collect()
}

fn new_missing_class(view: &View, before: &Value, after: &Value) -> Option<Refusal> {
    let classes = [
        ("priorityClassName", "PriorityClass"),
        ("runtimeClassName", "RuntimeClass"),
    ];
    let (field, kind) = classes.into_iter().find(|(field, kind)| {
        let name = after.at(&["spec", field]).str();
        type_of(after) == ("Pod", "")
            && differ(before, after, &["spec", field])
            && missing_class(view.context.inventory, kind, name)
    })?;
    let name = after.at(&["spec", field]).str();
    Some(Refusal {
        path: FieldPath::of(&["spec", field]),
        text: format!("the cluster has no {kind} named {name}"),
        is_unreadable: false,
    })
}

/// A change that only puts back what the stored object has is needed: without it, the manifest that
/// was mutated when it was created could not be applied again.
fn changed_immutable_field(view: &View, before: &Value, after: &Value) -> Option<FieldPath> {
    let old = view.defaulted(view.subject.old_object()?);
    let before = view.defaulted(before);
    let after = view.defaulted(after);
    let mut fields = immutable_fields(&old, &after).into_iter();
    fields.find(|path| {
        after.follow(path) != before.follow(path) && after.follow(path) != old.follow(path)
    })
}

/// The last of the rules that wrote nearest to the path.
fn culprit(made: &[Made], path: &FieldPath) -> usize {
    let nearest = made.iter().max_by_key(|made| {
        let written = made.written.iter();
        written.map(|own| shared_steps(own, path)).max()
    });
    nearest.expect("an object changes only by a fix").fix.rule
}

fn shared_steps(one: &FieldPath, other: &FieldPath) -> usize {
    let pairs = one.0.iter().zip(&other.0);
    pairs.take_while(|(own, its)| own == its).count()
}
