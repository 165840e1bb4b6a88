//! What an object's status should say. No I/O.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::standing::{Fault, Standing};
use crate::engine::PolicyObject;
use crate::model::value::to_json;
use crate::model::{Fields, Value};
use crate::webhook::audited::RuleAudit;

const LONGEST_MESSAGE: usize = 2000;
const AUDITED: &str = "Audited";
const COMPLETE: &str = "Complete";
const INCOMPLETE: &str = "Incomplete";

/// What the leader knows about one object, beside its own standing.
pub struct Circumstances<'a> {
    /// What each serving replica has announced.
    pub replicas: &'a [HashSet<&'a str>],
    /// Why the API server does not send all of its kinds.
    pub unsent: Option<Fault>,
    /// Absent until the rules in force have been audited.
    pub audit: Option<&'a RuleAudit>,
}

/// `old` is the status that the object has, whose times are kept.
pub fn status(standing: &Standing, circumstances: Circumstances, old: &Value) -> Json {
    let mut conditions = vec![condition(
        "Ready",
        readiness(standing, &circumstances),
        standing,
        old,
    )];
    let mut status = json!({"observedGeneration": standing.generation});
    if let Some(form) = &standing.in_force {
        let spec = to_json(&form.spec).to_string();
        status["inForce"] = json!({"generation": form.generation, "spec": spec});
        if let PolicyObject::Policy(policy) = &form.object {
            status["action"] = policy.action().into();
            let earlier = earlier_audit(old, form.generation);
            if let Some((violations, outcome)) = audit_of(standing, circumstances.audit).or(earlier)
            {
                status["violations"] = violations.into();
                conditions.push(condition(AUDITED, outcome, standing, old));
            }
        }
    }
    status["conditions"] = conditions.into();
    if let Some(fields) = status.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    status
}

/// The reason of a condition that holds, or why it does not.
type Outcome = Result<&'static str, Fault>;

fn readiness(standing: &Standing, circumstances: &Circumstances) -> Outcome {
    if let Some(mut fault) = standing.fault.clone() {
        if let Some(form) = &standing.in_force {
            fault.message += &format!("; generation {} stays in force", form.generation);
        }
        return Err(fault);
    }
    let token = standing.token();
    let mut replicas = circumstances.replicas.iter();
    if !replicas.all(|tokens| tokens.contains(&*token)) {
        return Err(Fault {
            reason: "Loading",
            message: "a replica does not have it yet; if this lasts, read its log".to_owned(),
        });
    }
    circumstances.unsent.clone().map_or(Ok("Enforced"), Err)
}

/// The count, and whether it is whole. A zero that is not is left out: it would read as a clean
/// cluster.
type Count = (Option<u64>, Outcome);

fn audit_of(standing: &Standing, audit: Option<&RuleAudit>) -> Option<Count> {
    let violations = audit.map_or(0, |audit| audit.violations);
    let fault = match &standing.unlisted {
        Some(rights) => Fault::missing_right(rights),
        None => match audit?.unlisted.first().or(audit?.first_failure.as_ref()) {
            Some(problem) => incomplete(problem.cause()),
            None => return Some((Some(violations), Ok(COMPLETE))),
        },
    };
    Some(((violations > 0).then_some(violations), Err(fault)))
}

/// What the last audit said of this form holds until the next has ended.
fn earlier_audit(old: &Value, generation: i64) -> Option<Count> {
    let is_same = old.at(&["inForce", "generation"]).as_i64().ok() == Some(generation);
    let earlier = find_condition(old, AUDITED).filter(|_| is_same)?;
    let outcome = match earlier.field("reason").str() {
        COMPLETE => Ok(COMPLETE),
        INCOMPLETE => Err(incomplete(earlier.field("message").spelling())),
        _ => return None,
    };
    Some((old.field("violations").as_u64().ok(), outcome))
}

fn incomplete(message: String) -> Fault {
    Fault {
        reason: INCOMPLETE,
        message,
    }
}

fn find_condition<'a>(status: &'a Value, name: &str) -> Option<&'a Value> {
    let mut conditions = status.field("conditions").items().iter();
    conditions.find(|it| it.field("type").str() == name)
}

fn condition(name: &str, outcome: Outcome, standing: &Standing, old: &Value) -> Json {
    let (holds, reason, mut message) = match outcome {
        Ok(reason) => ("True", reason, String::new()),
        Err(Fault { reason, message }) => ("False", reason, message),
    };
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    let earlier = find_condition(old, name);
    let since = match earlier.filter(|it| it.field("status").str() == holds) {
        Some(earlier) => earlier.field("lastTransitionTime").spelling(),
        None => format!("{:.0}", Timestamp::now()),
    };
    json!({
        "type": name,
        "status": holds,
        "reason": reason,
        "message": message,
        "observedGeneration": standing.generation,
        "lastTransitionTime": since,
    })
}
