//! Refuses a bundle whose rules exist only in a compiled form, since Moorline runs only Rego.
//!
//! `opa build -t wasm` takes each entrypoint out of its module, so the Rego that stays would load
//! and find nothing. `opa build -t plan` keeps the modules whole.

use super::file::{File, is_document, is_module, is_wasm};
use super::source::Bundle;
use crate::model::Fields;
use crate::model::text::some_of;
use crate::yaml::json;

const PLAN: &str = "plan.json";

pub fn require_sources(bundle: &Bundle) -> Result<(), String> {
    let entrypoints = &bundle.manifest.wasm_entrypoints;
    if !entrypoints.is_empty() {
        return Err(refusal(entrypoints, "policy.wasm"));
    }
    let files: Vec<&File> = bundle.files.iter().flatten().collect();
    let has_policies = files.iter().any(|file| may_hold_policies(file));
    if !has_policies && let Some(wasm) = files.iter().find(|file| is_wasm(&file.name)) {
        return Err(refusal(&[], &wasm.name));
    }
    let Some(plan) = files.iter().find(|file| is_plan(file)) else {
        return Ok(());
    };
    let modules = files.iter().filter(|file| is_module(&file.name));
    let packages: Vec<String> = modules.filter_map(|file| package_path(file)).collect();
    let mut entrypoints = plan_entrypoints(plan);
    entrypoints.retain(|entrypoint| !has_source(entrypoint, &packages));
    if entrypoints.is_empty() {
        Ok(())
    } else {
        Err(refusal(&entrypoints, PLAN))
    }
}

fn may_hold_policies(file: &File) -> bool {
    is_module(&file.name) || (is_document(&file.name) && !file.is_bundle_data)
}

fn refusal(entrypoints: &[String], file: &str) -> String {
    let rules = match entrypoints {
        [] => String::new(),
        named => format!(" ({})", some_of(named, named.len())),
    };
    format!(
        "its rules{rules} are only in {file}, which Moorline does not run; \
         build the bundle from the Rego with `opa build -t rego`"
    )
}

fn is_plan(file: &File) -> bool {
    file.folders.is_empty() && file.name.rsplit(['/', '\\']).next() == Some(PLAN)
}

/// Empty for another tool's `plan.json`, such as Terraform's.
fn plan_entrypoints(file: &File) -> Vec<String> {
    let text = file.text().unwrap_or_default();
    let Ok(document) = json::read(text.as_bytes()) else {
        return Vec::new();
    };
    let plans = document.at(&["plans", "plans"]).items().iter();
    plans.map(|plan| plan.field("name").spelling()).collect()
}

/// The module's package as an entrypoint spells it, with a slash after each part.
fn package_path(module: &File) -> Option<String> {
    let text = module.text().ok()?;
    let clause = text
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("package"))?;
    let parts = clause
        .split_whitespace()
        .next()?
        .split(['.', '[', ']', '"', '#']);
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    Some(parts.join("/") + "/")
}

/// An entrypoint is a rule, a package, or a document above packages.
fn has_source(entrypoint: &str, packages: &[String]) -> bool {
    let path = format!("{entrypoint}/");
    packages
        .iter()
        .any(|package| path.starts_with(package) || package.starts_with(&path))
}
