//! Rego that was written for Gatekeeper, or for both it and conftest, and is loaded outside a template.

use super::synced::{self, FUNCTION, SCOPES};
use crate::engine::catalog::{Candidate, Entry};
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem, Value};
use crate::rego::{self, Modules, Source};

fn path(scope: &str) -> [String; 2] {
    ["inventory", scope].map(String::from)
}

fn reads(reference: &[Option<String>], scope: &str) -> bool {
    reference.starts_with(&path(scope).map(Some))
}

/// Parses the sources, with a module for each scope that they read and that neither they nor the data provide.
pub fn parse_with_inventory(
    mut sources: Vec<Source>,
    data: &Value,
) -> Result<Modules, Vec<Problem>> {
    if !sources
        .iter()
        .any(|source| source.namespace.is_none() && source.text.contains("data.inventory"))
    {
        return rego::parse(sources);
    }
    let modules = rego::parse(sources.clone())?;
    let references = modules.reach(&[]).data_refs;
    let is_provided = |scope: &str| {
        let mut packages = modules.packages().iter();
        *data.at(&["inventory", scope]) != Value::Undefined
            || packages.any(|package| match &package.path[..] {
                [only] if only == "inventory" => {
                    package.rules.iter().any(|rule| rule.name == scope)
                }
                own => own.starts_with(&path(scope)),
            })
    };
    let missing = |scope: &&str| {
        references.iter().any(|reference| reads(reference, scope)) && !is_provided(scope)
    };
    sources.extend(
        SCOPES
            .into_iter()
            .filter(missing)
            .map(|scope| synced::module(scope, None)),
    );
    rego::parse(sources)
}

/// The kinds that a rule reads from such a module, with `None` for one that is not a constant.
pub fn synced_kinds(modules: &Modules, entries: &[Entry]) -> Result<Vec<Option<Kind>>, Problem> {
    let mut kinds = Vec::new();
    for scope in SCOPES.into_iter().filter(|scope| {
        modules
            .reach(&path(scope))
            .host_functions
            .contains(FUNCTION)
    }) {
        for entry in entries {
            for reference in modules
                .reach(&entry.path)
                .data_refs
                .iter()
                .filter(|own| reads(own, scope))
            {
                let kind = synced::kind_at(&reference[1..]);
                kinds.push(kind.map_err(|cause| Problem::at(&entry.file, entry.line, cause))?);
            }
        }
    }
    Ok(kinds)
}

/// A kind that is not gathered would look absent.
pub fn require_named_kinds(candidates: &[Candidate], modules: &Modules) -> Result<(), Problem> {
    for Candidate { rule, entries, .. } in candidates
        .iter()
        .filter(|candidate| candidate.rule.reads_synced)
    {
        let kinds = synced_kinds(modules, entries)?;
        let declares_more = rule.declared_inventory.len() > kinds.iter().flatten().count();
        if kinds.contains(&None) && !declares_more {
            let cause = "it does not say which kinds it reads from data.inventory; list them under `custom.inventory` \
                         in the package's METADATA, or give that data with -d";
            return Err(Problem::at(&entries[0].file, entries[0].line, cause));
        }
    }
    Ok(())
}

/// Takes out the rules that read nothing but a review: given an object, they would pass it or fail it blindly.
/// Beside constraints they are the templates' sources, and come back as notices. Alone they are a mistake.
pub fn drop_template_sources(
    candidates: &mut Vec<Candidate>,
    modules: &Modules,
) -> Result<Vec<String>, Vec<Problem>> {
    const CAUSE: &str =
        "reads only input.review, which is given to a ConstraintTemplate's Rego alone";
    let is_source = |candidate: &mut Candidate| {
        let reaches = || {
            candidate
                .entries
                .iter()
                .map(|entry| modules.reach(&entry.path))
        };
        !candidate.rule.builtin
            && candidate.rule.constraint.is_none()
            && reaches().any(|reach| reach.review_input)
            && !reaches().any(|reach| reach.other_input)
    };
    let sources: Vec<Candidate> = candidates.extract_if(.., is_source).collect();
    if sources.is_empty()
        || candidates
            .iter()
            .any(|candidate| candidate.rule.constraint.is_some())
    {
        return Ok(sources
            .iter()
            .map(|source| format!("{} is not run: it {CAUSE}", source.rule.id))
            .collect());
    }
    let refuse = |Candidate { rule, entries, .. }: &Candidate| {
        let message = format!(
            "{} {CAUSE}; load its template and a Constraint instead",
            rule.id
        );
        Problem::at(&entries[0].file, entries[0].line, message)
    };
    Err(sources.iter().map(refuse).collect())
}
