//! The entrypoints of one rule.

use std::sync::Arc;

use crate::engine::kinds::entrypoint::{Entrypoint, Entrypoints};
use crate::model::Severity;
use crate::rego::{Precompiled, Program};

pub struct RegoRule {
    pub results: Vec<ResultsEntrypoint>,
    /// conftest's `exception`: lists of the suffixes whose results do not count.
    pub exception: Option<Entrypoint>,
    /// `skip`, by which a built-in rule says why it passed over an object.
    pub skip: Option<Entrypoint>,
    /// It was written for a ConstraintTemplate.
    pub is_template_source: bool,
    /// That of a Policy object, or of the precompiled rules. Other rules share one.
    pub program: Option<Arc<Program>>,
}

/// A set of results, such as `deny_root`.
pub struct ResultsEntrypoint {
    pub entrypoint: Entrypoint,
    pub severity: Severity,
    /// `root`, for `deny_root`.
    pub suffix: String,
}

impl RegoRule {
    pub fn entrypoints(&self) -> impl Iterator<Item = &Entrypoint> {
        let results = self.results.iter().map(|results| &results.entrypoint);
        results.chain(&self.exception).chain(&self.skip)
    }

    pub fn entrypoints_mut(&mut self) -> impl Iterator<Item = &mut Entrypoint> {
        let results = self
            .results
            .iter_mut()
            .map(|results| &mut results.entrypoint);
        results.chain(&mut self.exception).chain(&mut self.skip)
    }

    pub fn find_in(&mut self, built_in: &Precompiled) {
        for entrypoint in self.entrypoints_mut() {
            entrypoint.find_in(built_in);
        }
        self.program = Some(built_in.program.clone());
    }

    pub fn register(&mut self, entrypoints: &mut Entrypoints) {
        for entrypoint in self.entrypoints_mut() {
            entrypoints.register(entrypoint);
        }
    }
}
