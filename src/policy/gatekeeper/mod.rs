//! Gatekeeper's objects, read from files and checked: templates, constraints, and what configures them.

mod constraint;
mod document;
mod expansion;
mod matching;
mod schema;
mod sync;
mod template;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use constraint::{Action, Constraint, Point};
pub use document::{Document, is_mentioned_in};
pub use expansion::{Expansion, Expansions};
pub use matching::{Candidate, is_namespace};
pub use sync::Setup;
pub use template::{NAMESPACE_PREFIX, Template};

use crate::model::text::did_you_mean;
use crate::model::{Fields, Problem};
use document::Role;

#[derive(Debug, Default)]
pub struct Objects {
    /// By the kind of their constraints.
    pub templates: BTreeMap<String, Template>,
    pub constraints: Vec<Arc<Constraint>>,
    pub expansions: Expansions,
    pub setup: Setup,
}

impl Objects {
    /// `as_gator` lets pass what only the API server would refuse: a parameter that the schema does not name.
    pub fn read(documents: &[Document], as_gator: bool) -> Result<Self, Vec<Problem>> {
        let (mut objects, mut problems) = (Self::default(), Vec::new());
        let documents = distinct(documents, &mut problems);
        let having = |role| {
            documents
                .iter()
                .copied()
                .filter(move |document| document.role() == Some(role))
        };
        for document in having(Role::Template) {
            match Template::read(document) {
                Ok(template) => drop(objects.templates.insert(template.kind.clone(), template)),
                Err(problem) => problems.push(problem),
            }
        }
        for document in having(Role::Constraint) {
            let kind = document.kind();
            match objects.templates.get(kind) {
                Some(template) => match Constraint::read(document, template, as_gator) {
                    Ok(constraint) => objects.constraints.push(Arc::new(constraint)),
                    Err(problem) => problems.push(problem),
                },
                // Its template is broken, and that has been said.
                None if having(Role::Template)
                    .any(|template| template::kind_of(template) == kind) => {}
                None => {
                    let hint = did_you_mean(kind, objects.templates.keys().map(String::as_str));
                    problems.push(document.refuse(
                        &["kind"],
                        format!("no ConstraintTemplate defines its kind{hint}"),
                    ));
                }
            }
        }
        problems
            .extend(having(Role::Setup).filter_map(|document| objects.setup.add(document).err()));
        problems.extend(
            having(Role::Expansion).filter_map(|document| objects.expansions.add(document).err()),
        );
        if problems.is_empty() {
            Ok(objects)
        } else {
            Err(problems)
        }
    }
}

/// A copy of a template or a constraint is harmless. Of two that differ, a cluster would keep whichever came last.
fn distinct<'a>(documents: &'a [Document], problems: &mut Vec<Problem>) -> Vec<&'a Document> {
    let mut known = BTreeMap::new();
    let is_first = |document: &&'a Document| {
        let name = match document.role() {
            Some(Role::Template) => template::kind_of(document).to_owned(),
            Some(Role::Setup) => return true,
            _ => document.name(),
        };
        let first: &Document = known.entry((document.kind(), name)).or_insert(*document);
        if first.value().field("spec") != document.value().field("spec") {
            let place = format!("{}:{}", first.file(), first.line());
            problems.push(document.refuse(&[], format!("{place} defines it too, and differently")));
        }
        std::ptr::eq(first, *document)
    };
    documents.iter().filter(is_first).collect()
}

#[cfg(test)]
mod tests;
