//! gator's Suites. Each test loads its own template and constraint, and nothing else.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;

use crate::config::Config;
use crate::engine::{
    Context, EnforcementPoint, Engine, GatekeeperObjects, Options, Policies, Subject, TestResult,
    Verdict,
};
use crate::inventory::Inventory;
use crate::manifest::read_text;
use crate::model::text::count;
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::policy::gatekeeper::{Document, is_mentioned_in};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Test {
    name: String,
    template: String,
    constraint: String,
    expansion: Option<String>,
    /// The constraint must be refused.
    #[serde(default)]
    invalid: bool,
    #[serde(default)]
    skip: bool,
    cases: Option<Vec<Case>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    object: String,
    inventory: Option<Vec<String>>,
    #[serde(default)]
    skip: bool,
    assertions: Option<Vec<Assertion>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Assertion {
    #[serde(default)]
    violations: serde_json::Value,
    message: Option<String>,
}

pub struct Suite {
    document: Document,
    tests: Vec<Test>,
}

/// The suites in a file. Most files hold none.
pub fn suites_in(file: &Path) -> Result<Vec<Suite>, Problem> {
    let text = read_text(file)?;
    if !is_mentioned_in(&text) {
        return Ok(Vec::new());
    }
    let read = |document: Document| {
        Ok(Suite {
            tests: document.parse(&FieldPath::of(&["tests"]))?,
            document,
        })
    };
    Document::all(&file.display().to_string(), &text)?
        .into_iter()
        .filter(Document::is_suite)
        .map(read)
        .collect()
}

impl Suite {
    /// One result for each case, named `test/case`.
    pub fn run(
        &self,
        options: &Options,
        chosen: &(dyn Fn(&str) -> bool + Sync),
    ) -> Vec<TestResult> {
        let options = Options {
            builtin: false,
            as_gator: true,
            time_limit: options.time_limit,
            ..Options::default()
        };
        let tests = self.tests.par_iter().enumerate();
        tests
            .flat_map(|(index, test)| {
                self.run_test(
                    test,
                    &FieldPath::of(&["tests"]).index(index),
                    &options,
                    chosen,
                )
            })
            .collect()
    }

    fn run_test(
        &self,
        test: &Test,
        at: &FieldPath,
        options: &Options,
        chosen: &dyn Fn(&str) -> bool,
    ) -> Vec<TestResult> {
        let (file, skip) = (
            self.document.file(),
            test.skip || self.document.value().field("skip").is_true(),
        );
        let result = |name: String,
                      at: &FieldPath,
                      skip: bool,
                      check: &dyn Fn(&mut Vec<String>) -> Result<(), String>| {
            chosen(&format!("{file}: {name}")).then(|| {
                let mut prints = Vec::new();
                let verdict = if skip {
                    Verdict::Skipped
                } else {
                    check(&mut prints).map_or_else(Verdict::Failed, |()| Verdict::Passed)
                };
                TestResult {
                    name,
                    file: file.to_owned(),
                    line: self.document.line_of(at),
                    verdict,
                    prints,
                }
            })
        };
        let engine = std::cell::LazyCell::new(|| {
            let policies = Policies {
                gatekeeper: self.policies(test)?,
                ..Policies::default()
            };
            Engine::load(policies, Config::default(), options).map_err(lines)
        });
        let engine = || engine.as_ref().map_err(Clone::clone);
        let cases = test.cases.as_deref().unwrap_or_default();
        if test.invalid || cases.is_empty() {
            let check = |_: &mut _| {
                if test.invalid {
                    self.is_refused(test)
                } else {
                    engine().map(drop)
                }
            };
            return Vec::from_iter(result(test.name.clone(), at, skip, &check));
        }
        let run = |(index, case): (usize, &Case)| {
            let (name, at) = (
                format!("{}/{}", test.name, case.name),
                at.clone().key("cases").index(index),
            );
            result(name, &at, skip || case.skip, &|prints| {
                self.check(engine()?, case, prints)
            })
        };
        cases.iter().enumerate().filter_map(run).collect()
    }

    fn documents(&self, relative: &str) -> Result<Vec<Document>, String> {
        let file = Path::new(self.document.file()).with_file_name(relative);
        let documents =
            read_text(&file).and_then(|text| Document::all(&file.display().to_string(), &text));
        match documents.map_err(|problem| problem.to_string())? {
            none if none.is_empty() => Err(format!("{}: it holds no object", file.display())),
            documents => Ok(documents),
        }
    }

    fn policies(&self, test: &Test) -> Result<Vec<Document>, String> {
        let files = [&test.template, &test.constraint]
            .into_iter()
            .chain(&test.expansion);
        Ok(files
            .map(|file| self.documents(file))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    /// For the constraint's own fault: a template that is broken, or of another kind, proves nothing.
    fn is_refused(&self, test: &Test) -> Result<(), String> {
        let templates = GatekeeperObjects::read(&self.documents(&test.template)?, true)
            .map_err(lines)?
            .templates;
        let has_template = self
            .documents(&test.constraint)?
            .iter()
            .all(|own| templates.contains_key(own.kind()));
        match GatekeeperObjects::read(&self.policies(test)?, true) {
            Ok(_) => Err("the constraint is valid, and the test says that it is not".to_owned()),
            Err(_) if has_template => Ok(()),
            Err(problems) => Err(lines(problems)),
        }
    }

    fn check(&self, engine: &Engine, case: &Case, prints: &mut Vec<String>) -> Result<(), String> {
        let assertions = case
            .assertions
            .as_deref()
            .filter(|all| !all.is_empty())
            .ok_or("a case needs `assertions`")?;
        let given = self.documents(&case.object)?;
        let [given] = &given[..] else {
            return Err(format!(
                "{}: a case takes one object, not {}",
                case.object,
                given.len()
            ));
        };
        let request = (given.kind() == "AdmissionReview").then(|| given.value().field("request"));
        let object = request.map_or(given.value(), reviewed);
        if object.field("kind").str().is_empty() {
            return Err(format!("{}: it holds no object with a `kind`", case.object));
        }
        let mut inventory = Inventory::new(engine.needs());
        for file in case.inventory.iter().flatten() {
            inventory.extend(
                self.documents(file)?
                    .iter()
                    .flat_map(|held| engine.needs().entries(held.value(), None)),
            );
        }
        let inventory = Arc::new(inventory);
        let subject = Subject {
            request: request.unwrap_or(&Value::Undefined),
            ..Subject::new(object)
        };
        let outcome = engine.evaluate(&subject, &Context::new(&inventory, EnforcementPoint::Check));
        *prints = outcome.prints;
        if !outcome.errors.is_empty() {
            return Err(lines(outcome.errors));
        }
        let findings = outcome
            .findings
            .iter()
            .chain(outcome.suppressed.iter().map(|silenced| &silenced.finding));
        let messages: Vec<&str> = findings.map(|finding| finding.message.as_str()).collect();
        assertions
            .iter()
            .try_for_each(|assertion| assertion.check(&messages))
    }
}

/// A request to delete has only the old object.
fn reviewed(request: &Value) -> &Value {
    let is_gone =
        request.field("operation").str() == "DELETE" || request.field("object").is_absent();
    request.field(if is_gone { "oldObject" } else { "object" })
}

fn lines(problems: Vec<Problem>) -> String {
    problems
        .iter()
        .map(Problem::to_string)
        .collect::<Vec<_>>()
        .join("\n")
}

impl Assertion {
    fn check(&self, messages: &[&str]) -> Result<(), String> {
        let pattern = Regex::new(self.message.as_deref().unwrap_or_default())
            .map_err(|error| error.to_string())?;
        let found = messages
            .iter()
            .filter(|message| pattern.is_match(message))
            .count();
        // YAML reads a bare `yes` or `no` as a boolean.
        let (holds, wanted) = match (&self.violations, self.violations.as_u64()) {
            (_, Some(exact)) => (found as u64 == exact, count(exact as usize, "violation")),
            (word, _) if word.is_null() || *word == true || word == "yes" => {
                (found > 0, "a violation".to_owned())
            }
            (word, _) if *word == false || word == "no" => (found == 0, "no violation".to_owned()),
            (other, _) => return Err(format!("`violations` is yes, no or a count, not {other}")),
        };
        let matching = self
            .message
            .as_ref()
            .map(|pattern| format!(" matching `{pattern}`"))
            .unwrap_or_default();
        let head = format!("wanted {wanted}{matching}, and got {found}");
        if holds {
            Ok(())
        } else {
            Err(messages
                .iter()
                .fold(head, |all, message| format!("{all}\nfound: {message}")))
        }
    }
}
