//! Runs Rego for its author: `test_` rules and single queries.

use super::Engine;
use super::kinds::rego::{Probe, Probes, QUERY_PACKAGE};
use super::load::load_with_probes;
use super::options::{Options, Policies};
use super::subject::{Context, Subject};
use crate::config::Config;
use crate::inventory::without_secret_values;
use crate::model::{Fields, Problem, Value};
use crate::rego::{BUILT_IN, FileCoverage, Program, Source};

const QUERY_FILE: &str = "query";

/// An engine that can also evaluate tests or a query.
pub struct Harness {
    pub engine: Engine,
    probes: Vec<Probe>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// Its name starts with `todo_test_`.
    Skipped,
}

pub struct TestResult {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub verdict: Verdict,
    pub prints: Vec<String>,
}

impl Harness {
    pub fn for_tests(
        policies: Policies,
        config: Config,
        options: &Options,
    ) -> Result<Self, Vec<Problem>> {
        let (engine, probes) = load_with_probes(policies, config, options, Probes::Tests)?;
        Ok(Self { engine, probes })
    }

    /// The query is one Rego expression, in which `lib` is the library.
    pub fn for_query(
        mut policies: Policies,
        config: Config,
        options: &Options,
        query: &str,
    ) -> Result<Self, Vec<Problem>> {
        policies.modules.push(query_module(query));
        let options = Options {
            builtin: options.builtin && query.contains("moorline.rules"),
            ..options.clone()
        };
        let (engine, probes) = load_with_probes(policies, config, &options, Probes::Query)
            .map_err(without_query_lines)?;
        Ok(Self { engine, probes })
    }

    /// Each test, as a number for [`Self::run_test`] and a name.
    pub fn tests(&self) -> impl Iterator<Item = (usize, String)> {
        self.probes.iter().map(Probe::name).enumerate()
    }

    /// The query's value, which may be undefined, and what was printed. The query sees a Secret
    /// without its values.
    pub fn query(
        &self,
        subject: &Subject,
        context: &Context,
    ) -> (Result<Value, Problem>, Vec<String>) {
        let object = &without_secret_values(subject.object);
        self.evaluate(&self.probes[0], &Subject { object, ..*subject }, context)
    }

    pub fn run_test(&self, test: usize, context: &Context) -> TestResult {
        let probe = &self.probes[test];
        let mut result = TestResult {
            name: probe.name(),
            file: probe.entrypoint.file.clone(),
            line: probe.entrypoint.line,
            verdict: Verdict::Skipped,
            prints: Vec::new(),
        };
        if !probe.entrypoint.name().starts_with("todo_") {
            let (value, prints) = self.evaluate(probe, &Subject::new(&Value::Undefined), context);
            result.prints = prints;
            result.verdict = match value {
                Ok(value) => verdict(&value),
                Err(problem) => Verdict::Failed(problem.to_string()),
            };
        }
        result
    }

    /// Of the user's own modules, tests aside.
    pub fn coverage(&self) -> Vec<FileCoverage> {
        let mut files: Vec<FileCoverage> = Vec::new();
        let programs = self.engine.pipeline.kinds.programs();
        for own in programs.flat_map(Program::coverage) {
            match files.iter_mut().find(|known| known.file == own.file) {
                Some(known) => known.merge(own),
                None => files.push(own),
            }
        }
        files.retain(|FileCoverage { file, .. }| {
            !file.starts_with(BUILT_IN) && !file.ends_with("_test.rego")
        });
        files
    }

    fn evaluate(
        &self,
        probe: &Probe,
        subject: &Subject,
        context: &Context,
    ) -> (Result<Value, Problem>, Vec<String>) {
        let evaluation = self.engine.pipeline.probe(probe, subject, context);
        let value = evaluation.value.map_err(|failure| failure.problem);
        (value, evaluation.prints)
    }
}

fn query_module(query: &str) -> Source {
    let mut text = format!("package {QUERY_PACKAGE}\nimport rego.v1\n");
    if query.contains("lib") {
        text.push_str("import data.moorline.lib\n");
    }
    text.push_str(&format!("result := value if {{\nvalue := {query}\n}}\n"));
    Source {
        file: QUERY_FILE.to_owned(),
        text,
        lines_before: 0,
        namespace: None,
    }
}

/// The user never saw the module around the query, so its lines mean nothing to them.
fn without_query_lines(mut problems: Vec<Problem>) -> Vec<Problem> {
    for problem in &mut problems {
        if problem.file.as_deref() == Some(QUERY_FILE) {
            problem.line = None;
        }
    }
    problems
}

/// As in OPA, a test passes if it is true. One with cases (`test_x[name]`) needs each of them true.
fn verdict(value: &Value) -> Verdict {
    match value {
        Value::Bool(true) => Verdict::Passed,
        Value::Object(cases) if !cases.is_empty() => {
            match cases
                .iter()
                .find(|(_, case)| verdict(case) != Verdict::Passed)
            {
                Some((name, _)) => {
                    Verdict::Failed(format!("the case {} does not hold", name.spelling()))
                }
                None => Verdict::Passed,
            }
        }
        Value::Undefined | Value::Bool(false) => Verdict::Failed("it does not hold".to_owned()),
        other => Verdict::Failed(format!("it gave {}, not true", other.spelling())),
    }
}
