//! Case files: manifests whose `# want:` and `# never:` comments say what the whole engine must
//! find in them.

use std::path::Path;
use std::sync::Arc;

use crate::bundle::ends_in_object;
use crate::engine::{
    Context, EnforcementPoint, Engine, Outcome, Owners, Subject, TestResult, Verdict,
    is_later_builtin,
};
use crate::inventory::Inventory;
use crate::manifest::{Manifest, read_manifests, read_text};
use crate::model::text::did_you_mean;
use crate::model::{Finding, Identity, Problem, Severity, Suppressed};
use crate::policy::BY_DRY_RUN;

/// Says that the file holds the whole cluster, for rules that require that.
const COMPLETE: &str = "# inventory: complete";
const WORDS: [&str; 2] = ["want", "never"];
const SYNTAX: &str =
    "write it as `# want: [error|warning] RULE Kind/name`, or the same with `never`";

struct Expectation<'a> {
    line: usize,
    text: &'a str,
    wanted: bool,
    severity: Option<Severity>,
    rule: &'a str,
    /// `Kind/name`.
    object: &'a str,
}

impl<'a> Expectation<'a> {
    /// Nothing, for a line that is no expectation.
    fn parse(line: usize, text: &'a str) -> Option<Result<Self, &'static str>> {
        let text = text.trim().strip_prefix('#')?.trim();
        let (word, rest) = text.split_once(':')?;
        if !WORDS.contains(&word) {
            let is_near = |known| strsim::damerau_levenshtein(known, &word.to_lowercase()) <= 1;
            let is_misspelt = WORDS.into_iter().any(is_near) && ends_in_object(rest);
            return is_misspelt.then_some(Err(SYNTAX));
        }
        let (severity, rule, object) = match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [rule, object] => (None, rule, object),
            ["error", rule, object] => (Some(Severity::Error), rule, object),
            ["warning", rule, object] => (Some(Severity::Warning), rule, object),
            _ => return Some(Err(SYNTAX)),
        };
        Some(Ok(Self {
            line,
            text,
            wanted: word == "want",
            severity,
            rule,
            object,
        }))
    }

    fn matches(&self, finding: &Finding) -> bool {
        let of_rule = self.rule == "*"
            || finding
                .rule
                .strip_prefix(self.rule)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        of_rule
            && self
                .severity
                .is_none_or(|severity| severity == finding.severity)
            && finding.object.short() == self.object
    }

    /// A `never` about a rule or an object that is not there would hold for ever, so those fail.
    fn check_names(&self, engine: &Engine, objects: &[String]) -> Result<(), String> {
        let rules = engine.rules();
        if self.rule != "*" && !rules.iter().any(|rule| rule.answers_to(self.rule)) {
            let hint = did_you_mean(self.rule, rules.iter().map(|rule| rule.id.as_str()));
            return Err(format!("no rule `{}` is running{hint}", self.rule));
        }
        if !objects.iter().any(|object| object == self.object) {
            let hint = did_you_mean(self.object, objects.iter().map(String::as_str));
            return Err(format!("the file holds no {}{hint}", self.object));
        }
        Ok(())
    }

    fn check_findings(&self, outcome: &Outcome) -> Result<(), String> {
        match outcome.findings.iter().find(|own| self.matches(own)) {
            Some(found) if !self.wanted => Err(format!("found {}", describe(found))),
            None if self.wanted => Err(self.why_missing(outcome)),
            _ => Ok(()),
        }
    }

