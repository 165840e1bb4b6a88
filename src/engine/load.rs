//! From Rego text, data and configuration to an engine.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::catalog::{self, Candidate, Catalog, Entry};
use super::gatekeeper::{self, Gatekeeper};
use super::{Engine, builtin, critical, host};
use crate::config::{Config, Level};
use crate::inventory::Needs;
use crate::model::text::did_you_mean;
use crate::model::value::{from_json, with_field};
use crate::model::{FieldPath, Fields, Problem, Value, limits};
use crate::policy::gatekeeper::{Document, Objects};
use crate::rego::{Link, Modules, Source};

/// The user's policies and data, as read.
#[derive(Clone, Debug, Default)]
pub struct Policies {
    pub modules: Vec<Source>,
    /// ConstraintTemplates, Constraints and what configures them.
    pub gatekeeper: Vec<Document>,
    /// An object, if there is any data.
    pub data: Option<Value>,
    pub sources: Vec<PathBuf>,
    /// What was read under them, by canonical path.
    pub files: std::collections::BTreeSet<PathBuf>,
    pub revision: Option<String>,
    /// What stands among the policies and will not be enforced, each with its file and line.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub builtin: bool,
    /// Empty for all, as is `packages`.
    pub rules: Vec<String>,
    pub packages: Vec<String>,
    pub combine: bool,
    pub time_limit: Duration,
    /// Stop running a rule that keeps running out of time. For runs that end, never for a webhook.
    pub suspend_slow_rules: bool,
    pub coverage: bool,
    /// Run constraints as `gator verify` does: on objects as they are written, with all of the inventory in sight.
    pub as_gator: bool,
    /// Also keep in the inventory, and answer, what the workload-by-pool picture needs, whichever rules run.
    pub picture: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            builtin: true,
            rules: Vec::new(),
            packages: Vec::new(),
            combine: false,
            time_limit: limits::EVALUATION_TIME,
            suspend_slow_rules: true,
            coverage: false,
            as_gator: false,
            picture: false,
        }
    }
}

/// Entries, each with the package that it tests.
type Probes<'a> = dyn Fn(&Modules) -> Vec<(Entry, String)> + 'a;

impl Engine {
    pub fn load(
        policies: Policies,
        config: Config,
        options: &Options,
    ) -> Result<Self, Vec<Problem>> {
        let engine = Self::assemble(policies, config, options, None)?;
        if engine.rules().is_empty() {
            return Err(Problem::new(
                "no rules to run: no loaded package has a `deny`, `violation` or `warn` rule that is turned on, and no Constraint is",
            )
            .into());
        }
        Ok(engine)
    }

