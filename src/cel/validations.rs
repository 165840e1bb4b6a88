//! The `x-kubernetes-validations` of one place in a definition's schema.
//!
//! They are judged as on a create: a rule that reads `oldSelf` is passed over, unless it has
//! `optionalOldSelf`.

use std::time::Instant;

use super::cost::VALIDATIONS_COST;
use super::environment::Environment;
use super::evaluate::{Activation, within};
use super::expr::Program;
use super::schema::{type_of, typed, with_object_meta};
use super::stop::{Answer, Stop};
use super::types::Type;
use super::value::Val;
use crate::model::{Fields, Value};

const MESSAGE_BYTES: usize = 5 * 1024;

#[derive(Debug)]
pub struct Validations {
    schema: Value,
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    declaration: Value,
    environment: Environment,
    /// Or why it does not compile.
    program: Result<Program, String>,
    message: Option<Program>,
}

/// Of a rule that did not pass.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The API server refuses the object.
    Invalid {
        message: String,
        /// The rule's `fieldPath` as it is written, such as `.spec.size`, or empty.
        field_path: String,
    },
    /// Moorline cannot tell what the API server would say.
    Unanswered { reason: String, timed_out: bool },
}

impl Validations {
    /// None if this place has no rules. `is_root` is for the schema of the whole resource.
    pub fn compile(schema: &Value, is_root: bool) -> Option<Self> {
        let declarations = schema.field("x-kubernetes-validations").items();
        if declarations.is_empty() {
            return None;
        }
        let schema = if is_root {
            with_object_meta(schema)
        } else {
            schema.clone()
        };
        let own_type = type_of(&schema).unwrap_or(Type::Dyn);
        let rules = declarations
            .iter()
            .map(|rule| Rule::compile(rule, &own_type));
        Some(Self {
            rules: rules.collect(),
            schema,
        })
    }

    /// The value must have the schema's defaults and types: the server runs no rule otherwise.
    pub fn evaluate(&self, value: &Value, until: Instant) -> Vec<Verdict> {
        if value.is_absent() {
            return Vec::new();
        }
        let inputs = [typed(value, &self.schema), Val::Optional(None)];
        let verdicts = self.rules.iter().filter_map(|rule| rule.judge(&inputs));
        within(until, || verdicts.collect())
    }
}

impl Rule {
    fn compile(declaration: &Value, own_type: &Type) -> Self {
        let mut old_type = own_type.clone();
        if declaration.field("optionalOldSelf").is_true() {
            old_type = Type::optional(old_type);
        }
        let environment = Environment::new(vec![("self", own_type.clone()), ("oldSelf", old_type)]);
        let message = declaration.field("messageExpression").text();
        let message = message.map(|source| environment.compile(source, &[], &[Type::STRING]));
        Self {
            program: environment.compile(declaration.field("rule").str(), &[], &[Type::BOOL]),
            message: message.and_then(Result::ok),
            declaration: declaration.clone(),
            environment,
        }
    }

    fn text(&self, key: &str) -> &str {
        self.declaration.field(key).str().trim()
    }

    fn judge(&self, inputs: &[Val]) -> Option<Verdict> {
        let source = self.text("rule");
        let mut activation = Activation::new(&self.environment, inputs, VALIDATIONS_COST);
        let message = match self.holds(&mut activation) {
            Ok(true) => return None,
            Ok(false) => self.message(&mut activation),
            Err(Stop::Error(cause)) => format!("{cause} evaluating rule: {source}"),
            Err(stop) => {
                return Some(Verdict::Unanswered {
                    reason: format!("the rule `{source}` has no answer: {stop}"),
                    timed_out: stop.is_timeout(),
                });
            }
        };
        Some(Verdict::Invalid {
            message,
            field_path: self.text("fieldPath").to_owned(),
        })
    }

    fn holds(&self, activation: &mut Activation) -> Answer<bool> {
        let program = self.program.clone().map_err(Stop::Refused)?;
        if program.reads("oldSelf") && !self.declaration.field("optionalOldSelf").is_true() {
            return Ok(true);
        }
        activation.evaluate(&program)?.bool()
    }

    fn message(&self, activation: &mut Activation) -> String {
        let computed = self.message.as_ref().map(|it| activation.evaluate(it));
        match (computed.and_then(usable_message), self.text("message")) {
            (Some(computed), _) => computed,
            (None, "") => format!("failed rule: {}", self.text("rule")),
            (None, message) => message.to_owned(),
        }
    }
}

/// The value of a `messageExpression`, unless the server would pass it over.
pub fn usable_message(value: Answer<Val>) -> Option<String> {
    let value = value.ok()?;
    let message = value.str().ok()?.trim();
    let is_usable = (1..=MESSAGE_BYTES).contains(&message.len()) && !message.contains('\n');
    is_usable.then(|| message.to_owned())
}
