//! Rego that was written for Gatekeeper, or for both it and conftest, and is loaded outside a template.

use super::synced::{self, FUNCTION, SCOPES};
use crate::engine::catalog::Candidate;
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem, Value};
use crate::rego::{self, Modules, Reach, Source};

fn path(scope: &str) -> [String; 2] {
    ["inventory", scope].map(String::from)
}

fn reads(reference: &[Option<String>], scope: &str) -> bool {
    reference.starts_with(&path(scope).map(Some))
}

/// Parses the sources, with a module for each scope that they read and that neither they nor the data provide.
pub fn parse_with_inventory(mut sources: Vec<Source>, data: &Value) -> Result<Modules, Vec<Problem>> {
    if !sources.iter().any(|source| source.namespace.is_none() && source.text.contains("data.inventory")) {
        return rego::parse(sources);
    }
    let modules = rego::parse(sources.clone())?;
    let references = modules.reach(&[]).data_refs;
    let is_provided = |scope: &str| {
        let mut packages = modules.packages().iter();
        *data.at(&["inventory", scope]) != Value::Undefined
            || packages.any(|package| match &package.path[..] {
                [only] if only == "inventory" => package.rules.iter().any(|rule| rule.name == scope),
                own => own.starts_with(&path(scope)),
            })
    };
    let missing = |scope: &&str| references.iter().any(|reference| reads(reference, scope)) && !is_provided(scope);
    sources.extend(SCOPES.into_iter().filter(missing).map(|scope| synced::module(scope, None)));
    rego::parse(sources)
}

/// The kinds that a rule reads from such a module. One that is not gathered would look absent.
pub fn synced_kinds(modules: &Modules, reaches: &[Reach], declared: &[Kind]) -> Result<Vec<Kind>, String> {
    let mut kinds = Vec::new();
    for scope in SCOPES.into_iter().filter(|scope| modules.reach(&path(scope)).host_functions.contains(FUNCTION)) {
        for reference in reaches.iter().flat_map(|reach| &reach.data_refs).filter(|own| reads(own, scope)) {
            match synced::kind_at(&reference[1..])? {
                None if declared.is_empty() => {
                    return Err("it does not say which kinds it reads from data.inventory; list them under \
                                `custom.inventory` in the package's METADATA, or give that data with -d"
                        .to_owned());
                }
                kind => kinds.extend(kind),
            }
        }
    }
    Ok(kinds)
}

/// Takes out the rules that read nothing but a review: given an object, they would pass it or fail it blindly.
/// Beside constraints they are the templates' sources, and come back as notices. Alone they are a mistake.
pub fn drop_template_sources(candidates: &mut Vec<Candidate>, modules: &Modules) -> Result<Vec<String>, Vec<Problem>> {
    const CAUSE: &str = "reads only input.review, which is given to a ConstraintTemplate's Rego alone";
    let is_source = |candidate: &mut Candidate| {
        let reaches = || candidate.entries.iter().map(|entry| modules.reach(&entry.path));
        !candidate.rule.builtin
            && candidate.rule.constraint.is_none()
            && reaches().any(|reach| reach.review_input)
            && !reaches().any(|reach| reach.other_input)
    };
    let sources: Vec<Candidate> = candidates.extract_if(.., is_source).collect();
    if sources.is_empty() || candidates.iter().any(|candidate| candidate.rule.constraint.is_some()) {
        return Ok(sources.iter().map(|source| format!("{} is not run: it {CAUSE}", source.rule.id)).collect());
    }
    let refuse = |Candidate { rule, entries, .. }: &Candidate| {
        let message = format!("{} {CAUSE}; load its template and a Constraint instead", rule.id);
        Problem::at(&entries[0].file, entries[0].line, message)
    };
    Err(sources.iter().map(refuse).collect())
}
