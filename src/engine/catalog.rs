//! Turns loaded packages into rules, and refuses those that would pass everything.

use std::collections::BTreeMap;

use super::gatekeeper::{self, Gatekeeper, is_embedded};
use super::{builtin, host};
use crate::config::Config;
use crate::inventory::Needs;
use crate::model::value::from_json;
use crate::model::{Problem, Severity};
use crate::policy::{Metadata, Rule, is_near_miss, result_rule};
use crate::rego::{Modules, Package, Reach, RuleInfo, Shape};

/// All that evaluation and the host functions share.
pub struct Catalog {
    pub config: Config,
    pub needs: Needs,
    pub rules: Vec<Rule>,
    /// For each rule, its positions in `entries`.
    pub entries_of: Vec<Vec<usize>>,
    pub entries: Vec<Entry>,
    pub gatekeeper: Gatekeeper,
}

/// A Rego rule that is evaluated from outside.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The package, then the name.
    pub path: Vec<String>,
    pub file: String,
    pub line: usize,
    pub role: Role,
    /// The rule that it belongs to, or that it tests.
    pub rule: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Results {
        severity: Severity,
        suffix: String,
    },
    /// conftest's `exception`.
    Exceptions,
    /// A test or a query, whose value the caller reads.
    Value,
}

impl Entry {
    pub fn new(package: &Package, info: &RuleInfo, role: Role) -> Self {
        Self {
            path: path_of(package, info),
            file: info.file.clone(),
            line: info.line,
            role,
            rule: None,
        }
    }
}

/// A rule before the configuration has had its say.
pub struct Candidate {
    pub rule: Rule,
    pub package: String,
    pub entries: Vec<Entry>,
}

fn path_of(package: &Package, info: &RuleInfo) -> Vec<String> {
    package.path.iter().chain([&info.name]).cloned().collect()
}

/// One rule for a package with an id, and otherwise one for each suffix.
pub fn candidates(
    modules: &Modules,
    package: &Package,
    config: &Config,
    combine: bool,
) -> Result<Vec<Candidate>, Problem> {
    let mut by_id = BTreeMap::<String, Vec<Entry>>::new();
    let results: Vec<_> = package
        .rules
        .iter()
        .filter(|info| info.shape != Shape::Function)
        .filter_map(|info| Some((info, result_rule(&info.name)?)))
        .collect();
    if results.is_empty() || is_embedded(package) {
        return Ok(Vec::new());
    }
    let metadata = package
        .metadata
        .as_ref()
        .map(Metadata::read)
        .transpose()?
        .unwrap_or_default();
    let name = package.path.join(".");
    for (info, (severity, suffix)) in results {
        check_shape(info)?;
        let id = metadata.id.clone().unwrap_or_else(|| {
            if suffix.is_empty() {
                name.clone()
            } else {
                format!("{name}/{suffix}")
            }
        });
        by_id.entry(id).or_default().push(Entry::new(
            package,
            info,
            Role::Results {
                severity,
                suffix: suffix.to_owned(),
            },
        ));
    }
    let builtin = package.path.len() > 2 && package.path[..2] == builtin::RULES_PACKAGE;
    let exceptions = package
        .rules
        .iter()
        .find(|info| info.name == "exception" && info.shape != Shape::Function);

    let candidate = |(id, mut entries): (String, Vec<Entry>)| {
        let gives = |wanted| {
            entries.iter().any(
                |entry| matches!(entry.role, Role::Results { severity, .. } if severity == wanted),
            )
        };
        let severities: Vec<_> = [Severity::Error, Severity::Warning]
            .into_iter()
            .filter(|severity| gives(*severity))
            .map(Severity::name)
            .collect();
        entries.extend(exceptions.map(|info| Entry::new(package, info, Role::Exceptions)));
        let reaches: Vec<Reach> = entries
            .iter()
            .map(|entry| modules.reach(&entry.path))
            .collect();
        let synced = gatekeeper::synced_kinds(modules, &entries)?
            .into_iter()
            .flatten();
        let declared_inventory: Vec<_> = metadata.inventory.iter().cloned().chain(synced).collect();
        let mut inventory = declared_inventory.clone();
        inventory.extend(
            reaches
                .iter()
                .flat_map(|reach| &reach.host_functions)
                .flat_map(|function| host::reads(function, config)),
        );
        inventory.sort();
        inventory.dedup();
        let rule = Rule {
            title: metadata.title.clone(),
            description: metadata.description.clone(),
            // Other tools keep words such as "high" under this key.
            severity: metadata
                .severity
                .clone()
                .filter(|_| builtin)
                .unwrap_or_else(|| severities.join(" or ")),
            page: builtin.then(|| builtin::page(&id)).flatten(),
            builtin,
            kinds: metadata.kinds.clone(),
            inventory,
            declared_inventory,
            requires: metadata.requires,
            owned: metadata.owned,
            judges_node_changes: reaches
                .iter()
                .any(|reach| reach.host_functions.contains(host::NODE_CHANGE)),
            combined: metadata.combined.unwrap_or_else(|| {
                !builtin && (combine || reaches.iter().any(|reach| reach.combined_input))
            }),
            params: from_json(&metadata.params.clone().into()),
            forced_severity: None,
            constraint: None,
            reads_synced: reaches
                .iter()
                .any(|reach| reach.host_functions.contains(gatekeeper::FUNCTION)),
            id,
        };
        Ok(Candidate {
            rule,
            package: name.clone(),
            entries,
        })
    };
    by_id.into_iter().map(candidate).collect()
}

fn check_shape(info: &RuleInfo) -> Result<(), Problem> {
    let name = &info.name;
    if let Some((file, line)) = &info.result_without_msg {
        return Err(Problem::at(
            file,
            *line,
            format!("a result of `{name}` must be a string, or an object with `msg`"),
        ));
    }
    if info.shape == Shape::Object || info.is_scalar {
        return Err(Problem::at(
            &info.file,
            info.line,
            format!("`{name}` is not a set of results; write `{name} contains msg if {{ ... }}`"),
        ));
    }
    Ok(())
}

/// Rules such as `denyAll`, which look as if they gave results and which nothing uses.
pub fn near_misses(modules: &Modules) -> Vec<Problem> {
    let all = || {
        modules
            .packages()
            .iter()
            .flat_map(|package| package.rules.iter().map(move |info| (package, info)))
    };
    let is_used = |path: &[String]| {
        let covers = |reference: &Vec<Option<String>>| {
            reference
                .iter()
                .zip(path)
                .all(|(step, own)| step.as_ref().is_none_or(|step| step == own))
        };
        let is_root =
            |info: &RuleInfo| info.shape != Shape::Function && result_rule(&info.name).is_some();
        all()
            .filter(|(_, info)| is_root(info))
            .any(|(package, info)| {
                modules
                    .reach(&path_of(package, info))
                    .data_refs
                    .iter()
                    .any(covers)
            })
    };
    let suspect = |(package, info): (&Package, &RuleInfo)| {
        let meant = is_near_miss(&info.name).filter(|_| info.shape == Shape::Set)?;
        let in_tests = info.file.ends_with("_test.rego");
        let message = format!(
            "`{}` is never evaluated; name it `{meant}` or `{meant}_<suffix>`",
            info.name
        );
        (!in_tests && !is_embedded(package) && !is_used(&path_of(package, info)))
            .then(|| Problem::at(&info.file, info.line, message))
    };
    all().filter_map(suspect).collect()
}
