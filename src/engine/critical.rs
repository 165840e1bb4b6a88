//! Asks the built-in policies which DaemonSets are critical, so that a report marks the ones that the rules mean.

use super::catalog::{Entry, Role};
use super::{Context, Engine, Subject};
use crate::model::{Fields, Problem};
use crate::rego::{Modules, Source};

const PACKAGE: [&str; 2] = ["moorline", "criticality"];
const MODULE: &str = "package moorline.criticality

import rego.v1

import data.moorline.shared.critical

reason := critical.declared(input)
";

pub(super) fn source() -> Source {
    Source {
        file: "built-in:criticality.rego".to_owned(),
        text: MODULE.to_owned(),
        lines_before: 0,
        namespace: None,
    }
}

pub(super) fn entry(modules: &Modules) -> Option<Entry> {
    let package = modules
        .packages()
        .iter()
        .find(|package| package.path == PACKAGE)?;
    Some(Entry::new(package, package.rules.first()?, Role::Value))
}

impl Engine {
    /// Whether it was loaded with [`super::Options::picture`].
    pub fn serves_picture(&self) -> bool {
        self.criticality.is_some()
    }

    /// What declares this DaemonSet critical, as a clause.
    pub fn why_critical(
        &self,
        subject: &Subject,
        context: &Context,
    ) -> Result<Option<String>, Problem> {
        let Some(entry) = self.criticality else {
            return Ok(None);
        };
        Ok(self
            .value(entry, subject, context)
            .0?
            .text()
            .map(str::to_owned))
    }
}
