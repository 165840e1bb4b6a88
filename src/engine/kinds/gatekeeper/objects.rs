//! Gatekeeper's objects, read from documents and checked: templates, constraints, and what
//! configures them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::constraint::Constraint;
use super::expansion::Expansions;
use super::mutators::{self, Mutator};
use super::setup::Setup;
use super::template::{Template, kind_of};
use crate::model::Problem;
use crate::model::text::did_you_mean;
use crate::policy::{Document, Role, distinct};

#[derive(Debug, Default)]
pub struct Objects {
    /// By the kind of their constraints.
    pub templates: BTreeMap<String, Template>,
    pub constraints: Vec<Arc<Constraint>>,
    pub expansions: Expansions,
    pub setup: Setup,
    pub mutators: Vec<Arc<Mutator>>,
    /// Of the mutators that cannot run.
    pub notices: Vec<String>,
}

impl Objects {
    /// `as_gator` lets pass what only the API server would refuse, such as an unknown parameter.
    pub fn read(documents: &[Document], as_gator: bool) -> Result<Self, Vec<Problem>> {
        let mut objects = Self::default();
        let mut problems = Vec::new();
        let (mutators, documents): (Vec<_>, Vec<_>) = documents
            .iter()
            .cloned()
            .partition(|document| document.role() == Some(Role::Mutator));
        objects.mutators = mutators::read_all(&mutators, &mut objects.notices);
        let mut documents = distinct(&documents, identity, &mut problems);
        documents.sort_by_key(|document| document.role() != Some(Role::Template));
        for document in &documents {
            let added = match document.role() {
                Some(Role::Template) => objects.add_template(document),
                Some(Role::Constraint) => objects.add_constraint(document, &documents, as_gator),
                Some(Role::Setup) => objects.setup.add(document),
                Some(Role::Expansion) => objects.expansions.add(document),
                _ => Ok(()),
            };
            problems.extend(added.err());
        }
        if problems.is_empty() {
            Ok(objects)
        } else {
            Err(problems)
        }
    }

    fn add_template(&mut self, document: &Document) -> Result<(), Problem> {
        let template = Template::read(document)?;
        self.templates.insert(template.kind.clone(), template);
        Ok(())
    }

    fn add_constraint(
        &mut self,
        document: &Document,
        all: &[&Document],
        as_gator: bool,
    ) -> Result<(), Problem> {
        let kind = document.kind();
        if let Some(template) = self.templates.get(kind) {
            let constraint = Constraint::read(document, template, as_gator)?;
            self.constraints.push(Arc::new(constraint));
            return Ok(());
        }
        // Its template is broken, and that has been said.
        if all
            .iter()
            .any(|other| other.role() == Some(Role::Template) && kind_of(other) == kind)
        {
            return Ok(());
        }
        let hint = did_you_mean(kind, self.templates.keys().map(String::as_str));
        Err(document.refuse(
            &["kind"],
            format!("no ConstraintTemplate defines its kind{hint}"),
        ))
    }
}

/// A cluster knows a template by the kind of its constraints.
fn identity(document: &Document) -> String {
    match document.role() {
        Some(Role::Template) => kind_of(document).to_owned(),
        _ => document.name(),
    }
}
