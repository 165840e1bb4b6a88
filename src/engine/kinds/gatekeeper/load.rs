//! Makes each constraint a rule.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::constraint::Constraint;
use super::objects::Objects;
use super::template::Template;
use crate::config::Action;
use crate::engine::builtin::is_reserved_id;
use crate::engine::candidate::Candidate;
use crate::engine::kinds::entrypoint::{Entrypoint, Entrypoints, RequestAt};
use crate::engine::kinds::validator::Validator;
use crate::engine::synced;
use crate::model::Problem;
use crate::model::kinds::{EVERY_KIND, Kind};
use crate::policy::{EnforcementPoint, Rule};
use crate::rego::{Modules, Outline, Reach, Shape, Source};

const UNNAMED_KINDS: &str = "its Rego does not say which kinds it reads from data.inventory; list \
    them in its metadata.gatekeeper.sh/requires-sync-data annotation, or add your Config or \
    SyncSet to the policies";

pub struct ConstraintRule {
    pub constraint: Arc<Constraint>,
    pub code: Code,
    /// Its match or its template reads the object's Namespace.
    pub reads_namespace: bool,
}

/// What a template runs.
#[derive(Clone)]
pub enum Code {
    /// Its `violation`.
    Rego(Entrypoint),
    Cel(Arc<Validator>),
}

impl ConstraintRule {
    pub fn register(&mut self, entrypoints: &mut Entrypoints) {
        if let Code::Rego(entrypoint) = &mut self.code {
            entrypoints.register(entrypoint);
        }
    }
}

/// What the constraints of one template have in common.
struct Compiled<'a> {
    template: &'a Template,
    code: Code,
    /// The kinds that it reads from `data.inventory`.
    synced: Vec<Kind>,
}

/// Each template's modules, beside a `data.inventory` that no other policy sees.
pub fn sources(objects: &Objects) -> Vec<Source> {
    let mut sources = Vec::new();
    for template in objects.templates.values() {
        sources.extend_from_slice(&template.sources);
        if template.mentions("inventory") {
            let namespace = Some(template.namespace.as_str());
            sources.extend(synced::SCOPES.map(|scope| synced::module(scope, namespace)));
        }
    }
    sources
}

pub fn candidates(
    objects: &Objects,
    modules: &Modules,
    as_gator: bool,
    problems: &mut Vec<Problem>,
) -> Vec<Candidate<ConstraintRule>> {
    let mut name_counts = HashMap::<String, usize>::new();
    for constraint in &objects.constraints {
        *name_counts.entry(constraint.document.name()).or_default() += 1;
    }
    let mut candidates = Vec::new();
    for template in objects.templates.values() {
        let constraints = objects.constraints.iter();
        let mut constraints = constraints
            .filter(|own| own.document.kind() == template.kind)
            .peekable();
        if constraints.peek().is_none() {
            continue;
        }
        match Compiled::new(template, modules, objects, as_gator) {
            Ok(compiled) => candidates.extend(constraints.map(|constraint| {
                let name = constraint.document.name();
                let is_shared = name_counts[&name] > 1 || is_reserved_id(&name);
                let id = if is_shared {
                    format!("{}/{name}", template.kind)
                } else {
                    name
                };
                compiled.candidate(id, constraint, objects)
            })),
            Err(problem) => problems.push(problem),
        }
    }
    candidates
}

impl<'a> Compiled<'a> {
    fn new(
        template: &'a Template,
        modules: &Modules,
        objects: &Objects,
        as_gator: bool,
    ) -> Result<Self, Problem> {
        if let Some(validator) = &template.validator {
            return Ok(Self {
                template,
                code: Code::Cel(validator.clone()),
                synced: Vec::new(),
            });
        }
        let mut entrypoint = violation_entrypoint(template, modules)?;
        let reach = modules.reach(&entrypoint.path);
        entrypoint.find_request_use(modules, &reach, RequestAt::Review);
        let synced = if as_gator {
            vec![Kind::parse(EVERY_KIND)]
        } else {
            synced_kinds(template, &reach, objects)
                .map_err(|cause| template.document.refuse(&["spec", "targets"], cause))?
        };
        Ok(Self {
            template,
            code: Code::Rego(entrypoint),
            synced,
        })
    }

    fn candidate(
        &self,
        id: String,
        constraint: &Arc<Constraint>,
        objects: &Objects,
    ) -> Candidate<ConstraintRule> {
        let template = self.template;
        let namespaces = Kind::in_group("Namespace", "");
        let code_reads_namespace = template.mentions("namespaceObject");
        let reads_namespace = code_reads_namespace || constraint.matcher.needs_namespaces();

        let mut declared = self.synced.clone();
        declared.extend(code_reads_namespace.then(|| namespaces.clone()));
        let mut inventory: BTreeSet<Kind> = declared.iter().map(Kind::in_any_version).collect();
        inventory.extend(reads_namespace.then_some(namespaces));

        let title = self.annotation(constraint, "metadata.gatekeeper.sh/title");
        let rule = Rule {
            title: title.unwrap_or(&template.kind).to_owned(),
            description: self
                .annotation(constraint, "description")
                .unwrap_or_default()
                .to_owned(),
            severity: severities(constraint),
            kinds: judged_kinds(constraint, objects),
            owned: true,
            reads_data_inventory: !declared.is_empty(),
            declared_inventory: synced::to_declare(declared),
            inventory: each_once(&inventory),
            params: constraint.parameters.clone(),
            server_defaults: template.validator.is_some(),
            ..Rule::new(id)
        };
        let (file, line) = match &self.code {
            Code::Rego(entrypoint) => (entrypoint.file.as_str(), entrypoint.line),
            Code::Cel(_) => (template.document.file(), template.document.line()),
        };
        Candidate {
            rule,
            package: template.kind.clone(),
            file: file.to_owned(),
            line,
            defects: Vec::new(),
            body: ConstraintRule {
                constraint: constraint.clone(),
                code: self.code.clone(),
                reads_namespace,
            },
        }
    }

