//! What a kind of rule gives to the pipeline. It may quote a Secret, so it never leaves the engine.

use crate::config::Action;
use crate::model::{Choice, Edit, FieldPath, Location, Problem, Severity, Value};
use crate::policy::{BY_DRY_RUN, Rule, Suppression};

/// Whether a rule is for a subject.
#[derive(Debug)]
pub enum Selection {
    Applies,
    /// The rule is about other objects. The reason is for `--debug`.
    NoMatch(&'static str),
    /// The rule is about this object, and will not judge it. The report gives the reason.
    Skipped(String),
}

/// All that one rule said of one subject.
#[derive(Debug, Default)]
pub struct RawResults {
    pub results: Vec<RawResult>,
    pub failures: Vec<Failure>,
    /// Why it passed over the subject, or over a part of it.
    pub skips: Vec<String>,
    pub prints: Vec<String>,
    /// Something was cut short, so more time could change the rest.
    pub timed_out: bool,
}

/// One violation.
#[derive(Debug)]
pub struct RawResult {
    /// Before the configuration has had its say.
    pub severity: Severity,
    /// It stays a warning, whatever the configuration makes of the rule.
    pub only_warns: bool,
    pub message: String,
    /// Tells this violation from the rule's others on the same object. It goes into the
    /// fingerprint.
    pub key: String,
    /// The name of the part of the object that was judged, if it was not the whole.
    pub part: Option<String>,
    pub path: FieldPath,
    pub help: Option<String>,
    pub fix: Vec<Edit>,
    pub choices: Vec<Choice>,
    /// Where the rule itself says that the violation is.
    pub location: Option<Location>,
    /// Details that mean nothing to Moorline.
    pub metadata: Vec<(String, Value)>,
    /// Set where the rule's own policy silences it.
    pub suppression: Option<Suppression>,
    /// It may follow from the user, the operation or the old object, and not from the object alone.
    pub depends_on_request: bool,
    /// The old object had it too. The pipeline sets this, and no kind does.
    pub already_so: bool,
}

/// Why a rule gave no verdict.
#[derive(Debug)]
pub struct Failure {
    pub problem: Problem,
    /// A value to show after the message, once it is redacted and shortened.
    pub quoted: Option<Value>,
    pub timed_out: bool,
    /// What the rule's own policy would have made of a violation.
    pub action: Action,
}

impl RawResult {
    /// About the whole object, with nothing but its message.
    pub fn new(severity: Severity, message: String, key: String) -> Self {
        Self {
            severity,
            only_warns: false,
            message,
            key,
            part: None,
            path: FieldPath::default(),
            help: None,
            fix: Vec::new(),
            choices: Vec::new(),
            location: None,
            metadata: Vec::new(),
            suppression: None,
            depends_on_request: false,
            already_so: false,
        }
    }

    /// Once the configuration has had its say, and before any action has.
    pub fn severity_under(&self, rule: &Rule) -> Severity {
        if self.only_warns {
            return Severity::Warning;
        }
        rule.forced_severity.unwrap_or(self.severity)
    }
}

impl RawResults {
    pub fn fail(&mut self, failure: Failure) {
        self.timed_out |= failure.timed_out;
        self.failures.push(failure);
    }

    /// Fails for lack of time. What follows has none either, and one failure says so.
    pub fn time_out(&mut self) {
        if !self.timed_out {
            self.fail(Failure {
                timed_out: true,
                ..Failure::new(Problem::new("it ran out of time"))
            });
        }
    }

    /// Makes warnings of all results. A failure then denies nothing either.
    pub fn soften(&mut self) {
        for result in &mut self.results {
            result.severity = Severity::Warning;
        }
        for failure in &mut self.failures {
            failure.action = Action::Warn;
        }
    }

    /// The results are counted and listed, and neither they nor a failure stop anything.
    pub fn make_dry_run(&mut self, reason: &str) {
        for result in &mut self.results {
            result.suppression = Some(Suppression::new(BY_DRY_RUN, reason));
        }
        for failure in &mut self.failures {
            failure.action = Action::Dryrun;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.results.extend(other.results);
        self.failures.extend(other.failures);
        self.skips.extend(other.skips);
        self.prints.extend(other.prints);
        self.timed_out |= other.timed_out;
    }
}

impl Failure {
    pub fn new(problem: Problem) -> Self {
        Self {
            problem,
            quoted: None,
            timed_out: false,
            action: Action::Deny,
        }
    }

    pub fn quoting(problem: Problem, value: &Value) -> Self {
        Self {
            quoted: Some(value.clone()),
            ..Self::new(problem)
        }
    }
}
