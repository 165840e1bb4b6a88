//! What a rule uses, itself or through others, as far as can be told without running it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::ast::{DataPattern, Definition, RuleId};
use super::reads::{Read, ReadSet, Root, Summary};
use super::rules::Rules;
use super::uses::{self, Uses};

/// What a rule uses, itself or through others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    pub host_functions: BTreeSet<String>,
    /// Without `data`. `None` is a key that is not a constant.
    pub data_refs: Vec<DataPattern>,
    /// Each part of `input`, or of a host function's result, that its value can depend on. Where
    /// only the presence or the type of a part matters, reads below that part stand for it.
    pub reads: BTreeSet<Read>,
    /// It reads `input[_].contents` or `.path`, as policies for `conftest --combine` do.
    pub combined_input: bool,
    /// It reads `input.review`, as a ConstraintTemplate does.
    pub review_input: bool,
    /// It reads `input` outside `review` and `parameters`, as a ConstraintTemplate would not.
    pub other_input: bool,
}

/// What is known of each rule on its own. The slices are by rule.
pub struct Analysis<'a> {
    pub rules: &'a Rules,
    pub uses: &'a [Uses],
    pub summaries: &'a [Summary],
}

impl Analysis<'_> {
    pub fn reach_of_rules(&self, ids: Vec<RuleId>) -> Reach {
        let mut reads = ReadSet::default();
        for id in &ids {
            reads.add_entry(&self.summaries[*id]);
        }
        self.reach(&Uses::default(), reads, ids)
    }

    pub fn reach_of_definition(&self, definition: &Definition) -> Reach {
        let definitions = std::slice::from_ref(definition);
        let own = Uses::of(self.rules, definitions);
        let mut reads = ReadSet::default();
        reads.add_entry(&Summary::of(self.rules, self.summaries, definitions));
        self.reach(&own, reads, own.rules.iter().copied().collect())
    }

    /// Adds all that these rules lead to, to what is used and read already.
    fn reach(&self, own: &Uses, mut reads: ReadSet, from: Vec<RuleId>) -> Reach {
        let mut reach = Reach::default();
        let mut data_refs = BTreeSet::new();
        let reached = uses::reachable(self.uses, from);
        for uses in reached.iter().map(|id| &self.uses[*id]).chain([own]) {
            reach.host_functions.extend(uses.host_functions.clone());
            reach.combined_input |= uses.combined_input;
            data_refs.extend(&uses.data_refs);
        }
        for id in reached {
            reads.add_used(&self.summaries[id]);
        }
        reach.data_refs = data_refs.into_iter().cloned().collect();
        reach.reads = reads.finish(&reach.host_functions);
        for read in reach.reads.iter().filter(|read| read.root == Root::Input) {
            match read.path.first().map(String::as_str) {
                Some("review") => reach.review_input = true,
                Some("parameters") => {}
                _ => reach.other_input = true,
            }
        }
        reach
    }
}