    /// The constraint's own, or else the template's.
    fn annotation<'c>(&'c self, constraint: &'c Constraint, key: &str) -> Option<&'c str> {
        let documents = [&constraint.document, &self.template.document].into_iter();
        documents
            .map(|document| document.annotation(key))
            .find(|text| !text.is_empty())
    }
}

fn violation_entrypoint(template: &Template, modules: &Modules) -> Result<Entrypoint, Problem> {
    let mut packages = modules.packages().iter();
    let package = packages.find(|package| package.path[0] == template.namespace);
    let info = package.and_then(|own| own.rules.iter().find(|info| info.name == "violation"));
    let Some((package, info)) = package.zip(info) else {
        let source = &template.sources[0];
        let cause = "it has no `violation` rule";
        return Err(refusal(
            template,
            &source.file,
            source.lines_before + 1,
            cause,
        ));
    };
    if let Some((file, line)) = &info.result_without_msg {
        let cause = "a result of `violation` must be an object with `msg`";
        return Err(refusal(template, file, *line, cause));
    }
    if info.is_scalar || info.shape == Shape::Function {
        let cause = "`violation` is not a set; write `violation[{\"msg\": msg}] { ... }`";
        return Err(refusal(template, &info.file, info.line, cause));
    }
    Ok(Entrypoint::new(package, info))
}

fn refusal(template: &Template, file: &str, line: usize, cause: &str) -> Problem {
    let name = template.document.name();
    Problem::at(file, line, format!("ConstraintTemplate {name}: {cause}"))
}

/// A kind that is not gathered would look absent. So what the Rego leaves open, be it the kind or
/// only the API version, is taken from the template's annotation and from the Config.
fn synced_kinds(
    template: &Template,
    reach: &Reach,
    objects: &Objects,
) -> Result<Vec<Kind>, String> {
    let asked_for: Vec<&Kind> = template
        .synced
        .iter()
        .chain(&objects.setup.synced)
        .collect();
    let mut kinds = Vec::new();
    for reference in &reach.data_refs {
        let [Some(namespace), Some(document), keys @ ..] = &reference[..] else {
            continue;
        };
        if *namespace != template.namespace || document != "inventory" {
            continue;
        }
        match synced::kind_at(keys)? {
            Some(kind) if kind.group.is_some() => kinds.push(kind),
            Some(kind) => {
                kinds.extend(versions_of(&kind, &asked_for));
                kinds.push(kind);
            }
            None if asked_for.is_empty() => return Err(UNNAMED_KINDS.to_owned()),
            None => kinds.extend(asked_for.iter().copied().cloned()),
        }
    }
    Ok(kinds)
}

fn versions_of(kind: &Kind, asked_for: &[&Kind]) -> Vec<Kind> {
    let usual = Kind::new(&kind.name, kind.usual_group().as_deref());
    let versioned = asked_for
        .iter()
        .copied()
        .filter(|asked| asked.version.is_some());
    versioned
        .filter(|asked| usual.is(&asked.name, asked.group.as_deref().unwrap_or_default()))
        .cloned()
        .collect()
}

/// A kind without a group stands for the one in its usual group, so that one is left out.
fn each_once(kinds: &BTreeSet<Kind>) -> Vec<Kind> {
    let distinct = kinds.iter().filter(|kind| {
        let bare = Kind::new(&kind.name, None);
        **kind == bare || !kinds.contains(&bare) || kind.group != bare.usual_group()
    });
    distinct.cloned().collect()
}

/// The kinds that it matches, and those that expand into them. Empty for every kind.
fn judged_kinds(constraint: &Constraint, objects: &Objects) -> Vec<Kind> {
    let matcher = &constraint.matcher;
    let mut kinds: BTreeSet<Kind> = matcher.kinds.iter().cloned().collect();
    if !kinds.is_empty() {
        kinds.extend(
            objects
                .expansions
                .ancestors(|name, group| matcher.includes_kind(name, group)),
        );
    }
    kinds.into_iter().collect()
}

/// What a violation is at the various points, the strongest first.
fn severities(constraint: &Constraint) -> String {
    let points = EnforcementPoint::ALL.into_iter();
    let actions: BTreeSet<Action> = points
        .filter_map(|point| constraint.action(point))
        .collect();
    let names = actions.into_iter().rev().map(Action::severity_name);
    names.collect::<Vec<_>>().join(" or ")
}
