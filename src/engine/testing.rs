//! Runs Rego for its author: `test_` rules and single queries.

use std::rc::Rc;

use super::catalog::{Entry, Role};
use super::host::{Functions, World};
use super::{Context, Engine, Options, Policies, Subject};
use crate::config::Config;
use crate::model::{Fields, Problem, Value};
use crate::rego::{FileCoverage, Modules, Package, Shape, Source};

pub(super) const QUERY_PACKAGE: &str = "moorline_query";

/// An engine that can also evaluate tests or a query.
pub struct Harness {
    pub engine: Engine,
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

fn probes(modules: &Modules, wanted: impl Fn(&Package, &str) -> bool) -> Vec<(Entry, String)> {
    let of_package = |package: &Package| -> Vec<(Entry, String)> {
        let tested = package.path.join(".").trim_end_matches("_test").to_owned();
        let rules = package
            .rules
            .iter()
            .filter(|info| info.shape != Shape::Function && wanted(package, &info.name));
        rules
            .map(|info| (Entry::new(package, info, Role::Value), tested.clone()))
            .collect()
    };
    modules
        .packages()
        .iter()
        .filter(|package| !super::gatekeeper::is_embedded(package))
        .flat_map(of_package)
        .collect()
}

impl Engine {
    /// The value of one entry, which may be undefined, and what was printed.
    pub(super) fn value(
        &self,
        probe: usize,
        subject: &Subject,
        context: &Context,
    ) -> (Result<Value, Problem>, Vec<String>) {
        let functions = Functions::new(World::new(&self.catalog, context.inventory, subject));
        let mut run = self.program.run(
            subject.object,
            &[probe],
            Rc::new(functions),
            self.time_limit,
        );
        let value = run
            .results
            .pop()
            .map_or(Ok(Value::Undefined), |(_, result)| {
                result.map_err(|failure| failure.problem)
            });
        (value, run.prints)
    }
}

impl Harness {
    pub fn for_tests(
        policies: Policies,
        config: Config,
        options: &Options,
    ) -> Result<Self, Vec<Problem>> {
        let tests = |modules: &Modules| {
            probes(modules, |_, name| {
                name.starts_with("test_") || name.starts_with("todo_test_")
            })
        };
        Ok(Self {
            engine: Engine::assemble(policies, config, options, Some(&tests))?,
        })
    }

    /// The query is one Rego expression, in which `lib` is the library.
    pub fn for_query(
        mut policies: Policies,
        config: Config,
        options: &Options,
        query: &str,
    ) -> Result<Self, Vec<Problem>> {
        let import = if query.contains("lib") {
            "import data.moorline.lib; "
        } else {
            ""
        };
        let text = format!("package {QUERY_PACKAGE}; import rego.v1; {import}").replace("; ", "\n");
        let text = format!("{text}result := value if {{\nvalue := {query}\n}}\n");
        policies.modules.push(Source {
            file: "query".to_owned(),
            text,
            lines_before: 0,
            namespace: None,
        });
        let result =
            |modules: &Modules| probes(modules, |package, _| package.path == [QUERY_PACKAGE]);
        let on_no_line = |problem: Problem| {
            if problem.file.as_deref() == Some("query") {
                Problem {
                    line: None,
                    ..problem
                }
            } else {
                problem
            }
        };
        let options = Options {
            builtin: options.builtin && query.contains("moorline.rules"),
            ..options.clone()
        };
        let engine = Engine::assemble(policies, config, &options, Some(&result));
        Ok(Self {
            engine: engine
                .map_err(|problems| problems.into_iter().map(on_no_line).collect::<Vec<_>>())?,
        })
    }

    /// Each test or query, as a number for [`Self::run_test`] and a name.
    pub fn probes(&self) -> impl Iterator<Item = (usize, String)> {
        let entries = self.engine.catalog.entries.iter().enumerate();
        entries
            .filter(|(_, entry)| entry.role == Role::Value)
            .map(|(position, entry)| (position, format!("data.{}", entry.path.join("."))))
    }

    /// The query's value, which may be undefined, and what was printed. Neither holds the values of a Secret.
    pub fn query(
        &self,
        subject: &Subject,
        context: &Context,
    ) -> (Result<Value, Problem>, Vec<String>) {
        let object = &crate::inventory::without_secret_values(subject.object);
        self.engine.value(
            self.engine.catalog.entries.len() - 1,
            &Subject { object, ..*subject },
            context,
        )
    }

    pub fn run_test(&self, probe: usize, context: &Context) -> TestResult {
        let Entry {
            path, file, line, ..
        } = &self.engine.catalog.entries[probe];
        let (verdict, prints) = if path.last().is_some_and(|name| name.starts_with("todo_")) {
            (Verdict::Skipped, Vec::new())
        } else {
            let (value, prints) = self.engine.value(
                probe,
                &Subject {
                    object: &Value::Undefined,
                    file: None,
                    request: None,
                },
                context,
            );
            (
                value.map_or_else(
                    |problem| Verdict::Failed(problem.to_string()),
                    |value| verdict(&value),
                ),
                prints,
            )
        };
        TestResult {
            name: format!("data.{}", path.join(".")),
            file: file.clone(),
            line: *line,
            verdict,
            prints,
        }
    }

    /// Of the user's own modules, tests aside.
    pub fn coverage(&self) -> Vec<FileCoverage> {
        let mut files = self.engine.program.coverage();
        files.retain(|coverage| {
            !coverage.file.starts_with("built-in:") && !coverage.file.ends_with("_test.rego")
        });
        files
    }
}

/// As in OPA, a test passes if it is true, and a test with cases (`test_x[name]`) if it has some and each is.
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