    fn why_missing(&self, outcome: &Outcome) -> String {
        if let Some(skipped) = outcome.skipped.iter().find(|own| own.rule == self.rule) {
            return format!("the rule was skipped: {}", skipped.reason);
        }
        let mut cause = "no such finding".to_owned();
        for finding in &outcome.findings {
            if finding.object.short() == self.object {
                cause += &format!("\nfound {}", describe(finding));
            }
        }
        cause
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { rule, message, .. } = finding;
    format!("{} {rule}: {message}", finding.severity.name())
}

/// One result for each expectation. A file without any is no case file, and gives none.
pub fn run(
    engine: &Engine,
    file: &Path,
    chosen: &dyn Fn(&str) -> bool,
) -> Result<Vec<TestResult>, Vec<Problem>> {
    let text = read_text(file)?;
    let name = file.display().to_string();
    let mut expectations = expectations_in(&name, &text)?;
    expectations.retain(|expectation| chosen(&format!("{name}: {}", expectation.text)));
    if expectations.is_empty() {
        return Ok(Vec::new());
    }

    let (objects, problems) = read_manifests(&[file.to_owned()]);
    let is_complete = text.lines().any(|line| line.trim() == COMPLETE);
    let mut outcome = judge(engine, &objects, is_complete);
    outcome.errors.extend(problems);
    if !outcome.errors.is_empty() {
        return Err(outcome.errors);
    }

    let dry_runs = outcome
        .suppressed
        .iter()
        .filter(|it| is_rolled_out(engine, it));
    let dry_runs: Vec<Finding> = dry_runs.map(|it| it.finding.clone()).collect();
    outcome.findings.extend(dry_runs);
    outcome.findings.retain(|finding| {
        let mut named = expectations.iter();
        !came_with_an_upgrade(engine, finding) || named.any(|it| it.rule == finding.rule)
    });
    let names = object_names(engine, &objects);
    let mut results = Vec::new();
    for expectation in expectations {
        let checked = expectation
            .check_names(engine, &names)
            .and_then(|()| expectation.check_findings(&outcome));
        results.push(TestResult {
            name: expectation.text.to_owned(),
            file: name.clone(),
            line: expectation.line,
            verdict: checked.map_or_else(Verdict::Failed, |()| Verdict::Passed),
            // What was printed belongs to the whole file, so it is shown once.
            prints: std::mem::take(&mut outcome.prints),
        });
    }
    Ok(results)
}

/// A rule's cases must hold while its `action` is a dry run.
fn is_rolled_out(engine: &Engine, suppressed: &Suppressed) -> bool {
    let mut rules = engine.rules().iter();
    suppressed.by == BY_DRY_RUN
        && rules.any(|rule| rule.id == suppressed.finding.rule && !rule.actions.is_empty())
}

/// It is of a later built-in rule, or on the pods of a custom resource that the configuration does
/// not name. A `never: *` that was written before must still hold.
fn came_with_an_upgrade(engine: &Engine, finding: &Finding) -> bool {
    let Identity {
        kind, api_version, ..
    } = &finding.object;
    let group = api_version.split('/').next().unwrap_or_default();
    let mut rules = engine.rules().iter().filter(|rule| rule.id == finding.rule);
    rules.any(|rule| {
        let unnamed = engine.optional_kinds_of(rule);
        (rule.builtin && is_later_builtin(&rule.id)) || unnamed.iter().any(|it| it.is(kind, group))
    })
}

fn expectations_in<'a>(file: &str, text: &'a str) -> Result<Vec<Expectation<'a>>, Problem> {
    let mut expectations = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        if let Some(parsed) = Expectation::parse(line, text) {
            expectations.push(parsed.map_err(|cause| Problem::at(file, line, cause))?);
        }
    }
    Ok(expectations)
}

/// Judges the objects as `check` would if they were all that it was given, but mutates none.
fn judge(engine: &Engine, objects: &[Manifest], is_complete: bool) -> Outcome {
    let needs = engine.manifest_needs();
    let mut inventory = Inventory::new(needs);
    for object in objects {
        inventory.extend(needs.entries(&object.value, Some(&object.file)));
    }
    if is_complete {
        inventory.set_complete();
    }
    let inventory = Arc::new(inventory);
    let context = Context::new(&inventory, EnforcementPoint::Check);
    let workloads = &engine.config().workloads;
    let owners = Owners::among(objects.iter().map(|object| &object.value), workloads);
    let subjects: Vec<Subject> = objects
        .iter()
        .map(|object| Subject {
            has_judged_owner: owners.include_owner_of(&object.value, workloads),
            writing: Some(&object.writing),
            ..Subject::in_file(&object.value, &object.file)
        })
        .collect();
    let mut outcome = engine.evaluate_combined(&subjects, &context);
    for subject in &subjects {
        outcome.merge(engine.evaluate(subject, &context));
    }
    outcome
}

/// Each `Kind/name` that a finding could be about.
fn object_names(engine: &Engine, objects: &[Manifest]) -> Vec<String> {
    let identities = objects.iter().map(|object| Identity::of(&object.value));
    let mut names: Vec<String> = identities.map(|identity| identity.short()).collect();
    if engine.has_combined_rules() {
        names.push("Combined/all".to_owned());
    }
    names
}