    /// `probes` picks the tests or queries to evaluate beside the rules.
    pub(super) fn assemble(
        mut policies: Policies,
        config: Config,
        options: &Options,
        probes: Option<&Probes>,
    ) -> Result<Self, Vec<Problem>> {
        policies
            .modules
            .extend(options.picture.then(critical::source));
        let embedded = builtin::sources(&policies.modules, options.builtin);
        policies.modules.extend(embedded);
        let objects = Objects::read(&policies.gatekeeper, options.as_gator)?;
        policies.modules.extend(gatekeeper::sources(&objects));
        let data = policies.data.unwrap_or_else(Value::new_object);
        let modules = gatekeeper::parse_with_inventory(policies.modules, &data)?;

        let mut problems = catalog::near_misses(&modules);
        let mut candidates = Vec::new();
        for package in modules.packages() {
            match catalog::candidates(&modules, package, &config, options.combine) {
                Ok(found) => candidates.extend(found),
                Err(problem) => problems.push(problem),
            }
        }
        match gatekeeper::candidates(&objects, &modules, options.as_gator) {
            Ok(found) => candidates.extend(found),
            Err(found) => problems.extend(found),
        }
        candidates
            .sort_by(|a, b| (!a.rule.builtin, &a.rule.id).cmp(&(!b.rule.builtin, &b.rule.id)));
        problems.extend(clashes(&candidates));
        if problems.is_empty() {
            problems.extend(unknown_names(&candidates, &config, options));
            problems.extend(configure(&mut candidates, &config, options));
        }
        if !problems.is_empty() {
            return Err(problems);
        }

        // Tests bring their own review and inventory.
        let mut idle = policies.notices;
        if probes.is_none() {
            idle.extend(gatekeeper::drop_template_sources(
                &mut candidates,
                &modules,
            )?);
            gatekeeper::require_named_kinds(&candidates, &modules)?;
        }
        let gatekeeper = Gatekeeper::new(objects, options.as_gator);
        let mut catalog = tabulate(
            candidates,
            config,
            gatekeeper,
            probes.map(|probes| probes(&modules)).unwrap_or_default(),
        );
        let criticality = critical::entry(&modules)
            .filter(|_| options.picture)
            .map(|entry| {
                host::reads(host::NODE_CHANGE, &catalog.config)
                    .into_iter()
                    .for_each(|kind| catalog.needs.add(kind, false));
                catalog.entries.push(entry);
                catalog.entries.len() - 1
            });
        let program = modules.link(Link {
            data,
            host_functions: host::functions().collect(),
            entries: catalog
                .entries
                .iter()
                .map(|entry| entry.path.clone())
                .collect(),
            coverage: options.coverage,
            tests: probes.is_some(),
        })?;
        Ok(Self {
            time_outs: options
                .suspend_slow_rules
                .then(|| catalog.rules.iter().map(|_| 0.into()).collect()),
            catalog: Arc::new(catalog),
            program,
            criticality,
            idle,
            sources: policies.sources,
            revision: policies.revision,
            time_limit: options.time_limit,
        })
    }
}

fn clashes(candidates: &[Candidate]) -> Vec<Problem> {
    let mut owners = std::collections::HashMap::new();
    let clash = |candidate: &Candidate, other: &str| {
        let entry = &candidate.entries[0];
        Problem::at(
            &entry.file,
            entry.line,
            format!(
                "the rule id `{}` is taken by package {other}",
                candidate.rule.id
            ),
        )
    };
    candidates
        .iter()
        .filter_map(|candidate| {
            Some(clash(
                candidate,
                owners.insert(&candidate.rule.id, &candidate.package)?,
            ))
        })
        .collect()
}

fn in_package(candidate: &Candidate, name: &str) -> bool {
    crate::model::text::wildcard_matches(name, &candidate.package)
}

/// A mistyped id or package would otherwise change nothing, or check nothing.
fn unknown_names(candidates: &[Candidate], config: &Config, options: &Options) -> Vec<Problem> {
    let ids = || {
        candidates
            .iter()
            .map(|candidate| candidate.rule.id.as_str())
    };
    let unknown = |id: &str| {
        let known = candidates
            .iter()
            .any(|candidate| candidate.rule.answers_to(id));
        (!known).then(|| format!("no rule is called `{id}`{}", did_you_mean(id, ids())))
    };
    let settings = config
        .rules
        .keys()
        .map(|id| (id, FieldPath::of(&["rules", id])));
    let exceptions = config
        .exceptions
        .iter()
        .enumerate()
        .map(|(index, exception)| {
            (
                &exception.rule,
                FieldPath::of(&["exceptions"]).index(index).key("rule"),
            )
        });
    let configured = settings
        .chain(exceptions)
        .filter(|(id, _)| !builtin::is_builtin_id(id));
    let mut problems: Vec<Problem> = configured
        .filter_map(|(id, at)| Some(config.problem(&at, unknown(id)?)))
        .collect();
    problems.extend(
        options
            .rules
            .iter()
            .filter_map(|id| unknown(id))
            .map(|cause| Problem::new(format!("--rule: {cause}"))),
    );
    for name in options.packages.iter().filter(|name| {
        !candidates
            .iter()
            .any(|candidate| in_package(candidate, name))
    }) {
        let hint = did_you_mean(
            name,
            candidates
                .iter()
                .map(|candidate| candidate.package.as_str()),
        );
        problems.push(Problem::new(format!(
            "no package `{name}` has a `deny`, `violation` or `warn` rule{hint}"
        )));
    }
    problems
}

