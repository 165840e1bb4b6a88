//! The entries of one rule.

use crate::engine::kinds::entry::{Entries, Entry};
use crate::model::Severity;

pub struct RegoRule {
    pub results: Vec<ResultsEntry>,
    /// conftest's `exception`: lists of the suffixes whose results do not count.
    pub exception: Option<Entry>,
    /// `skip`, by which a built-in rule says why it passed over an object.
    pub skip: Option<Entry>,
    /// It was written for a ConstraintTemplate.
    pub is_template_source: bool,
}

/// A set of results, such as `deny_root`.
pub struct ResultsEntry {
    pub entry: Entry,
    pub severity: Severity,
    /// `root`, for `deny_root`.
    pub suffix: String,
}

impl RegoRule {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let results = self.results.iter().map(|results| &results.entry);
        results.chain(&self.exception).chain(&self.skip)
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        let results = self.results.iter_mut().map(|results| &mut results.entry);
        results.chain(&mut self.exception).chain(&mut self.skip)
    }

    pub fn register(&mut self, entries: &mut Entries) {
        for entry in self.entries_mut() {
            entries.register(entry);
        }
    }
}
