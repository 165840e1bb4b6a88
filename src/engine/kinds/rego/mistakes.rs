//! Rego that loads, and probably passes everything. Each may be meant, so it gets only a notice.

use crate::engine::kinds::entrypoint::is_of_template;
use crate::model::{FieldPath, Fields};
use crate::rego::names::result_rules;
use crate::rego::{Outline, Package, Reach, Root};

/// What policies for OPA's own admission webhook read of `input.request`.
const REQUEST_FIELDS: [&str; 5] = ["kind", "object", "oldObject", "operation", "userInfo"];

/// For a rule that takes `input` to be an AdmissionReview.
pub fn reading_a_review(id: &str, reaches: &[Reach]) -> Option<String> {
    let reads = reaches.iter().flat_map(|reach| &reach.reads);
    let mut of_input = reads.filter(|read| read.root == Root::Input);
    let field = of_input.find_map(|read| match &read.path[..] {
        [top, field, ..] if top == "request" && REQUEST_FIELDS.contains(&&**field) => Some(field),
        _ => None,
    })?;
    Some(format!(
        "{id} reads input.request.{field}, but `input` is the object; the request is `lib.request`"
    ))
}

/// For each package that has a rule's METADATA and no results, as when `deny` is misspelt.
pub fn packages_without_results(modules: &impl Outline) -> Vec<String> {
    let packages = modules.packages().iter();
    let plain = packages.filter(|package| !is_of_template(package));
    plain.filter_map(without_results).collect()
}

fn without_results(package: &Package) -> Option<String> {
    let block = package.metadata.as_ref()?;
    let mut keys = ["id", "kinds"].into_iter();
    let key = keys.find(|key| !block.value.at(&["custom", key]).is_absent())?;
    if result_rules(package).next().is_some() {
        return None;
    }
    let name = package.path.join(".");
    let cause = format!("package {name} is not run: it has no `deny`, `violation` or `warn` rule");
    let problem = block.problem(&FieldPath::of(&["custom", key]), cause);
    Some(problem.to_string())
}
