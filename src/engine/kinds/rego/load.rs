//! Turns packages into rules: one for a package with an id, and otherwise one for each suffix.
//!
//! What would make a rule pass everything is a defect, which refuses the load if the rule is to
//! run.

use std::collections::{BTreeMap, BTreeSet};

use super::body::{RegoRule, ResultsEntrypoint};
use super::inventory::synced_kinds;
use super::metadata::Metadata;
use super::mistakes;
use super::probe::Probes;
use crate::config::Config;
use crate::engine::builtin::Chosen;
use crate::engine::candidate::Candidate;
use crate::engine::host::{self, FORECAST, NODE_CHANGE};
use crate::engine::kinds::entrypoint::{Entrypoint, RequestAt, is_of_template};
use crate::engine::options::Options;
use crate::engine::reads::Reads;
use crate::engine::{builtin, synced};
use crate::model::kinds::Kind;
use crate::model::value::from_json;
use crate::model::{Problem, Severity};
use crate::policy::{Judges, Requires, Rule};
use crate::rego::names::{is_near_miss, result_rule, result_rules};
use crate::rego::{Modules, Outline, Package, Precompiled, Reach, RuleInfo, Shape, parallel_map};

const UNNAMED_KINDS: &str = "it does not say which kinds it reads from data.inventory; list them \
    under `custom.inventory` in the package's METADATA, or give that data with -d";

/// Problems are added only for the packages that were chosen.
pub fn candidates(
    modules: &Modules,
    config: &Config,
    options: &Options,
    probes: Probes,
    problems: &mut Vec<Problem>,
) -> Vec<Candidate<RegoRule>> {
    let loader = Loader {
        modules,
        config,
        options,
        probes,
    };
    let packages = modules.packages().iter();
    loader.packages(packages.filter(|it| !is_of_template(it)), problems)
}

/// The chosen built-in rules, which need no linking.
pub fn precompiled_candidates(
    built_in: &Precompiled,
    chosen: &Chosen,
    config: &Config,
    options: &Options,
    problems: &mut Vec<Problem>,
) -> Vec<Candidate<RegoRule>> {
    let loader = Loader {
        modules: built_in,
        config,
        options,
        probes: Probes::None,
    };
    let packages = built_in.packages().iter();
    let packages = packages.filter(|it| it.rules.iter().any(|rule| chosen.includes(&rule.file)));
    let mut candidates = loader.packages(packages, problems);
    for candidate in &mut candidates {
        candidate.body.find_in(built_in);
    }
    candidates
}

pub(super) struct Loader<'a> {
    pub modules: &'a dyn Outline,
    pub config: &'a Config,
    pub options: &'a Options,
    pub probes: Probes,
}

