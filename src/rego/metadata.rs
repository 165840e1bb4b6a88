//! `# METADATA` blocks, and the constants that `rego.metadata.*` stand for.

use super::rules::Rules;
use super::tree::{Annotation, Mistake, Module};
use crate::model::value::{array, object, with_field};
use crate::model::{Fields, Problem, Value};
use crate::yaml::Settings;

fn read(module: &Module, annotation: &Annotation) -> Result<Option<Settings>, Problem> {
    let documents = Settings::all(&module.file, annotation.line, &annotation.yaml);
    let named = |problem: Problem| Problem { message: format!("METADATA: {}", problem.message), ..problem };
    Ok(documents.map_err(named)?.into_iter().next())
}

pub fn of_package(module: &Module) -> Result<Option<Settings>, Problem> {
    let blocks: Vec<_> = module.annotations.iter().map(|block| read(module, block)).collect::<Result<_, _>>()?;
    Ok(blocks.into_iter().flatten().find(|block| block.value.field("scope").str() != "subpackages"))
}

fn values(module: &Module, annotations: &[Annotation], scope: &str) -> Result<Vec<Value>, Mistake> {
    let mut values = Vec::new();
    for annotation in annotations {
        let block = read(module, annotation);
        let block = block.map_err(|problem| Mistake { line: annotation.line, message: problem.message })?;
        values.extend(block.map(|Settings { value, .. }| match value.field("scope") {
            Value::Undefined => with_field(&value, &["scope"], scope.into()),
            _ => value,
        }));
    }
    Ok(values)
}

pub fn rule(_: &Rules, module: &Module, _: &[String], annotations: &[Annotation]) -> Result<Value, Mistake> {
    let mut blocks = values(module, annotations, "rule")?.into_iter();
    Ok(blocks.rfind(|block| block.field("scope").str() == "rule").unwrap_or_else(Value::new_object))
}

pub fn chain(rules: &Rules, module: &Module, name: &[String], annotations: &[Annotation]) -> Result<Value, Mistake> {
    let link = |path: &[String], block| object([("annotations", block), ("path", array(path.iter().cloned()))]);
    let path = [&module.package[..], name].concat();
    let mut links: Vec<_> =
        values(module, annotations, "rule")?.into_iter().rev().map(|own| link(&path, own)).collect();
    if links.is_empty() {
        links.push(link(&path, Value::Undefined));
    }
    for length in (1..=module.package.len()).rev() {
        for outer in rules.modules.iter().filter(|outer| outer.package == module.package[..length]) {
            let mut blocks = values(outer, &outer.annotations, "package")?;
            blocks.retain(|block| length == module.package.len() || block.field("scope").str() == "subpackages");
            links.extend(blocks.into_iter().map(|block| link(&outer.package, block)));
        }
    }
    Ok(array(links))
}
