//! The kinds of rule. Each has a folder with its loading, its matching and its input, and does one
//! thing: it turns a subject into raw results.
//!
//! This file is the only one that lists them. A new kind adds a variant to [`Body`] and a field to
//! [`Evaluator`], and the compiler then points at each step that it must join.

pub mod admission_policy;
mod entrypoint;
pub mod gatekeeper;
pub mod rego;
mod result;
pub mod schema;
pub mod selectors;
mod shared_ids;
mod validator;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::builtin::Chosen;
use super::candidate::Candidate;
use super::catalog::Catalog;
use super::host;
use super::options::{Options, Policies};
use super::prepare::Prepared;
use super::raw::{RawResults, Selection};
use super::subject::{Context, Subject};
use super::synced::SyncedInventory;
use crate::config::Config;
use crate::model::{Problem, Value};
use crate::policy::{Document, Role, Rule, distinct};
use crate::rego::{Link, Modules, Precompiled, Program};
use entrypoint::Entrypoints;
use rego::{Probe, Probes};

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

/// Policies that have been read, and wait to be told which of their rules run.
pub struct Parsed {
    modules: Modules,
    built_in: Option<&'static Precompiled>,
    data: Value,
    gatekeeper: gatekeeper::Settings,
    probes: Probes,
}

pub struct Linked {
    pub kinds: Kinds,
    pub rules: Vec<Rule>,
    pub synced: SyncedInventory,
    pub probes: Vec<Probe>,
    pub criticality: Option<Probe>,
    pub notices: Vec<String>,
}

/// Takes the rules of every kind out of the policies.
pub fn read(
    policies: &mut Policies,
    config: &Config,
    options: &Options,
    probes: Probes,
) -> Result<(Parsed, Vec<Candidate<Body>>), Vec<Problem>> {
    let objects = gatekeeper::Objects::read(&policies.gatekeeper, options.as_gator)?;
    let data = policies.data.take().unwrap_or_else(Value::new_object);
    let mut sources = std::mem::take(&mut policies.modules);
    sources.extend(gatekeeper::sources(&objects));
    let chosen = Chosen::new(options, config);
    let (modules, built_in) = rego::parse_with_built_in(sources, &data, &chosen, options, probes)?;

    let mut problems = Vec::new();
    let mut packages = rego::candidates(&modules, config, options, probes, &mut problems);
    if let Some(built_in) = built_in {
        let rules = rego::precompiled_candidates(built_in, &chosen, config, options, &mut problems);
        packages.extend(rules);
    }
    for policy in load_policies(policies, config, options, &mut problems) {
        // Its package is among the others only for its unit tests.
        packages.retain(|it| {
            probes != Probes::Tests || it.file != policy.file || it.rule.is_policy_object
        });
        packages.push(policy);
    }
    let constraints = gatekeeper::candidates(&objects, &modules, options.as_gator, &mut problems);
    let bindings = admission_policy::candidates(policies, &mut problems);
    if !problems.is_empty() {
        return Err(problems);
    }
    let mut candidates = Vec::new();
    candidates.extend(packages.into_iter().map(|rule| rule.map(Body::Rego)));
    candidates.extend(
        constraints
            .into_iter()
            .map(|rule| rule.map(Body::Gatekeeper)),
    );
    for binding in bindings {
        candidates.push(binding.map(|body| Body::AdmissionPolicy(Box::new(body))));
    }
    let schema_rules = schema::candidates(config, options).into_iter();
    candidates.extend(schema_rules.map(|rule| rule.map(Body::Schema)));
    let mutators = gatekeeper::mutators::candidates(&objects.mutators).into_iter();
    candidates.extend(mutators.map(|rule| rule.map(Body::Mutator)));
    policies.notices.extend_from_slice(&objects.notices);
    let rules = candidates.iter_mut();
    shared_ids::qualify(rules.map(|it| (&mut it.rule, it.body.document())));

    let gatekeeper = gatekeeper::Settings::new(objects, options.as_gator);
    Ok((
        Parsed {
            modules,
            built_in,
            data,
            gatekeeper,
            probes,
        },
        candidates,
    ))
}

fn load_policies(
    policies: &Policies,
    config: &Config,
    options: &Options,
    problems: &mut Vec<Problem>,
) -> Vec<Candidate<rego::RegoRule>> {
    let mut documents = distinct(&policies.objects, Document::name, problems);
    documents.retain(|document| document.role() == Some(Role::Policy));
    let documents = documents.into_par_iter();
    let loaded = documents.map(|document| rego::policy::candidate(document, config, options));
    let mut candidates = Vec::new();
    for outcome in loaded.collect::<Vec<_>>() {
        match outcome {
            Ok(candidate) => candidates.push(candidate),
            Err(own) => problems.extend(own),
        }
    }
    candidates
}

impl Parsed {
    pub fn link(
        self,
        mut running: Vec<Candidate<Body>>,
        options: &Options,
    ) -> Result<Linked, Vec<Problem>> {
        let notices = set_template_sources_aside(&mut running)?;
        let mut entrypoints = Entrypoints::default();
        for candidate in &mut running {
            match &mut candidate.body {
                Body::Rego(body) if body.program.is_some() => {}
                Body::Rego(body) => body.register(&mut entrypoints),
                Body::Gatekeeper(body) => body.register(&mut entrypoints),
                Body::AdmissionPolicy(_) | Body::Schema(_) | Body::Mutator(_) => {}
            }
        }
        let packages: Vec<&str> = running.iter().map(|rule| rule.package.as_str()).collect();
        let probes = self.probes.find(&self.modules, &packages, &mut entrypoints);
        let criticality =
            Probe::criticality(&self.modules, &mut entrypoints).filter(|_| options.picture);
        let program = self.modules.link(Link {
            data: self.data,
            host_functions: host::signatures(),
            entries: entrypoints.into_paths(),
            coverage: options.coverage,
            tests: self.probes != Probes::None,
        })?;

        let (rules, bodies) = running
            .into_iter()
            .map(|rule| (rule.rule, Arc::new(rule.body)))
            .unzip();
        Ok(Linked {
            synced: self.gatekeeper.synced_inventory(),
            kinds: Kinds {
                bodies,
                program: Arc::new(program),
                built_in: self.built_in,
                gatekeeper: Arc::new(self.gatekeeper),
            },
            rules,
            probes,
            criticality,
            notices,
        })
    }
}

/// A package that reads nothing but a review would pass or fail an object blindly. Beside
/// constraints it is the source of a template, and gets a notice. Alone it is a mistake.
fn set_template_sources_aside(
    running: &mut Vec<Candidate<Body>>,
) -> Result<Vec<String>, Vec<Problem>> {
    const CAUSE: &str =
        "reads only input.review, which is given to a ConstraintTemplate's Rego alone";
    let has_constraints = running
        .iter()
        .any(|rule| matches!(rule.body, Body::Gatekeeper(_)));
    let sources = running.extract_if(
        ..,
        |rule| matches!(&rule.body, Body::Rego(body) if body.is_template_source),
    );
    let mut notices = Vec::new();
    let mut problems = Vec::new();
    for source in sources {
        let id = &source.rule.id;
        if has_constraints {
            notices.push(format!("{id} is not run: it {CAUSE}"));
        } else {
            let message = format!("{id} {CAUSE}; load its template and a Constraint instead");
            problems.push(source.problem(message));
        }
    }
    if problems.is_empty() {
        Ok(notices)
    } else {
        Err(problems)
    }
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
