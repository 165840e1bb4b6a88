//! Gives `data.inventory` to plain Rego that reads it, as policies do that were written for both
//! conftest and Gatekeeper.

use crate::engine::synced::{self, FUNCTION, SCOPES};
use crate::model::kinds::Kind;
use crate::model::{Fields, Problem, Value};
use crate::rego::{self, Modules, Outline, Reach, Source};

/// Parses the sources, with a module for each scope that they read and that nothing provides.
pub fn parse(mut sources: Vec<Source>, data: &Value) -> Result<Modules, Vec<Problem>> {
    let mut plain = sources.iter().filter(|source| source.namespace.is_none());
    if !plain.any(|source| source.text.contains("data.inventory")) {
        return rego::parse(sources);
    }
    let modules = rego::parse(sources.clone())?;
    let references = modules.reach(&[]).data_refs;
    for scope in SCOPES {
        let is_read = references
            .iter()
            .any(|reference| is_in_scope(reference, scope));
        if is_read && !is_provided(scope, &modules, data) {
            sources.push(synced::module(scope, None));
        }
    }
    rego::parse(sources)
}

/// The kinds that are read from such a module, with `None` for one that is not a constant.
pub fn synced_kinds(modules: &dyn Outline, reach: &Reach) -> Result<Vec<Option<Kind>>, String> {
    let mut kinds = Vec::new();
    if !reach.host_functions.contains(FUNCTION) {
        return Ok(kinds);
    }
    for scope in SCOPES {
        if !modules
            .reach(&path(scope))
            .host_functions
            .contains(FUNCTION)
        {
            continue;
        }
        for reference in reach.data_refs.iter().filter(|own| is_in_scope(own, scope)) {
            kinds.push(synced::kind_at(&reference[1..])?);
        }
    }
    Ok(kinds)
}

fn is_provided(scope: &str, modules: &Modules, data: &Value) -> bool {
    *data.at(&["inventory", scope]) != Value::Undefined
        || modules
            .packages()
            .iter()
            .any(|package| match &package.path[..] {
                [only] if only == "inventory" => {
                    package.rules.iter().any(|rule| rule.name == scope)
                }
                own => own.starts_with(&path(scope)),
            })
}

fn path(scope: &str) -> [String; 2] {
    ["inventory", scope].map(String::from)
}

fn is_in_scope(reference: &[Option<String>], scope: &str) -> bool {
    reference.starts_with(&path(scope).map(Some))
}
