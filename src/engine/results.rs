//! From the values of Rego rules to findings.

use jiff::Timestamp;

use super::Outcome;
use super::catalog::{Catalog, Role};
use super::redact::Secrets;
use crate::model::text::shorten;
use crate::model::value::to_json;
use crate::model::{
    Choice, Edit, FieldPath, Fields, Finding, Identity, Problem, Severity, Step, Suppressed, Value, fingerprint,
};
use crate::policy::{Rule, silenced};
use crate::rego::Failure;

pub struct Judged<'a> {
    pub input: &'a Value,
    /// The object that findings name.
    pub holder: &'a Value,
    /// Where the holder keeps the input, if that is a Deployment inside it.
    pub within: Option<&'a FieldPath>,
}

impl<'a> Judged<'a> {
    pub fn whole(object: &'a Value) -> Self {
        Self { input: object, holder: object, within: None }
    }

    pub fn absorb(
        &self,
        catalog: &Catalog,
        results: Vec<(usize, Result<Value, Failure>)>,
        secrets: &Secrets,
        now: Timestamp,
        outcome: &mut Outcome,
    ) {
        let excepted = |rule: usize, suffix: &str| {
            let exceptions = results.iter().filter(|(entry, _)| {
                let entry = &catalog.entries[*entry];
                entry.role == Role::Exceptions && entry.rule == Some(rule)
            });
            let lists = exceptions.flat_map(|(_, value)| value).flat_map(Fields::members);
            lists.flat_map(Fields::members).any(|name| name.text() == Some(suffix))
        };
        for (entry, result) in &results {
            let entry = &catalog.entries[*entry];
            let Some((position, rule)) = entry.rule.map(|position| (position, &catalog.rules[position])) else {
                continue;
            };
            let mut fail = |problem: Problem| {
                let object = Some(Box::new(Identity::of(self.holder)));
                outcome.errors.push(Problem {
                    rule: Some(rule.id.clone()),
                    object,
                    message: secrets.hide(&problem.message),
                    ..problem
                });
            };
            let malformed = |cause: String| Problem::at(&entry.file, entry.line, cause);
            let (severity, suffix, members) = match (&entry.role, result) {
                (_, Err(failure)) => {
                    fail(failure.problem.clone());
                    continue;
                }
                (
                    Role::Results { severity, suffix },
                    Ok(members @ (Value::Set(_) | Value::Array(_) | Value::Undefined)),
                ) => (*severity, suffix, members),
                (Role::Results { .. }, Ok(other)) => {
                    fail(malformed(format!("it must give a set of results, and gave {}", shown(other, secrets))));
                    continue;
                }
                _ => continue,
            };
            for member in members.members() {
                match self.finding(rule, rule.forced_severity.unwrap_or(severity), member, secrets) {
                    Err(cause) => fail(malformed(format!("{cause}, in the result {}", shown(member, secrets)))),
                    Ok(finding) => {
                        let by_policy = || {
                            excepted(position, suffix).then(|| ("policy", "the package's `exception` rule".to_owned()))
                        };
                        match silenced(&catalog.config, rule, finding.severity, self.holder, now).or_else(by_policy) {
                            Some((by, reason)) => outcome.suppressed.push(Suppressed { finding, by, reason }),
                            None => outcome.findings.push(finding),
                        }
                    }
                }
            }
        }
    }

    fn finding(&self, rule: &Rule, severity: Severity, result: &Value, secrets: &Secrets) -> Result<Finding, String> {
        let message = result.text().or_else(|| result.field("msg").text()).ok_or("there is no `msg` string")?;
        let mut message = secrets.hide(message);
        let mut fault = match result.field("key") {
            Value::Undefined => message.clone(),
            key => secrets.hide(&key.spelling()),
        };
        if self.within.is_some() {
            let name = self.input.at(&["metadata", "name"]).spelling();
            (message, fault) = (format!("deployment {name}: {message}"), format!("{name}/{fault}"));
        }
        // conftest and Gatekeeper policies may use these keys for details of their own, which are not lists.
        let path = match result.field("path") {
            path @ Value::Array(_) => FieldPath::from_value(path).ok_or("`path` must be a list of keys and indexes")?,
            _ => FieldPath::default(),
        };
        let choice = |choice: &Value| {
            Ok(Choice {
                title: secrets.hide(choice.field("title").str()),
                fix: self.edits(choice.field("fix"), secrets)?,
            })
        };
        let object = Identity::of(self.holder);
        Ok(Finding {
            rule: rule.id.clone(),
            severity,
            fingerprint: fingerprint(&rule.id, &object, &fault),
            message,
            object,
            path: self.in_holder(&path).or_else(|| self.within.cloned()).unwrap_or_default(),
            location: None,
            help: result.field("help").text().filter(|help| !help.is_empty()).map(|help| secrets.hide(help)),
            fix: self.edits(result.field("fix"), secrets)?,
            choices: result
                .field("choices")
                .members()
                .filter(|choice| choice.is_object())
                .map(choice)
                .collect::<Result<_, String>>()?,
            excerpt: None,
            origin: None,
        })
    }

    /// All of the edits or none: half a fix is no fix.
    fn edits(&self, fix: &Value, secrets: &Secrets) -> Result<Vec<Edit>, String> {
        let single = Some(fix).filter(|fix| !fix.field("op").is_absent());
        let edits: Vec<Edit> = fix.members().chain(single).map(Edit::from_value).collect::<Result<_, _>>()?;
        let placed = |edit: Edit| {
            Some(Edit { path: self.in_holder(&edit.path)?, ..edit }).filter(|edit| !secrets.are_in(&edit.value))
        };
        Ok(edits.into_iter().map(placed).collect::<Option<_>>().unwrap_or_default())
    }

    /// A bundled Deployment has only its `spec` in the bundle.
    fn in_holder(&self, path: &FieldPath) -> Option<FieldPath> {
        match (self.within, path.0.first()) {
            (None, _) => Some(path.clone()),
            (Some(within), Some(Step::Key(key))) if key == "spec" => Some(within.join(path)),
            _ => None,
        }
    }
}

fn shown(value: &Value, secrets: &Secrets) -> String {
    shorten(&secrets.hide(&to_json(value).to_string()), 120).into_owned()
}