impl Loader<'_> {
    fn packages<'p>(
        &self,
        packages: impl Iterator<Item = &'p Package>,
        problems: &mut Vec<Problem>,
    ) -> Vec<Candidate<RegoRule>> {
        let loaded = parallel_map(packages, |package| {
            (package, self.near_misses(package), self.package(package))
        });
        let mut candidates = Vec::new();
        for (package, mut own_problems, found) in loaded {
            match found {
                Ok(found) => candidates.extend(found),
                Err(problem) => own_problems.push(problem),
            }
            let is_builtin = builtin::is_rules_package(&package.path);
            if is_builtin || self.options.includes_package(&package.path.join(".")) {
                problems.extend(own_problems);
            }
        }
        candidates
    }

    fn package(&self, package: &Package) -> Result<Vec<Candidate<RegoRule>>, Problem> {
        if self.results_of(package).next().is_none() {
            return Ok(Vec::new());
        }
        let builtin = builtin::is_rules_package(&package.path);
        Ok(self.rules_of(package, &Metadata::of(package)?, builtin))
    }

    fn results_of<'p>(&self, package: &'p Package) -> impl Iterator<Item = &'p RuleInfo> {
        result_rules(package).filter(move |info| !self.is_helper(package, info))
    }

    pub fn rules_of(
        &self,
        package: &Package,
        metadata: &Metadata,
        builtin: bool,
    ) -> Vec<Candidate<RegoRule>> {
        let mut by_id = BTreeMap::<String, Vec<&RuleInfo>>::new();
        for info in self.results_of(package) {
            by_id
                .entry(rule_id(package, metadata, info))
                .or_default()
                .push(info);
        }
        let rules = by_id.into_iter();
        rules
            .map(|(id, results)| self.candidate(id, package, metadata, &results, builtin))
            .collect()
    }

    fn candidate(
        &self,
        id: String,
        package: &Package,
        metadata: &Metadata,
        results: &[&RuleInfo],
        builtin: bool,
    ) -> Candidate<RegoRule> {
        let mut body = RegoRule {
            results: results
                .iter()
                .filter_map(|info| results_entrypoint(package, info))
                .collect(),
            exception: named_entrypoint(package, "exception"),
            // In users' packages that name has always been free for their own use.
            skip: named_entrypoint(package, "skip").filter(|_| builtin),
            is_template_source: false,
            program: None,
        };
        let reaches: Vec<Reach> = body
            .entrypoints()
            .map(|entrypoint| self.modules.reach(&entrypoint.path))
            .collect();
        for (entrypoint, reach) in body.entrypoints_mut().zip(&reaches) {
            entrypoint.find_request_use(self.modules, reach, RequestAt::Library);
        }
        // Tests bring their own review and inventory.
        let is_enforced = self.probes == Probes::None;
        body.is_template_source = is_enforced && !builtin && reads_only_review(&reaches);

        let first = &body.results[0].entrypoint;
        let mut defects: Vec<Problem> = results
            .iter()
            .filter_map(|info| shape_defect(info))
            .collect();
        let synced = self.synced(&reaches, metadata, is_enforced && !body.is_template_source);
        let synced = synced.unwrap_or_else(|cause| {
            defects.push(first.problem(cause));
            Vec::new()
        });
        let declared_inventory =
            synced::to_declare(metadata.inventory.iter().cloned().chain(synced));
        let rule = Rule {
            title: metadata.title.clone(),
            description: metadata.description.clone(),
            // Other tools keep words such as "high" under this key.
            severity: metadata
                .severity
                .clone()
                .filter(|_| builtin)
                .unwrap_or_else(|| severities(&body)),
            page: builtin::page(&id).filter(|_| builtin),
            builtin,
            judges: self.judges(metadata, &reaches, builtin),
            kinds: metadata.kinds.clone(),
            owned: metadata.owned,
            inventory: self.inventory(metadata, &declared_inventory, &reaches),
            optional_inventory: reads(&reaches)
                .flat_map(Reads::optional_kinds)
                .chain(metadata.optional_inventory.clone())
                .collect(),
            declared_inventory,
            inventory_fields: metadata.inventory_fields,
            reads_data_inventory: reaches
                .iter()
                .any(|reach| reach.host_functions.contains(synced::FUNCTION)),
            requires: metadata.requires,
            notices: Vec::from_iter(mistakes::reading_a_review(&id, &reaches)),
            params: from_json(&metadata.params.clone().into()),
            ..Rule::new(id)
        };
        Candidate {
            rule,
            package: package.path.join("."),
            file: first.file.clone(),
            line: first.line,
            defects,
            body,
        }
    }

    fn judges(&self, metadata: &Metadata, reaches: &[Reach], builtin: bool) -> Judges {
        let looks_combined =
            self.options.combine || reaches.iter().any(|reach| reach.combined_input);
        if metadata.combined.unwrap_or(!builtin && looks_combined) {
            Judges::Combined
        } else if calls(reaches, FORECAST) {
            Judges::Forecasts
        } else if calls(reaches, NODE_CHANGE) {
            Judges::ObjectsAndNodeChanges
        } else {
            Judges::Objects
        }
    }

    /// The kinds that the rule reads from `data.inventory`. One that is not gathered would look
    /// absent, so a kind that is no constant has to be declared.
    fn synced(
        &self,
        reaches: &[Reach],
        metadata: &Metadata,
        must_name: bool,
    ) -> Result<Vec<Kind>, String> {
        let mut kinds = Vec::new();
        for reach in reaches {
            kinds.extend(synced_kinds(self.modules, reach)?);
        }
        if must_name && kinds.contains(&None) && metadata.inventory.is_empty() {
            return Err(UNNAMED_KINDS.to_owned());
        }
        Ok(kinds.into_iter().flatten().collect())
    }

    /// The declared kinds, and those that are read on the rule's behalf.
    fn inventory(&self, metadata: &Metadata, declared: &[Kind], reaches: &[Reach]) -> Vec<Kind> {
        let mut kinds: BTreeSet<Kind> = declared.iter().map(Kind::in_any_version).collect();
        kinds.extend(reads(reaches).flat_map(|reads| reads.kinds(self.config)));
        if metadata.requires == Some(Requires::Nodes) {
            kinds.extend(Reads::Nodes.kinds(self.config));
        }
        kinds.into_iter().collect()
    }

    /// A boolean `deny` that another package's results are built on gives none of its own.
    fn is_helper(&self, package: &Package, info: &RuleInfo) -> bool {
        let others = self
            .modules
            .packages()
            .iter()
            .filter(|other| other.path != package.path);
        info.is_scalar && self.is_used_by(others, &Entrypoint::new(package, info).path)
    }

    /// Rules such as `denyAll`, which look as if they gave results and which nothing uses.
    pub fn near_misses(&self, package: &Package) -> Vec<Problem> {
        let mut problems = Vec::new();
        for info in &package.rules {
            let entrypoint = Entrypoint::new(package, info);
            if info.shape == Shape::Set
                && !info.file.ends_with("_test.rego")
                && let Some(meant) = is_near_miss(&info.name)
                && !self.is_used_by(self.modules.packages().iter(), &entrypoint.path)
            {
                problems.push(entrypoint.problem(format!(
                    "`{}` is never evaluated; name it `{meant}` or `{meant}_<suffix>`",
                    info.name
                )));
            }
        }
        problems
    }

    /// Whether the results of one of these packages use the rule at `path`.
    fn is_used_by<'p>(&self, packages: impl Iterator<Item = &'p Package>, path: &[String]) -> bool {
        let mut references = packages.flat_map(|package| {
            let entrypoints = result_rules(package).map(|info| Entrypoint::new(package, info));
            entrypoints.flat_map(|entrypoint| self.modules.reach(&entrypoint.path).data_refs)
        });
        references.any(|reference| {
            let mut steps = reference.iter().zip(path);
            steps.all(|(step, own)| step.as_ref().is_none_or(|step| step == own))
        })
    }
}

