//! One test of a gator Suite. It loads its own template and constraint, and nothing else.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::assertion::Assertion;
use crate::config::Config;
use crate::engine::{
    Context, EnforcementPoint, Engine, GatekeeperObjects, Options, Outcome, Policies, Subject,
};
use crate::inventory::Inventory;
use crate::manifest::read_text;
use crate::model::{Fields, Problem, Value};
use crate::policy::Document;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    template: String,
    constraint: String,
    expansion: Option<String>,
    /// The constraint must be refused.
    #[serde(default)]
    pub invalid: bool,
    #[serde(default)]
    pub skip: bool,
    pub cases: Option<Vec<Case>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    object: String,
    inventory: Option<Vec<String>>,
    #[serde(default)]
    pub skip: bool,
    assertions: Option<Vec<Assertion>>,
}

/// Each error is the text of a failed test.
pub struct Runner<'a> {
    test: &'a Test,
    /// The test's paths are relative to this file.
    suite_file: &'a Path,
    options: &'a Options,
    /// Loaded only if a case runs.
    engine: OnceCell<Result<Engine, String>>,
}

impl<'a> Runner<'a> {
    pub fn new(test: &'a Test, suite_file: &'a Path, options: &'a Options) -> Self {
        Self {
            test,
            suite_file,
            options,
            engine: OnceCell::new(),
        }
    }

    /// For a test without cases: the constraint loads, or is refused if the test says so.
    pub fn check_loading(&self) -> Result<(), String> {
        if self.test.invalid {
            self.check_refusal()
        } else {
            self.engine().map(drop)
        }
    }

    pub fn check_case(&self, case: &Case, prints: &mut Vec<String>) -> Result<(), String> {
        let engine = self.engine()?;
        let assertions = case.assertions.as_deref().unwrap_or_default();
        if assertions.is_empty() {
            return Err("a case needs `assertions`".to_owned());
        }
        let outcome = self.judge(engine, case)?;
        *prints = outcome.prints;
        if !outcome.errors.is_empty() {
            return Err(lines(outcome.errors));
        }
        let suppressed = outcome.suppressed.iter().map(|own| &own.finding);
        let findings = outcome.findings.iter().chain(suppressed);
        let messages: Vec<&str> = findings.map(|finding| finding.message.as_str()).collect();
        assertions
            .iter()
            .try_for_each(|assertion| assertion.check(&messages))
    }

    /// The fault must be the constraint's own. A broken template, or one of another kind, proves
    /// nothing.
    fn check_refusal(&self) -> Result<(), String> {
        let templates = self.documents(&self.test.template)?;
        let templates = GatekeeperObjects::read(&templates, true)
            .map_err(lines)?
            .templates;
        let constraints = self.documents(&self.test.constraint)?;
        let has_template = constraints
            .iter()
            .all(|own| templates.contains_key(own.kind()));
        match GatekeeperObjects::read(&self.policies()?, true) {
            Ok(_) => Err("the constraint is valid, and the test says that it is not".to_owned()),
            Err(_) if has_template => Ok(()),
            Err(problems) => Err(lines(problems)),
        }
    }

    fn judge(&self, engine: &Engine, case: &Case) -> Result<Outcome, String> {
        let given = self.documents(&case.object)?;
        let [given] = &given[..] else {
            let count = given.len();
            return Err(format!(
                "{}: a case takes one object, not {count}",
                case.object
            ));
        };
        let subject = subject_of(given);
        if subject.object.field("kind").str().is_empty() {
            return Err(format!("{}: it holds no object with a `kind`", case.object));
        }
        let mut inventory = Inventory::new(engine.needs());
        for file in case.inventory.iter().flatten() {
            for document in self.documents(file)? {
                inventory.extend(engine.needs().entries(document.value(), None));
            }
        }
        let inventory = Arc::new(inventory);
        Ok(engine.evaluate(&subject, &Context::new(&inventory, EnforcementPoint::Check)))
    }

    fn engine(&self) -> Result<&Engine, String> {
        let loaded = self.engine.get_or_init(|| self.load());
        loaded.as_ref().map_err(Clone::clone)
    }

    fn load(&self) -> Result<Engine, String> {
        let policies = Policies {
            gatekeeper: self.policies()?,
            ..Policies::default()
        };
        Engine::load(policies, Config::default(), self.options).map_err(lines)
    }

    fn policies(&self) -> Result<Vec<Document>, String> {
        let mut documents = self.documents(&self.test.template)?;
        documents.extend(self.documents(&self.test.constraint)?);
        if let Some(expansion) = &self.test.expansion {
            documents.extend(self.documents(expansion)?);
        }
        Ok(documents)
    }

    fn documents(&self, relative: &str) -> Result<Vec<Document>, String> {
        let file = self.suite_file.with_file_name(relative);
        let name = file.display().to_string();
        let documents = read_text(&file)
            .and_then(|text| Document::all(&name, &text))
            .map_err(|problem| problem.to_string())?;
        if documents.is_empty() {
            return Err(format!("{name}: it holds no object"));
        }
        Ok(documents)
    }
}

/// A case gives an object, or an AdmissionReview of one.
fn subject_of(given: &Document) -> Subject<'_> {
    if given.kind() != "AdmissionReview" {
        return Subject::new(given.value());
    }
    let request = given.value().field("request");
    Subject {
        request,
        ..Subject::new(reviewed(request))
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
