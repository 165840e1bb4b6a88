//! Has each kind read its rules from the policies, and links those that run.

use std::sync::Arc;

use rayon::prelude::*;

use super::entrypoint::Entrypoints;
use super::rego::{self, Probe, Probes};
use super::{Body, Kinds, admission_policy, gatekeeper, schema, shared_ids};
use crate::config::Config;
use crate::engine::builtin::Chosen;
use crate::engine::candidate::Candidate;
use crate::engine::host;
use crate::engine::options::{Options, Policies};
use crate::engine::synced::SyncedInventory;
use crate::model::{Problem, Value};
use crate::policy::{Document, Role, Rule, distinct};
use crate::rego::{Link, Modules, Precompiled};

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
    policies
        .notices
        .extend(rego::packages_without_results(&modules));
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
