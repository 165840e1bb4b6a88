//! gator's Suites: finds them in files, and gives each of their cases a name, a line and a verdict.

use std::path::Path;

use rayon::prelude::*;

use super::suite_test::{Runner, Test};
use crate::engine::{Options, TestResult, Verdict};
use crate::manifest::read_text;
use crate::model::{FieldPath, Fields, Problem};
use crate::policy::{Document, mentions_gatekeeper};

/// Whether the test of this name is to run.
pub type Chosen<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub struct Suite {
    document: Document,
    tests: Vec<Test>,
}

/// The suites in a file. Most files hold none.
pub fn suites_in(file: &Path) -> Result<Vec<Suite>, Problem> {
    let text = read_text(file)?;
    if !mentions_gatekeeper(&text) {
        return Ok(Vec::new());
    }
    let documents = Document::all(&file.display().to_string(), &text)?;
    let suites = documents.into_iter().filter(Document::is_suite);
    suites.map(Suite::read).collect()
}

impl Suite {
    fn read(document: Document) -> Result<Self, Problem> {
        let tests = document.parse(&FieldPath::of(&["tests"]))?;
        Ok(Self { document, tests })
    }

    /// One result for each case, named `test/case`.
    pub fn run(&self, options: &Options, chosen: Chosen) -> Vec<TestResult> {
        let options = Options {
            builtin: false,
            as_gator: true,
            time_limit: options.time_limit,
            ..Options::default()
        };
        (0..self.tests.len())
            .into_par_iter()
            .flat_map(|index| self.run_test(index, &options, chosen))
            .collect()
    }

    fn run_test(&self, index: usize, options: &Options, chosen: Chosen) -> Vec<TestResult> {
        let test = &self.tests[index];
        let at = FieldPath::of(&["tests"]).index(index);
        let runner = Runner::new(test, Path::new(self.document.file()), options);
        let skip = test.skip || self.document.value().field("skip").is_true();
        let cases = test.cases.as_deref().unwrap_or_default();
        if test.invalid || cases.is_empty() {
            let Some(mut result) = self.unrun(test.name.clone(), &at, chosen) else {
                return Vec::new();
            };
            if !skip {
                result.verdict = verdict(runner.check_loading());
            }
            return vec![result];
        }
        let mut results = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let name = format!("{}/{}", test.name, case.name);
            let at = at.clone().key("cases").index(index);
            let Some(mut result) = self.unrun(name, &at, chosen) else {
                continue;
            };
            if !skip && !case.skip {
                result.verdict = verdict(runner.check_case(case, &mut result.prints));
            }
            results.push(result);
        }
        results
    }

    /// The result of a test or case that is skipped, or none if it was not chosen.
    fn unrun(&self, name: String, at: &FieldPath, chosen: Chosen) -> Option<TestResult> {
        let file = self.document.file();
        chosen(&format!("{file}: {name}")).then(|| TestResult {
            name,
            file: file.to_owned(),
            line: self.document.line_of(at),
            verdict: Verdict::Skipped,
            prints: Vec::new(),
        })
    }
}

fn verdict(checked: Result<(), String>) -> Verdict {
    checked.map_or_else(Verdict::Failed, |()| Verdict::Passed)
}
