//! A Policy object: one package, linked into a program of its own. It sees the library and its own
//! `libs`, so no other policy can break it or change what it means.

use std::sync::Arc;

use super::body::RegoRule;
use super::inventory::parse;
use super::load::Loader;
use super::metadata::{KEYS, Metadata};
use super::probe::Probes;
use crate::config::Config;
use crate::engine::candidate::Candidate;
use crate::engine::kinds::entrypoint::Entrypoints;
use crate::engine::options::Options;
use crate::engine::{builtin, host};
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::model::{FieldPath, Fields, Problem, Severity, Value};
use crate::policy::{Document, Rule};
use crate::rego::{Link, Modules, Outline, Package, Source};

/// Those of `spec`, beside the keys of METADATA's `custom`.
const OWN_KEYS: [&str; 6] = ["rego", "libs", "strict", "mutate", "action", "actions"];

pub fn candidate(
    document: &Document,
    config: &Config,
    options: &Options,
) -> Result<Candidate<RegoRule>, Vec<Problem>> {
    check_form(document)?;
    let mut all = sources(document)?;
    let name = package_name(document, &all[0])?;
    all.extend(builtin::library_for(&all));
    let modules = parse(all, &Value::new_object())?;
    let package = own_package(&modules, &name, document)?;

    let mut metadata = Metadata::of(package)?;
    metadata.override_with(document)?;
    metadata.id = Some(document.name());
    let loader = Loader {
        modules: &modules,
        config,
        options,
        probes: Probes::None,
    };
    let mut problems = loader.near_misses(package);
    let candidate = loader.rules_of(package, &metadata, false).pop();
    let Some(mut candidate) = candidate else {
        let cause = format!("package {name} has no `deny`, `violation` or `warn` rule");
        problems.push(document.refuse(&["spec", "rego"], cause));
        return Err(problems);
    };
    problems.append(&mut candidate.defects);
    if candidate.body.is_template_source {
        let cause = "it reads only input.review, as a ConstraintTemplate does; here `input` is \
                     the object, and `lib.request` the request";
        problems.push(candidate.problem(cause.to_owned()));
    }
    problems.extend(apply_spec(&mut candidate.rule, document).err());
    if !problems.is_empty() {
        return Err(problems);
    }
    link(&mut candidate.body, modules, options)?;
    Ok(candidate)
}

/// `spec.rego`, and then `spec.libs`.
pub fn sources(document: &Document) -> Result<Vec<Source>, Problem> {
    let libs = FieldPath::of(&["spec", "libs"]);
    let count = document.parse::<Vec<String>>(&libs)?.len();
    let libs = (0..count).map(|index| libs.clone().index(index));
    let mut sources = Vec::new();
    for path in [FieldPath::of(&["spec", "rego"])].into_iter().chain(libs) {
        let source = document.source(&path, "")?;
        if source.text.len() > POLICY_BYTES {
            let limit = POLICY_BYTES / MIB;
            let cause = format!("{path} is larger than the limit of {limit} MiB for one policy");
            return Err(document.problem(&path, cause));
        }
        sources.push(Source {
            namespace: None,
            ..source
        });
    }
    Ok(sources)
}

fn check_form(document: &Document) -> Result<(), Problem> {
    document.check_policy_object()?;
    let name = document.name();
    if builtin::is_builtin_id(&name) {
        let cause = "a built-in rule has this id; give the Policy another name";
        return Err(document.refuse(&["metadata", "name"], cause));
    }
    let keys = [&KEYS[..], &OWN_KEYS].concat();
    document.allow_only(&FieldPath::of(&["spec"]), &keys)?;
    let id = document.value().at(&["spec", "id"]);
    if !id.is_absent() && id.str() != name {
        return Err(document.refuse(&["spec", "id"], "a Policy's id is its name"));
    }
    Ok(())
}

fn package_name(document: &Document, main: &Source) -> Result<String, Problem> {
    let name = builtin::package_of(main).map(str::to_owned);
    let cause = "spec.rego must have a line that starts with `package`";
    name.ok_or_else(|| document.refuse(&["spec", "rego"], cause))
}

fn own_package<'m>(
    modules: &'m Modules,
    name: &str,
    document: &Document,
) -> Result<&'m Package, Problem> {
    let mut packages = modules.packages().iter();
    let own = packages.find(|package| package.path.join(".") == name);
    let cause = "name the package with words and dots, and give it a `deny` rule";
    own.ok_or_else(|| document.refuse(&["spec", "rego"], cause))
}

fn apply_spec(rule: &mut Rule, document: &Document) -> Result<(), Problem> {
    let spec = FieldPath::of(&["spec"]);
    rule.is_policy_object = true;
    rule.actions = document.parse(&spec)?;
    rule.strict = document.parse(&spec.clone().key("strict"))?;
    rule.mutates = document.parse(&spec.clone().key("mutate"))?;
    rule.forced_severity = document.parse::<Option<Severity>>(&spec.key("severity"))?;
    if let Some(severity) = rule.forced_severity {
        rule.severity = severity.name().to_owned();
    }
    Ok(())
}

fn link(body: &mut RegoRule, modules: Modules, options: &Options) -> Result<(), Vec<Problem>> {
    let mut entrypoints = Entrypoints::default();
    body.register(&mut entrypoints);
    let program = modules.link(Link {
        data: Value::new_object(),
        host_functions: host::signatures(),
        entries: entrypoints.into_paths(),
        coverage: options.coverage,
        tests: false,
    })?;
    body.program = Some(Arc::new(program));
    Ok(())
}

/// The sources of the Policies that one of these modules is a unit test for.
pub fn tested_sources(documents: &[Document], modules: &[Source]) -> Vec<Source> {
    let tests = modules.iter().filter(|it| it.file.ends_with("_test.rego"));
    let tested: Vec<&str> = tests.filter_map(builtin::package_of).collect();
    let mut all = Vec::new();
    for own in documents.iter().flat_map(sources) {
        let name = builtin::package_of(&own[0]);
        if tested
            .iter()
            .any(|it| name == Some(it.trim_end_matches("_test")))
        {
            all.extend(own);
        }
    }
    all
}
