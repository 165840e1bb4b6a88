//! Case files: manifests whose `# want:` and `# never:` comments say what the whole engine must find in them.

use std::path::Path;
use std::sync::Arc;

use crate::engine::{
    Context, EnforcementPoint, Engine, Outcome, Owners, Subject, TestResult, Verdict,
};
use crate::inventory::Inventory;
use crate::manifest::{read_objects, read_text};
use crate::model::text::did_you_mean;
use crate::model::{Finding, Identity, Problem, Severity};

/// Says that the file holds the whole cluster, for rules that require that.
const COMPLETE: &str = "# inventory: complete";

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
        let (word, rest) = text
            .split_once(':')
            .filter(|(word, _)| matches!(*word, "want" | "never"))?;
        let (severity, rule, object) = match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [rule, object] => (None, rule, object),
            ["error", rule, object] => (Some(Severity::Error), rule, object),
            ["warning", rule, object] => (Some(Severity::Warning), rule, object),
            _ => {
                return Some(Err(
                    "write it as `# want: [error|warning] RULE Kind/name`, or the same with `never`",
                ));
            }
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
    fn verdict(&self, engine: &Engine, objects: &[String], outcome: &Outcome) -> Verdict {
        let described = |finding: &Finding| {
            format!(
                "{} {}: {}",
                finding.severity.name(),
                finding.rule,
                finding.message
            )
        };
        let found = outcome
            .findings
            .iter()
            .find(|finding| self.matches(finding));
        let skipped = outcome
            .skipped
            .iter()
            .find(|skipped| skipped.rule == self.rule);
        Verdict::Failed(match (found, skipped) {
            _ if self.rule != "*"
                && !engine.rules().iter().any(|rule| rule.answers_to(self.rule)) =>
            {
                format!(
                    "no rule `{}` is running{}",
                    self.rule,
                    did_you_mean(
                        self.rule,
                        engine.rules().iter().map(|rule| rule.id.as_str())
                    )
                )
            }
            _ if !objects.iter().any(|object| object == self.object) => {
                format!(
                    "the file holds no {}{}",
                    self.object,
                    did_you_mean(self.object, objects.iter().map(String::as_str))
                )
            }
            (Some(found), _) if !self.wanted => format!("found {}", described(found)),
            (None, Some(skipped)) if self.wanted => {
                format!("the rule was skipped: {}", skipped.reason)
            }
            (None, _) if self.wanted => {
                let others = outcome
                    .findings
                    .iter()
                    .filter(|finding| finding.object.short() == self.object);
                others
                    .map(described)
                    .fold("no such finding".to_owned(), |all, other| {
                        format!("{all}\nfound {other}")
                    })
            }
            _ => return Verdict::Passed,
        })
    }
}

/// One result for each expectation. A file without any is no case file, and gives none.
pub fn run(
    engine: &Engine,
    file: &Path,
    chosen: &dyn Fn(&str) -> bool,
) -> Result<Vec<TestResult>, Vec<Problem>> {
    let (text, name) = (read_text(file)?, file.display().to_string());
    let parsed = text.lines().zip(1..).filter_map(|(text, line)| {
        Some(Expectation::parse(line, text)?.map_err(|cause| Problem::at(&name, line, cause)))
    });
    let mut expectations: Vec<Expectation> = parsed.collect::<Result<_, _>>()?;
    expectations.retain(|expectation| chosen(&format!("{name}: {}", expectation.text)));
    if expectations.is_empty() {
        return Ok(Vec::new());
    }

    let (objects, problems) = read_objects(&[file.to_owned()]);
    let mut inventory = Inventory::new(engine.needs());
    inventory.extend(
        objects
            .iter()
            .flat_map(|(file, object)| engine.needs().entries(object, Some(file))),
    );
    if text.lines().any(|line| line.trim() == COMPLETE) {
        inventory.set_complete();
    }
    let inventory = Arc::new(inventory);
    let context = Context::new(&inventory, EnforcementPoint::Check);
    let workloads = &engine.config().workloads;
    let owners = Owners::among(objects.iter().map(|(_, object)| object), workloads);
    let subjects: Vec<Subject> = objects
        .iter()
        .map(|(file, object)| Subject {
            has_judged_owner: owners.include_owner_of(object, workloads),
            ..Subject::in_file(object, file)
        })
        .collect();
    let mut outcome = engine.evaluate_combined(&subjects, &context);
    subjects
        .iter()
        .for_each(|subject| outcome.merge(engine.evaluate(subject, &context)));
    outcome.errors.extend(problems);
    if !outcome.errors.is_empty() {
        return Err(outcome.errors);
    }

    let identities = objects
        .iter()
        .map(|(_, object)| Identity::of(object).short());
    let identities: Vec<String> = identities
        .chain(
            engine
                .has_combined_rules()
                .then(|| "Combined/all".to_owned()),
        )
        .collect();
    let mut prints = std::mem::take(&mut outcome.prints);
    let result = |expectation: &Expectation| TestResult {
        name: expectation.text.to_owned(),
        file: name.clone(),
        line: expectation.line,
        verdict: expectation.verdict(engine, &identities, &outcome),
        prints: std::mem::take(&mut prints),
    };
    Ok(expectations.iter().map(result).collect())
}
