//! `# METADATA` blocks, and the constants that `rego.metadata.*` stand for.

use super::ast::{Annotation, CompileError, Compiled, Module};
use super::rules::Rules;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, Problem, Value};
use crate::yaml::Settings;

/// The block that describes a module's package, and not the packages below it.
pub fn of_package(module: &Module) -> Result<Option<Settings>, Problem> {
    let mut blocks = Vec::new();
    for annotation in &module.annotations {
        blocks.extend(read(module, annotation)?);
    }
    Ok(blocks
        .into_iter()
        .find(|block| !has_scope(&block.value, "subpackages")))
}

/// The value of `rego.metadata.rule()` in a definition with these annotations.
pub fn rule(module: &Module, annotations: &[Annotation]) -> Compiled<Value> {
    let mut blocks = blocks(module, annotations, "rule")?.into_iter();
    let last = blocks.rfind(|block| has_scope(block, "rule"));
    Ok(last.unwrap_or_else(Value::new_object))
}

/// The value of `rego.metadata.chain()` in a definition with this name and these annotations.
pub fn chain(
    rules: &Rules,
    module: &Module,
    name: &[String],
    annotations: &[Annotation],
) -> Compiled<Value> {
    let path = [&module.package[..], name].concat();
    let mut own = blocks(module, annotations, "rule")?;
    own.retain(|block| has_scope(block, "rule"));
    own.reverse();
    if own.is_empty() {
        own.push(Value::Undefined);
    }
    own.extend(document_blocks(rules, &path)?);
    let mut links: Vec<_> = own.into_iter().map(|block| link(&path, block)).collect();
    for length in (1..=module.package.len()).rev() {
        let package = &module.package[..length];
        for outer in rules
            .modules
            .iter()
            .filter(|outer| outer.package == package)
        {
            for block in blocks(outer, &outer.annotations, "package")? {
                if length == module.package.len() || has_scope(&block, "subpackages") {
                    links.push(link(package, block));
                }
            }
        }
    }
    Ok(array(links))
}

/// The blocks that describe all definitions of the rule at this path.
fn document_blocks(rules: &Rules, path: &[String]) -> Compiled<Vec<Value>> {
    let mut found = Vec::new();
    if let Some(id) = rules.at(path) {
        for (module, annotation) in &rules.all[id].annotations {
            let annotations = std::slice::from_ref(annotation);
            found.extend(blocks(&rules.modules[*module], annotations, "rule")?);
        }
    }
    found.retain(|block| has_scope(block, "document"));
    Ok(found)
}

fn link(path: &[String], block: Value) -> Value {
    object([
        ("annotations", block),
        ("path", array(path.iter().cloned())),
    ])
}

fn has_scope(block: &Value, scope: &str) -> bool {
    block.field("scope").str() == scope
}

fn read(module: &Module, annotation: &Annotation) -> Result<Option<Settings>, Problem> {
    match Settings::all(&module.file, annotation.line, &annotation.yaml) {
        Ok(documents) => Ok(documents.into_iter().next()),
        Err(problem) => Err(Problem {
            message: format!("METADATA: {}", problem.message),
            ..problem
        }),
    }
}

fn blocks(
    module: &Module,
    annotations: &[Annotation],
    default_scope: &str,
) -> Compiled<Vec<Value>> {
    let mut blocks = Vec::new();
    for annotation in annotations {
        let block = read(module, annotation).map_err(|problem| CompileError {
            line: annotation.line,
            message: problem.message,
        })?;
        blocks.extend(block.map(|block| normalised(&block.value, default_scope)));
    }
    Ok(blocks)
}

/// A block as OPA hands it to a policy.
fn normalised(block: &Value, default_scope: &str) -> Value {
    let mut fields = vec![("scope", default_scope.into())];
    for (key, value) in block.entries().filter(|(_, value)| !value.is_absent()) {
        let value = match key {
            "authors" => expand_strings(value, author),
            "related_resources" => expand_strings(value, related_resource),
            "entrypoint" if value.is_true() => value.clone(),
            "custom" | "description" | "organizations" | "schemas" | "scope" | "title" => {
                value.clone()
            }
            _ => continue,
        };
        fields.push((key, value));
    }
    object(fields)
}

/// The list, with each string replaced by the object that it is short for.
fn expand_strings(list: &Value, expand: fn(&str) -> Value) -> Value {
    let items = list.items().iter();
    array(items.map(|item| item.text().map_or_else(|| item.clone(), expand)))
}

fn related_resource(address: &str) -> Value {
    object([("ref", address.into())])
}

/// `Name <address>`, or either part alone.
fn author(text: &str) -> Value {
    let mut words: Vec<_> = text.split_whitespace().collect();
    let email = words
        .last()
        .and_then(|last| last.strip_prefix('<')?.strip_suffix('>'));
    if email.is_some() {
        words.pop();
    }
    let name = (!words.is_empty()).then(|| words.join(" "));
    object([("name", or_undefined(name)), ("email", or_undefined(email))])
}