/// Applies severities and parameters, and drops the rules that are not to run.
fn configure(candidates: &mut Vec<Candidate>, config: &Config, options: &Options) -> Vec<Problem> {
    let mut problems = Vec::new();
    candidates.retain_mut(|candidate| {
        let chosen = candidate.rule.builtin
            || options.packages.is_empty()
            || options
                .packages
                .iter()
                .any(|name| in_package(candidate, name));
        let rule = &mut candidate.rule;
        let mut on = true;
        // In order of name, so a package's setting comes before that of one of its rules.
        for (id, setting) in &config.rules {
            if !rule.answers_to(id) {
                continue;
            }
            on = setting.severity.map_or(on, |level| level != Level::Off);
            if let Some(Level::Reports(severity)) = setting.severity {
                (rule.forced_severity, rule.severity) =
                    (Some(severity), severity.name().to_owned());
            }
            for (name, value) in &setting.params {
                let (value, default) = (from_json(value), rule.params.field(name));
                let cause = if matches!(default, Value::Undefined) {
                    format!(
                        "{id} has no parameter `{name}`{}",
                        did_you_mean(name, rule.params.entries().map(|(name, _)| name))
                    )
                } else if !default.is_absent()
                    && std::mem::discriminant(default) != std::mem::discriminant(&value)
                {
                    format!(
                        "`{name}` must be of the same type as its default, {}",
                        crate::model::value::to_json(default)
                    )
                } else {
                    rule.params = with_field(&rule.params, &[name], value);
                    continue;
                };
                problems
                    .push(config.problem(&FieldPath::of(&["rules", id, "params", name]), cause));
            }
        }
        // Naming a rule on the command line runs it even where the configuration turns it off.
        chosen
            && if options.rules.is_empty() {
                on
            } else {
                options.rules.iter().any(|id| rule.answers_to(id))
            }
    });
    problems.dedup();
    problems
}

/// `probes` come with the package that they test, whose parameters they get.
fn tabulate(
    candidates: Vec<Candidate>,
    config: Config,
    gatekeeper: Gatekeeper,
    probes: Vec<(Entry, String)>,
) -> Catalog {
    let mut needs = Needs::new(config.workloads.clone(), config.pool_objects());
    let tested = |package: &str| {
        candidates
            .iter()
            .position(|candidate| candidate.package == package)
    };
    let probes: Vec<Entry> = probes
        .into_iter()
        .map(|(entry, package)| Entry {
            rule: tested(&package),
            ..entry
        })
        .collect();
    // A query may look up any kind.
    if probes
        .iter()
        .any(|probe| probe.path[0] == super::testing::QUERY_PACKAGE)
    {
        let kinds = host::reads(host::NODE_CHANGE, &config)
            .into_iter()
            .chain(crate::model::kinds::known());
        kinds.for_each(|kind| needs.add(kind, true));
    }
    let (mut rules, mut entries_of, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for (
        position,
        Candidate {
            rule, entries: own, ..
        },
    ) in candidates.into_iter().enumerate()
    {
        for kind in &rule.inventory {
            needs.add(
                kind.clone(),
                !rule.builtin && rule.declared_inventory.contains(kind),
            );
        }
        entries_of.push((entries.len()..entries.len() + own.len()).collect());
        entries.extend(own.into_iter().map(|entry| Entry {
            rule: Some(position),
            ..entry
        }));
        rules.push(rule);
    }
    entries.extend(probes);
    Catalog {
        config,
        needs,
        rules,
        entries_of,
        entries,
        gatekeeper,
    }
}
