//! Tells which parts of `input`, and of the results of host functions, a rule depends on.
//!
//! The answer is sound: a value that cannot be followed further counts as read whole. Each rule is
//! summarised once, after the rules that it uses, and a summary has a bounded size.

mod place;
mod tracer;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ast::{Definition, RuleId};
use super::rules::Rules;
pub use place::Root;
use place::{Base, Place, Usage, Usages};
pub use tracer::Summary;

/// A part of a value that a rule depends on, with all that is below it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Read {
    pub root: Root,
    pub path: Vec<String>,
}

/// The summary of each rule. `order` has each rule after those that it uses.
pub fn summarise_all(
    rules: &Rules,
    definitions: &[Vec<Definition>],
    order: impl IntoIterator<Item = RuleId>,
) -> Vec<Summary> {
    let mut summaries = vec![Summary::default(); definitions.len()];
    for id in order {
        summaries[id] = Summary::of(rules, &summaries, &definitions[id]);
    }
    summaries
}

/// Gathers the reads of several rules.
#[derive(Default)]
pub struct ReadSet {
    usages: BTreeMap<Read, Usage>,
    has_mock: bool,
}

impl ReadSet {
    /// Adds a rule that is used by another, which has accounted for its arguments and result.
    pub fn add_used(&mut self, summary: &Summary) {
        self.add_usages(&summary.fixed);
        self.has_mock |= summary.has_mock;
    }

    /// Adds a rule whose arguments may be anything, and whose result is used whole.
    pub fn add_entry(&mut self, summary: &Summary) {
        self.add_used(summary);
        self.add_usages(&summary.by_arguments);
        for place in &summary.result {
            self.add(place, Usage::Whole);
        }
    }

    /// The reads, given the host functions that the rules call.
    pub fn finish(mut self, host_functions: &BTreeSet<String>) -> BTreeSet<Read> {
        // A mock is handed the arguments of calls at any depth, and those are not followed.
        if self.has_mock {
            let hosts = host_functions.iter().cloned().map(Root::Host);
            for root in hosts.chain([Root::Input]) {
                self.add(&Place::at(Base::Root(root)), Usage::Whole);
            }
        }
        let mut reads = BTreeSet::new();
        let mut usages = self.usages.into_iter().peekable();
        while let Some((read, usage)) = usages.next() {
            // What is below a place sorts right after it, and implies that the place is there.
            let is_implied = usages.peek().is_some_and(|(next, _)| read.contains(next));
            if usage == Usage::Whole || !is_implied {
                reads.insert(read);
            }
        }
        reads
    }

    fn add_usages(&mut self, usages: &Usages) {
        for (place, usage) in usages.iter() {
            self.add(place, usage);
        }
    }

    fn add(&mut self, place: &Place, usage: Usage) {
        let Base::Root(root) = &place.base else {
            return;
        };
        let read = Read {
            root: root.clone(),
            path: place.constant_keys(),
        };
        let is_cut = read.path.len() < place.keys.len();
        let usage = if is_cut { Usage::Whole } else { usage };
        let known = self.usages.entry(read).or_insert(usage);
        *known = usage.max(*known);
    }
}

impl Read {
    fn contains(&self, other: &Self) -> bool {
        self.root == other.root && other.path.starts_with(&self.path)
    }
}
