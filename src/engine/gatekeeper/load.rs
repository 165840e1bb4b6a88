//! Makes each constraint a rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::synced;
use crate::engine::builtin::is_builtin_id;
use crate::engine::catalog::{Candidate, Entry, Role};
use crate::model::kinds::Kind;
use crate::model::{Problem, Severity};
use crate::policy::Rule;
use crate::policy::gatekeeper::{Action, Constraint, NAMESPACE_PREFIX, Objects, Point, Template};
use crate::rego::{Modules, Package, Shape, Source};

/// Each template's modules, beside a `data.inventory` that no other policy sees.
pub fn sources(objects: &Objects) -> Vec<Source> {
    let with_inventory = |template: &Template| {
        let scopes = synced::SCOPES
            .into_iter()
            .filter(|_| template.mentions("inventory"));
        let inventory = scopes.map(|scope| synced::module(scope, Some(&template.namespace)));
        template
            .sources
            .iter()
            .cloned()
            .chain(inventory)
            .collect::<Vec<_>>()
    };
    objects
        .templates
        .values()
        .flat_map(with_inventory)
        .collect()
}

/// Whether the package belongs to a template, and so runs only for that template's constraints.
pub fn is_embedded(package: &Package) -> bool {
    package.path[0].starts_with(NAMESPACE_PREFIX)
}

pub fn candidates(
    objects: &Objects,
    modules: &Modules,
    as_gator: bool,
) -> Result<Vec<Candidate>, Vec<Problem>> {
    let mut bearers = BTreeMap::<String, usize>::new();
    objects
        .constraints
        .iter()
        .for_each(|constraint| *bearers.entry(constraint.document.name()).or_default() += 1);
    let (mut candidates, mut problems) = (Vec::new(), Vec::new());
    for template in objects.templates.values() {
        let mut constraints = objects
            .constraints
            .iter()
            .filter(|own| own.document.kind() == template.kind)
            .peekable();
        if constraints.peek().is_none() {
            continue;
        }
        let prepared = entry(template, modules).and_then(|entry| {
            let synced = if as_gator {
                vec![Kind::parse("*")]
            } else {
                looked_up(template, &entry, modules, objects)?
            };
            Ok((entry, synced))
        });
        match prepared {
            Err(problem) => problems.push(problem),
            Ok((entry, synced)) => candidates.extend(constraints.map(|constraint| {
                let name = constraint.document.name();
                let is_shared = bearers[&name] > 1 || is_builtin_id(&name);
                let id = if is_shared {
                    format!("{}/{name}", template.kind)
                } else {
                    name
                };
                let rule = rule(id, constraint, template, synced.clone(), objects);
                Candidate {
                    rule,
                    package: template.kind.clone(),
                    entries: vec![entry.clone()],
                }
            })),
        }
    }
    if problems.is_empty() {
        Ok(candidates)
    } else {
        Err(problems)
    }
}

fn entry(template: &Template, modules: &Modules) -> Result<Entry, Problem> {
    let main = modules
        .packages()
        .iter()
        .find(|package| package.path[0] == template.namespace);
    let violation = main.and_then(|main| {
        Some((
            main,
            main.rules.iter().find(|info| info.name == "violation")?,
        ))
    });
    let refuse = |file: &str, line, cause| {
        Problem::at(
            file,
            line,
            format!("ConstraintTemplate {}: {cause}", template.document.name()),
        )
    };
    let Some((package, info)) = violation else {
        let source = &template.sources[0];
        return Err(refuse(
            &source.file,
            source.lines_before + 1,
            "it has no `violation` rule",
        ));
    };
    if let Some((file, line)) = &info.result_without_msg {
        return Err(refuse(
            file,
            *line,
            "a result of `violation` must be an object with `msg`",
        ));
    }
    if info.is_scalar || info.shape == Shape::Function {
        return Err(refuse(
            &info.file,
            info.line,
            "`violation` is not a set; write `violation[{\"msg\": msg}] { ... }`",
        ));
    }
    Ok(Entry::new(
        package,
        info,
        Role::Results {
            severity: Severity::Error,
            suffix: String::new(),
        },
    ))
}

/// The kinds that the template reads from `data.inventory`. One that is not gathered would look absent, and pass.
fn looked_up(
    template: &Template,
    entry: &Entry,
    modules: &Modules,
    objects: &Objects,
) -> Result<Vec<Kind>, Problem> {
    let (mut kinds, mut is_open) = (BTreeSet::new(), false);
    let refuse = |cause: String| template.document.refuse(&["spec", "targets"], cause);
    for reference in modules.reach(&entry.path).data_refs {
        let [Some(own), Some(document), keys @ ..] = &reference[..] else {
            continue;
        };
        if *own == template.namespace && document == "inventory" {
            let kind = synced::kind_at(keys).map_err(refuse)?;
            is_open |= kind.is_none();
            kinds.extend(kind);
        }
    }
    if is_open {
        if template.synced.is_empty() && objects.setup.synced.is_empty() {
            return Err(refuse(
                "its Rego does not say which kinds it reads from data.inventory; list them in its \
                 metadata.gatekeeper.sh/requires-sync-data annotation, or add your Config or SyncSet to the policies"
                    .to_owned(),
            ));
        }
        kinds.extend(template.synced.iter().chain(&objects.setup.synced).cloned());
    }
    Ok(kinds.into_iter().collect())
}

fn rule(
    id: String,
    constraint: &Arc<Constraint>,
    template: &Template,
    mut synced: Vec<Kind>,
    objects: &Objects,
) -> Rule {
    let (matcher, namespaces) = (&constraint.matcher, Kind::in_group("Namespace", ""));
    synced.extend(
        template
            .mentions("namespaceObject")
            .then(|| namespaces.clone()),
    );
    let inventory: BTreeSet<_> = synced
        .iter()
        .cloned()
        .chain(matcher.needs_namespaces().then_some(namespaces))
        .collect();
    let mut kinds: BTreeSet<_> = matcher.kinds.iter().cloned().collect();
    if !kinds.is_empty() {
        kinds.extend(
            objects
                .expansions
                .ancestors(|name, group| matcher.includes_kind(name, group)),
        );
    }
    let actions: BTreeSet<_> = [Point::Files, Point::Audit, Point::Admission]
        .map(|point| constraint.action(point))
        .into();
    let severities = actions
        .into_iter()
        .rev()
        .flatten()
        .map(|action| match action {
            Action::Deny => "error",
            Action::Warn => "warning",
            Action::Dryrun => "dryrun",
        });
    let stated = |key| {
        [&constraint.document, &template.document]
            .map(|document| document.annotation(key))
            .into_iter()
            .find(|text| !text.is_empty())
    };
    Rule {
        id,
        title: stated("metadata.gatekeeper.sh/title")
            .unwrap_or(&template.kind)
            .to_owned(),
        description: stated("description").unwrap_or_default().to_owned(),
        severity: severities.collect::<Vec<_>>().join(" or "),
        page: None,
        builtin: false,
        kinds: kinds.into_iter().collect(),
        declared_inventory: synced,
        inventory: inventory.into_iter().collect(),
        requires: None,
        owned: true,
        combined: false,
        judges_node_changes: false,
        params: constraint.parameters.clone(),
        forced_severity: None,
        constraint: Some(constraint.clone()),
        reads_synced: template.mentions("inventory"),
    }
}
