//! JUnit XML: a suite for each rule, and a test case for each finding. A rule gets a passing case
//! if the run had objects, and the rule neither failed nor has anything else to show.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::plain::{self, Occurrences};
use super::{Report, Skipped};
use crate::model::text::one_line;
use crate::model::{Finding, Location, Problem};

// The suites that are not a rule's. A rule's id has no space in it, so these names clash with none.
const ERRORS: &str = "could not check";
const SKIPPED_FILES: &str = "skipped files";
const SKIPPED_OBJECTS: &str = "skipped objects";

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = Suites::default();
    for error in &report.errors {
        let name = error.file.as_deref().unwrap_or("the run");
        suites.add(ERRORS, name, error.location().as_ref(), errored(error));
    }
    for finding in &report.findings {
        suites.add_finding(finding, failed(finding));
    }
    for suppressed in &report.suppressed {
        let reason = format!("suppressed by {}: {}", suppressed.by, suppressed.reason);
        suites.add_finding(&suppressed.finding, skipped(&reason));
    }
    for (what, _) in report.skipped() {
        let status = skipped(what.reason());
        match what {
            Skipped::Rule { rule, .. } => suites.add(rule, "not run", None, status),
            Skipped::File { file, .. } => suites.add(SKIPPED_FILES, file, None, status),
            Skipped::Object { .. } | Skipped::Kind { .. } => {
                suites.add(SKIPPED_OBJECTS, &what.name(), None, status);
            }
        }
    }
    for rule in &report.rules {
        if ran_without_error(report, &rule.id) && !suites.cases.contains_key(&*rule.id) {
            suites.add(&rule.id, "no findings", None, TestCaseStatus::success());
        }
    }
    suites.into_xml().serialize(out).map_err(io::Error::other)
}

fn ran_without_error(report: &Report, rule: &str) -> bool {
    let mut errors = report.errors.iter();
    report.objects > 0 && !errors.any(|error| error.rule.as_deref() == Some(rule))
}

fn errored(error: &Problem) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(one_line(&error.cause()));
    status.set_description(one_line(&error.to_string()));
    status
}

fn failed(finding: &Finding) -> TestCaseStatus {
    let mut description = plain::in_full(finding);
    if let Some(location) = &finding.location {
        description = format!("{}\n{description}", one_line(&location.to_string()));
    }
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(finding.severity.name());
    status.set_message(one_line(&finding.message));
    status.set_description(description);
    status
}

fn skipped(reason: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(one_line(reason));
    status
}

/// Test cases by the name of their suite.
#[derive(Default)]
struct Suites<'a> {
    cases: BTreeMap<&'a str, Vec<TestCase>>,
    names: Occurrences<(&'a str, String)>,
}

impl<'a> Suites<'a> {
    /// The case's name holds no line, because consumers follow a case from run to run by its name.
    fn add_finding(&mut self, finding: &'a Finding, status: TestCaseStatus) {
        let name = match &finding.location {
            Some(location) => format!("{} in {}", finding.object, location.file),
            None => finding.object.to_string(),
        };
        self.add(&finding.rule, &name, finding.location.as_ref(), status);
    }

    /// A name that the suite has already gets a number.
    fn add(&mut self, suite: &'a str, name: &str, at: Option<&Location>, status: TestCaseStatus) {
        let name = match self.names.number((suite, name.to_owned())) {
            1 => one_line(name).into_owned(),
            number => format!("{} ({number})", one_line(name)),
        };
        let mut case = TestCase::new(name, status);
        case.set_classname(format!("moorline.{}", one_line(suite)));
        if let Some(Location { file, line, .. }) = at {
            let path = plain::repository_path(file);
            case.extra.insert("file".into(), one_line(&path).into());
            if let Some(line) = line {
                case.extra.insert("line".into(), line.to_string().into());
            }
        }
        self.cases.entry(suite).or_default().push(case);
    }

    fn into_xml(self) -> quick_junit::Report {
        let mut xml = quick_junit::Report::new("moorline");
        for (name, cases) in self.cases {
            let mut suite = TestSuite::new(one_line(name));
            suite.add_test_cases(cases);
            xml.add_test_suite(suite);
        }
        xml
    }
}
