//! Runs a validator on one set of inputs. What the API server would deny is a result. What Moorline
//! cannot tell is a failure or a skip, and never a verdict.

use std::time::Instant;

use super::compile::{Expression, Validation, Validator};
use super::inputs::{Inputs, MISSING_NAMESPACE, OF_THE_REQUEST};
use crate::cel::{
    Activation, CONDITIONS_COST, Stop, VALIDATIONS_COST, Val, usable_message, within,
};
use crate::engine::raw::{Failure, RawResult, RawResults};
use crate::model::{Problem, Severity};
use crate::policy::EnforcementPoint;

#[derive(Default)]
pub struct Decisions {
    /// Its results are errors, until the caller applies its action.
    pub raw: RawResults,
    /// These deny whatever the action is.
    pub denials: Vec<RawResult>,
}

struct Run<'a> {
    validator: &'a Validator,
    point: EnforcementPoint,
    decisions: Decisions,
    /// An expression has read the request or the old object.
    has_read_request: bool,
}

impl Validator {
    pub fn validate(&self, inputs: Inputs, point: EnforcementPoint, until: Instant) -> Decisions {
        let mut run = Run {
            validator: self,
            point,
            decisions: Decisions::default(),
            has_read_request: false,
        };
        within(until, || run.all(inputs));
        for result in &mut run.decisions.raw.results {
            result.depends_on_request = run.has_read_request;
        }
        run.decisions
    }
}

impl<'a> Run<'a> {
    fn all(&mut self, inputs: Inputs) {
        // The API server does not give match conditions the Namespace.
        let for_conditions = Inputs {
            namespace_object: Val::Null,
            ..inputs.clone()
        };
        if self.matches(&for_conditions.into_values()) {
            let inputs = inputs.into_values();
            self.validations(&inputs);
            self.annotations(&inputs);
        }
    }

    fn activation<'i>(&self, inputs: &'i [Val], cost_limit: usize) -> Activation<'i>
    where
        'a: 'i,
    {
        Activation::new(&self.validator.environment, inputs, cost_limit)
    }

    fn note_reads(&mut self, activation: &Activation) {
        let mut inputs = OF_THE_REQUEST.into_iter();
        self.has_read_request |= inputs.any(|input| activation.has_read(input));
    }

    /// One false condition decides, whatever becomes of the others.
    fn matches(&mut self, inputs: &[Val]) -> bool {
        let mut activation = self.activation(inputs, CONDITIONS_COST);
        let mut stops = Vec::new();
        for condition in &self.validator.conditions {
            match activation.evaluate(&condition.program) {
                Ok(Val::Bool(false)) => return false,
                Ok(_) => {}
                Err(stop) => stops.push((condition, stop)),
            }
        }
        self.note_reads(&activation);
        // One that has no answer might have been false, and then no error would count.
        stops.sort_by_key(|(_, stop)| matches!(stop, Stop::Error(_)));
        let Some((condition, stop)) = stops.into_iter().next() else {
            return true;
        };
        let result = self.stopped(condition, stop);
        self.decisions.raw.results.extend(result);
        false
    }

    fn validations(&mut self, inputs: &[Val]) {
        let mut activation = self.activation(inputs, VALIDATIONS_COST);
        for validation in &self.validator.validations {
            let result = match activation.evaluate(&validation.expression.program) {
                Ok(Val::Bool(true)) => None,
                Ok(_) => Some(violation(message(validation, &mut activation))),
                Err(stop) => self.stopped(&validation.expression, stop),
            };
            self.decisions.raw.results.extend(result);
            if self.decisions.raw.timed_out {
                break;
            }
        }
        self.note_reads(&activation);
    }

    fn annotations(&mut self, inputs: &[Val]) {
        let mut activation = self.activation(inputs, VALIDATIONS_COST);
        for annotation in &self.validator.annotations {
            if let Err(stop) = activation.evaluate(&annotation.program) {
                let denial = self.stopped(annotation, stop);
                self.decisions.denials.extend(denial);
            }
        }
    }

    /// Returns the violation, if the API server makes one of this.
    fn stopped(&mut self, expression: &Expression, stop: Stop) -> Option<RawResult> {
        let Expression { source, line, .. } = expression;
        let cause = match &stop {
            Stop::Error(cause) => {
                let message = format!("expression '{source}' resulted in error: {cause}");
                return self.validator.fails_closed.then(|| violation(message));
            }
            Stop::Unknown(MISSING_NAMESPACE) => format!(
                "it reads {MISSING_NAMESPACE}, which is not in the inventory; \
                 add its manifest, or use --inventory or --live"
            ),
            // At admission a skip would let the request through.
            Stop::Unknown(_) if self.point != EnforcementPoint::Admission => {
                self.decisions.raw.skips.push(stop.to_string());
                return None;
            }
            _ => stop.to_string(),
        };
        self.decisions.raw.fail(Failure {
            timed_out: stop.is_timeout(),
            ..Failure::new(Problem::at(&self.validator.file, *line, cause))
        });
        None
    }
}

fn message(validation: &Validation, activation: &mut Activation) -> String {
    let expression = validation.message_expression.as_ref();
    let computed = expression.and_then(|it| usable_message(activation.evaluate(&it.program)));
    computed.unwrap_or_else(|| validation.message.clone())
}

fn violation(message: String) -> RawResult {
    RawResult::new(Severity::Error, message.clone(), message)
}
