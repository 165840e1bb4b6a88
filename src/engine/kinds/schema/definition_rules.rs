//! Holds a custom resource to the `x-kubernetes-validations` of its definition.

use std::collections::HashMap;
use std::time::Instant;

use super::fault::Cause;
use super::field::Field;
use crate::cel::{Validations, Verdict};
use crate::engine::raw::RawResults;
use crate::model::{Fields, Value};

const HELP: &str = "The rule is in the x-kubernetes-validations of its definition.";

pub struct DefinitionRules<'a> {
    until: Instant,
    /// For the rules that have no answer.
    raw: &'a mut RawResults,
    /// By their place in the schema, so that the items of a list share them.
    compiled: HashMap<*const Value, Option<Validations>>,
}

impl<'a> DefinitionRules<'a> {
    pub fn new(until: Instant, raw: &'a mut RawResults) -> Self {
        Self {
            until,
            raw,
            compiled: HashMap::new(),
        }
    }

    /// The resource must have its schema's defaults and types: the server runs no rule otherwise.
    pub fn check(&mut self, resource: Field, schema: &Value) {
        self.visit(resource, schema, true);
    }

    fn visit(&mut self, field: Field, schema: &Value, is_root: bool) {
        if !schema.is_object() {
            return;
        }
        let compiled = self.compiled.entry(schema);
        let validations = compiled.or_insert_with(|| Validations::compile(schema, is_root));
        if let Some(validations) = validations
            && !field.has_placeholder()
        {
            for verdict in validations.evaluate(field.value, self.until) {
                self.report(field, verdict);
            }
        }
        for item in field.items() {
            self.visit(item, schema.field("items"), false);
        }
        for (key, inner) in field.entries() {
            let own = Some(schema.at(&["properties", key])).filter(|own| own.is_object());
            self.visit(
                inner,
                own.unwrap_or(schema.field("additionalProperties")),
                false,
            );
        }
    }

    fn report(&mut self, field: Field, verdict: Verdict) {
        match verdict {
            Verdict::Invalid {
                message,
                field_path,
            } => {
                let text = format!("breaks a rule of its definition: {message}");
                named_by(field, &field_path).report(Cause::Rule, text, HELP);
            }
            Verdict::Unanswered {
                timed_out: true, ..
            } => self.raw.time_out(),
            Verdict::Unanswered { reason, .. } => {
                if !self.raw.skips.contains(&reason) {
                    self.raw.skips.push(reason);
                }
            }
        }
    }
}

/// Follows a `fieldPath` such as `.spec.size`, as far as the resource has its fields.
fn named_by<'a>(mut field: Field<'a>, path: &str) -> Field<'a> {
    for key in path.split('.').skip(1) {
        match field.entries().find(|(own, _)| *own == key) {
            Some((_, inner)) => field = inner,
            None => break,
        }
    }
    field
}
