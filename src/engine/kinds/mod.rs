//! The kinds of rule. Each has a folder with its loading, its matching and its input, and does one
//! thing: it turns a subject into raw results.
//!
//! Only this file and `load` list them. A new kind adds a variant to [`Body`] and a field to
//! [`Evaluator`], and the compiler then points at each step that it must join.

pub mod admission_policy;
mod entrypoint;
pub mod gatekeeper;
pub mod load;
pub mod rego;
mod result;
pub mod schema;
pub mod selectors;
mod shared_ids;
mod validator;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::catalog::Catalog;
use super::prepare::Prepared;
use super::raw::{RawResults, Selection};
use super::subject::{Context, Subject};
use crate::model::{Problem, Value};
use crate::policy::Document;
use crate::rego::{Precompiled, Program};

/// What a rule's kind needs to evaluate it.
pub enum Body {
    Rego(rego::RegoRule),
    Gatekeeper(gatekeeper::ConstraintRule),
    AdmissionPolicy(Box<admission_policy::Binding>),
    Schema(schema::SchemaRule),
    Mutator(Arc<gatekeeper::mutators::Mutator>),
}

impl Body {
    /// Its Constraint or its binding.
    fn document(&self) -> Option<&Document> {
        match self {
            Self::Gatekeeper(body) => Some(&body.constraint.document),
            Self::AdmissionPolicy(binding) => Some(&binding.document),
            Self::Rego(_) | Self::Schema(_) | Self::Mutator(_) => None,
        }
    }
}

/// The bodies of the rules that run, and what the rules of one kind share.
#[derive(Clone)]
pub struct Kinds {
    /// In the order of the catalog.
    bodies: Vec<Arc<Body>>,
    /// Packages and templates are linked together, so that they share interpreters.
    pub program: Arc<Program>,
    /// The built-in rules, unless they are in that program.
    built_in: Option<&'static Precompiled>,
    gatekeeper: Arc<gatekeeper::Settings>,
}

impl Kinds {
    pub fn add(&mut self, body: Arc<Body>) {
        self.bodies.push(body);
    }

    /// Policies are left out: there may be hundreds, and each is small.
    pub fn warm(&self, threads: usize) {
        self.program.warm(threads);
        if let Some(built_in) = self.built_in {
            built_in.program.warm(threads);
        }
    }

    /// The shared one, and that of each rule that has another. One may come several times.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let own = self.bodies.iter().filter_map(|body| match &**body {
            Body::Rego(body) => body.program.as_deref(),
            _ => None,
        });
        [&*self.program].into_iter().chain(own)
    }

    /// It is cheap: each kind prepares its input only when one of its rules needs that.
    pub fn evaluator<'a>(
        &'a self,
        catalog: &'a Arc<Catalog>,
        subject: Subject<'a>,
        context: &'a Context<'a>,
    ) -> Evaluator<'a> {
        let program = &self.program;
        let prepared = Rc::new(Prepared::new(&catalog.config, subject, context));
        Evaluator {
            bodies: &self.bodies,
            schema: schema::Evaluator::new(&catalog.config, subject, context),
            admission_policy: admission_policy::Evaluator::new(catalog, prepared.clone()),
            rego: rego::Evaluator::new(program, catalog, prepared.clone()),
            gatekeeper: gatekeeper::Evaluator::new(&self.gatekeeper, program, catalog, prepared),
        }
    }

    /// Whether a rule for this object fails where the inventory lacks the object's Namespace.
    pub fn need_namespace(&self, catalog: &Catalog, object: &Value) -> bool {
        self.bodies.iter().zip(&catalog.rules).any(|(body, rule)| {
            let reads_namespace = match &**body {
                Body::Rego(_) | Body::Schema(_) => false,
                Body::Gatekeeper(body) => body.reads_namespace,
                Body::AdmissionPolicy(body) => body.reads_namespace(),
                Body::Mutator(body) => body.matcher.needs_namespaces(),
            };
            reads_namespace && rule.includes(object, &catalog.config.workloads, false)
        })
    }
}

/// Evaluates rules of any kind on one subject.
pub struct Evaluator<'a> {
    bodies: &'a [Arc<Body>],
    schema: schema::Evaluator<'a>,
    admission_policy: admission_policy::Evaluator<'a>,
    rego: rego::Evaluator<'a>,
    gatekeeper: gatekeeper::Evaluator<'a>,
}

impl Evaluator<'_> {
    pub fn select(&mut self, rule: usize) -> Selection {
        match &*self.bodies[rule] {
            Body::Rego(_) => self.rego.select(rule),
            Body::Schema(body) => self.schema.select(body),
            Body::Gatekeeper(body) => self.gatekeeper.select(rule, body),
            Body::AdmissionPolicy(body) => self.admission_policy.select(rule, body),
            Body::Mutator(body) => self.gatekeeper.select_mutator(body),
        }
    }

    /// For a rule that applies. It stops at `until`, and may be called again with more time.
    pub fn evaluate(&mut self, rule: usize, until: Instant) -> RawResults {
        match &*self.bodies[rule] {
            Body::Rego(body) => self.rego.evaluate(rule, body, until),
            Body::Schema(body) => self.schema.evaluate(body, until),
            Body::Gatekeeper(body) => self.gatekeeper.evaluate(rule, body, until),
            Body::AdmissionPolicy(body) => self.admission_policy.evaluate(rule, body, until),
            Body::Mutator(body) => self.gatekeeper.evaluate_mutator(body),
        }
    }

    /// What went wrong in preparing the subject, and is no one rule's fault.
    pub fn into_problems(self) -> Vec<Problem> {
        self.gatekeeper.into_problems()
    }
}
