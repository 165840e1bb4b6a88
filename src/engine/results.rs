//! From the values of Rego rules to findings.

use jiff::Timestamp;

use super::Outcome;
use super::catalog::{Catalog, Role};
use super::redact::Secrets;
use crate::model::{
    Choice, Edit, FieldPath, Fields, Finding, Identity, Location, Problem, Severity, Step,
    Suppressed, Value, fingerprint,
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
        Self {
            input: object,
            holder: object,
            within: None,
        }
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
            let lists = exceptions
                .flat_map(|(_, value)| value)
                .flat_map(Fields::members);
            lists
                .flat_map(Fields::members)
                .any(|name| name.text() == Some(suffix))
        };
        for (entry, result) in &results {
            let entry = &catalog.entries[*entry];
            let Some((position, rule)) = entry
                .rule
                .map(|position| (position, &catalog.rules[position]))
            else {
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
                    fail(malformed(format!(
                        "it must give a set of results, and gave {}",
                        secrets.shown(other)
                    )));
                    continue;
                }
                _ => continue,
            };
            for member in members.members() {
                match self.finding(
                    rule,
                    rule.forced_severity.unwrap_or(severity),
                    member,
                    secrets,
                ) {
                    Err(cause) => fail(malformed(secrets.in_result(&cause, member))),
                    Ok(finding) => {
                        let by_policy = || {
                            excepted(position, suffix)
                                .then(|| ("policy", "the package's `exception` rule".to_owned()))
                        };
                        match silenced(&catalog.config, rule, finding.severity, self.holder, now)
                            .or_else(by_policy)
                        {
                            Some((by, reason)) => outcome.suppressed.push(Suppressed {
                                finding,
                                by,
                                reason,
                            }),
                            None => outcome.findings.push(finding),
                        }
                    }
                }
            }
        }
    }

    pub fn finding(
        &self,
        rule: &Rule,
        severity: Severity,
        result: &Value,
        secrets: &Secrets,
    ) -> Result<Finding, String> {
        let message = result
            .text()
            .or_else(|| result.field("msg").text())
            .ok_or("there is no `msg` string")?;
        let mut message = secrets.hide(message);
        let mut fault = match result.field("key") {
            Value::Undefined => message.clone(),
            key => secrets.hide(&key.spelling()),
        };
        if self.within.is_some() {
            let name = self.input.at(&["metadata", "name"]).spelling();
            (message, fault) = (
                format!("deployment {name}: {message}"),
                format!("{name}/{fault}"),
            );
        }
        let ours = |key| {
            Some(result.field(key))
                .filter(|value| is_ours(key, value))
                .unwrap_or(&Value::Undefined)
        };
        let others = result
            .entries()
            .filter(|(key, value)| !rule.builtin && !is_ours(key, value));
        let location = stated_location(result).map(|stated| Location {
            file: secrets.hide(&stated.file),
            ..stated
        });
        let path = match ours("path") {
            path @ Value::Array(_) => {
                FieldPath::from_value(path).ok_or("`path` must be a list of keys and indexes")?
            }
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
            path: self
                .in_holder(&path)
                .or_else(|| self.within.cloned())
                .unwrap_or_default(),
            help: result
                .field("help")
                .text()
                .filter(|help| !help.is_empty())
                .map(|help| secrets.hide(help)),
            // Edits are for the object's own file.
            fix: if location.is_some() {
                Vec::new()
            } else {
                self.edits(ours("fix"), secrets)?
            },
            location,
            metadata: others
                .map(|(key, value)| (secrets.hide(key), secrets.hide_in(value)))
                .collect(),
            choices: ours("choices")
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
        let edits: Vec<Edit> = fix
            .members()
            .chain(single)
            .map(Edit::from_value)
            .collect::<Result<_, _>>()?;
        let placed = |edit: Edit| {
            Some(Edit {
                path: self.in_holder(&edit.path)?,
                ..edit
            })
            .filter(|edit| !secrets.are_in(&edit.value))
        };
        Ok(edits
            .into_iter()
            .map(placed)
            .collect::<Option<_>>()
            .unwrap_or_default())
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

/// conftest's `_loc`, by which a result names its own file and line.
fn stated_location(result: &Value) -> Option<Location> {
    let file = result
        .at(&["_loc", "file"])
        .text()
        .filter(|file| !file.is_empty())?;
    let line = result
        .at(&["_loc", "line"])
        .as_u32()
        .ok()
        .filter(|line| *line > 0);
    Some(Location {
        file: file.to_owned(),
        line: line.map(|line| line as usize),
        column: None,
    })
}

/// Other tools' policies may use these keys for details of their own, so the form of the value decides.
fn is_ours(key: &str, value: &Value) -> bool {
    let each_has = |field| {
        value
            .members()
            .any(|member| !member.field(field).is_absent())
    };
    match key {
        "msg" | "key" => true,
        "_loc" => !value.field("file").str().is_empty(),
        "help" => value.text().is_some(),
        "path" => value.as_array().is_ok(),
        "fix" => {
            each_has("op")
                || !value.field("op").is_absent()
                || value.as_array().is_ok_and(|edits| edits.is_empty())
        }
        "choices" => each_has("title") || value.as_array().is_ok_and(|choices| choices.is_empty()),
        _ => false,
    }
}
