//! From policies, data and configuration to an engine: each kind reads its rules, the configuration
//! picks and sets them, and those that run are linked.

use std::path::PathBuf;
use std::sync::Arc;

use super::Engine;
use super::builtin;
use super::catalog::Catalog;
use super::configure::configure;
use super::exceptions;
use super::kinds::load::Linked;
use super::kinds::rego::{Probe, Probes, policy};
use super::kinds::{self, Kinds};
use super::misspelt::{self, CustomKinds};
use super::mutate;
use super::options::{Options, Policies};
use super::pipeline::Pipeline;
use super::reads::Reads;
use super::time_budget::TimeBudget;
use crate::config::Config;
use crate::inventory::{KeptFields, Needs};
use crate::model::Problem;
use crate::model::kinds::known;
use crate::policy::Role;

const NO_RULES: &str = "no rules to run: no loaded package has a `deny`, `violation` or `warn` \
                        rule that is turned on, and no Constraint or binding is";

impl Engine {
    pub fn load(
        policies: Policies,
        config: Config,
        options: &Options,
    ) -> Result<Self, Vec<Problem>> {
        let (engine, _) = load_with_probes(policies, config, options, Probes::None)?;
        if engine.rules().is_empty() && !options.takes_policy_objects {
            return Err(Problem::new(NO_RULES).into());
        }
        Ok(engine)
    }
}

/// Also links tests or a query beside the rules.
pub fn load_with_probes(
    mut policies: Policies,
    mut config: Config,
    options: &Options,
    probes: Probes,
) -> Result<(Engine, Vec<Probe>), Vec<Problem>> {
    if options.picture {
        policies.modules.push(builtin::criticality_source());
    }
    if probes == Probes::Tests {
        let tested = policy::tested_sources(&policies.objects, &policies.modules);
        policies.modules.extend(tested);
    }
    for document in &policies.objects {
        if document.role() == Some(Role::PolicyException) {
            let exception = document.exception(&config)?;
            config.exceptions.push(exception);
        }
    }
    let (parsed, candidates) = kinds::load::read(&mut policies, &config, options, probes)?;
    let running = configure(candidates, &config, options)?;
    let Linked {
        kinds,
        rules,
        synced,
        probes: linked_probes,
        criticality,
        notices,
    } = parsed.link(running, options)?;

    let notices = [policies.notices, notices, mutate::notices(&config, &rules)].concat();
    let mut engine = Engine::assemble(Parts {
        own_rules: rules.len(),
        catalog: Catalog {
            config,
            rules,
            synced: Arc::new(synced),
        },
        kinds,
        options: options.clone(),
        notices,
        sources: policies.sources,
        revision: policies.revision,
        criticality,
    });
    // A query may look up any kind.
    if probes == Probes::Query {
        let for_placement = Reads::NodeChange.kinds(engine.config());
        for kind in for_placement.into_iter().chain(known()) {
            engine.needs.add(kind.clone(), KeptFields::All);
            engine.manifest_needs.add(kind, KeptFields::All);
        }
    }
    Ok((engine, linked_probes))
}

/// All of an engine that does not follow from the rest.
pub struct Parts {
    pub catalog: Catalog,
    pub kinds: Kinds,
    pub own_rules: usize,
    pub options: Options,
    pub notices: Vec<String>,
    pub sources: Vec<PathBuf>,
    pub revision: Option<String>,
    pub criticality: Option<Probe>,
}

impl Engine {
    pub(super) fn assemble(parts: Parts) -> Self {
        let needs = needs_of(&parts);
        let rules = &parts.catalog.rules;
        let mut manifest_needs = needs.clone();
        let mut load_notices = parts.notices;
        for rule in rules {
            manifest_needs.add_optional(rule.manifest_inventory.iter().cloned());
            for notice in misspelt::in_rule(rule) {
                if !load_notices.contains(&notice) {
                    load_notices.push(notice);
                }
            }
        }
        let pipeline = Pipeline {
            time_budget: TimeBudget::new(rules.len(), &parts.options),
            custom_kinds: CustomKinds::of(rules),
            catalog: Arc::new(parts.catalog),
            kinds: parts.kinds,
        };
        Self {
            pipeline,
            needs,
            manifest_needs,
            load_notices,
            own_rules: parts.own_rules,
            options: parts.options,
            sources: parts.sources,
            revision: parts.revision,
            criticality: parts.criticality,
        }
    }
}

fn needs_of(parts: &Parts) -> Needs {
    let Catalog { config, rules, .. } = &parts.catalog;
    let mut needs = Needs::new(config.workloads.clone(), config.pool_objects());
    for rule in rules {
        rule.add_needs(&mut needs);
    }
    needs.mark(|| config.mappings.all().map(|it| it.kind.clone()).collect());
    exceptions::add_needs(config, rules, &mut needs);
    mutate::add_needs(config, rules, &mut needs);
    if parts.criticality.is_some() {
        Reads::NodeChange.add_to(&mut needs, config);
    }
    if parts.options.judges_files && rules.iter().any(|rule| rule.server_defaults) {
        Reads::Defaults.add_to(&mut needs, config);
    }
    needs
}
