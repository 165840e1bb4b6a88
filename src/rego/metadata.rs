//! `# METADATA` blocks, and the constants that `rego.metadata.*` stand for.

use super::rules::Rules;
use super::tree::{Annotation, Mistake, Module};
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, Problem, Value};
use crate::yaml::Settings;

fn read(module: &Module, annotation: &Annotation) -> Result<Option<Settings>, Problem> {
    let documents = Settings::all(&module.file, annotation.line, &annotation.yaml);
    let named = |problem: Problem| Problem {
        message: format!("METADATA: {}", problem.message),
        ..problem
    };
    Ok(documents.map_err(named)?.into_iter().next())
}

pub fn of_package(module: &Module) -> Result<Option<Settings>, Problem> {
    let blocks: Vec<_> = module
        .annotations
        .iter()
        .map(|block| read(module, block))
        .collect::<Result<_, _>>()?;
    Ok(blocks
        .into_iter()
        .flatten()
        .find(|block| block.value.field("scope").str() != "subpackages"))
}

/// A block as OPA hands it to a policy.
fn normal(block: &Value, scope: &str) -> Value {
    let each = |list: &Value, spelt_out: fn(&str) -> Value| {
        array(
            list.items()
                .iter()
                .map(|item| item.text().map_or_else(|| item.clone(), spelt_out)),
        )
    };
    let fields = block
        .entries()
        .filter(|(_, value)| !value.is_absent())
        .filter_map(|(key, value)| match key {
            "authors" => Some((key, each(value, author))),
            "related_resources" => Some((
                key,
                each(value, |address| object([("ref", address.into())])),
            )),
            "entrypoint" => value.is_true().then(|| (key, value.clone())),
            "custom" | "description" | "organizations" | "schemas" | "scope" | "title" => {
                Some((key, value.clone()))
            }
            _ => None,
        });
    object([("scope", scope.into())].into_iter().chain(fields))
}

/// `Name <address>`, or either part alone.
fn author(text: &str) -> Value {
    let mut words: Vec<_> = text.split_whitespace().collect();
    let email = words
        .last()
        .and_then(|last| last.strip_prefix('<')?.strip_suffix('>'));
    words.truncate(words.len() - usize::from(email.is_some()));
    object([
        (
            "name",
            or_undefined((!words.is_empty()).then(|| words.join(" "))),
        ),
        ("email", or_undefined(email)),
    ])
}

fn values(module: &Module, annotations: &[Annotation], scope: &str) -> Result<Vec<Value>, Mistake> {
    let mut values = Vec::new();
    for annotation in annotations {
        let block = read(module, annotation);
        let block = block.map_err(|problem| Mistake {
            line: annotation.line,
            message: problem.message,
        })?;
        values.extend(block.map(|block| normal(&block.value, scope)));
    }
    Ok(values)
}

pub fn rule(
    _: &Rules,
    module: &Module,
    _: &[String],
    annotations: &[Annotation],
) -> Result<Value, Mistake> {
    let mut blocks = values(module, annotations, "rule")?.into_iter();
    Ok(blocks
        .rfind(|block| block.field("scope").str() == "rule")
        .unwrap_or_else(Value::new_object))
}

pub fn chain(
    rules: &Rules,
    module: &Module,
    name: &[String],
    annotations: &[Annotation],
) -> Result<Value, Mistake> {
    let link = |path: &[String], block| {
        object([
            ("annotations", block),
            ("path", array(path.iter().cloned())),
        ])
    };
    let path = [&module.package[..], name].concat();
    let is_of = |block: &Value, scope| block.field("scope").str() == scope;
    let own = values(module, annotations, "rule")?
        .into_iter()
        .rev()
        .filter(|block| is_of(block, "rule"));
    let mut links: Vec<_> = own.map(|block| link(&path, block)).collect();
    if links.is_empty() {
        links.push(link(&path, Value::Undefined));
    }
    for (module, annotation) in rules
        .at(&path)
        .iter()
        .flat_map(|id| &rules.all[*id].annotations)
    {
        let blocks = values(
            &rules.modules[*module],
            std::slice::from_ref(annotation),
            "rule",
        )?;
        links.extend(
            blocks
                .into_iter()
                .filter(|block| is_of(block, "document"))
                .map(|block| link(&path, block)),
        );
    }
    for length in (1..=module.package.len()).rev() {
        for outer in rules
            .modules
            .iter()
            .filter(|outer| outer.package == module.package[..length])
        {
            let mut blocks = values(outer, &outer.annotations, "package")?;
            blocks.retain(|block| length == module.package.len() || is_of(block, "subpackages"));
            links.extend(blocks.into_iter().map(|block| link(&outer.package, block)));
        }
    }
    Ok(array(links))
}