fn rule_id(package: &Package, metadata: &Metadata, info: &RuleInfo) -> String {
    let name = package.path.join(".");
    match (&metadata.id, result_rule(&info.name)) {
        (Some(id), _) => id.clone(),
        (None, Some((_, suffix))) if !suffix.is_empty() => format!("{name}/{suffix}"),
        (None, _) => name,
    }
}

fn results_entrypoint(package: &Package, info: &RuleInfo) -> Option<ResultsEntrypoint> {
    let (severity, suffix) = result_rule(&info.name)?;
    Some(ResultsEntrypoint {
        entrypoint: Entrypoint::new(package, info),
        severity,
        suffix: suffix.to_owned(),
    })
}

fn named_entrypoint(package: &Package, name: &str) -> Option<Entrypoint> {
    let mut rules = package.rules.iter();
    let info = rules.find(|info| info.name == name && info.shape != Shape::Function)?;
    Some(Entrypoint::new(package, info))
}

/// `error`, `warning`, or `error or warning`.
fn severities(body: &RegoRule) -> String {
    let given: BTreeSet<Severity> = body
        .results
        .iter()
        .map(|results| results.severity)
        .collect();
    let names: Vec<&str> = given.into_iter().rev().map(Severity::name).collect();
    names.join(" or ")
}

fn reads_only_review(reaches: &[Reach]) -> bool {
    reaches.iter().any(|reach| reach.review_input) && !reaches.iter().any(|reach| reach.other_input)
}

fn shape_defect(info: &RuleInfo) -> Option<Problem> {
    let name = &info.name;
    if let Some((file, line)) = &info.result_without_msg {
        let message = format!("a result of `{name}` must be a string, or an object with `msg`");
        return Some(Problem::at(file, *line, message));
    }
    (info.shape == Shape::Object || info.is_scalar).then(|| {
        let cure = format!("write `{name} contains msg if {{ ... }}`");
        Problem::at(
            &info.file,
            info.line,
            format!("`{name}` is not a set of results; {cure}"),
        )
    })
}

fn calls(reaches: &[Reach], function: &str) -> bool {
    let mut reaches = reaches.iter();
    reaches.any(|reach| reach.host_functions.contains(function))
}

/// What the host functions that a rule calls read on its behalf.
fn reads(reaches: &[Reach]) -> impl Iterator<Item = Reads> {
    let called = reaches.iter().flat_map(|reach| &reach.host_functions);
    called.filter_map(|name| Some(host::function(name)?.reads))
}
