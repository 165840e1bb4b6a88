//! JUnit XML: a suite for each rule, and a test case for each finding.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::plain::{self, Occurrences};
use super::{Report, Skipped};
use crate::model::text::one_line;
use crate::model::{Finding, Location, Suppressed};

/// A rule's id has no space in it, so these clash with none.
const ERRORS: &str = "could not check";
const SKIPPED_FILES: &str = "skipped files";

struct Suites<'a> {
    cases: BTreeMap<&'a str, Vec<TestCase>>,
    names: Occurrences<(&'a str, String)>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = Suites {
        cases: BTreeMap::new(),
        names: Occurrences::new(),
    };
    for error in &report.errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_message(one_line(&error.cause()))
            .set_description(one_line(&error.to_string()));
        suites.add(
            ERRORS,
            error.file.as_deref().unwrap_or("the run"),
            error.location().as_ref(),
            status,
        );
    }
    for finding in &report.findings {
        let place = finding
            .location
            .as_ref()
            .map(|at| format!("{}\n", one_line(&at.to_string())))
            .unwrap_or_default();
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_type(finding.severity.name())
            .set_message(one_line(&finding.message));
        status.set_description(place + &plain::in_full(finding));
        suites.add_finding(finding, status);
    }
    for Suppressed {
        finding,
        by,
        reason,
    } in &report.suppressed
    {
        suites.add_finding(finding, skipped(&format!("suppressed by {by}: {reason}")));
    }
    for (what, _) in report.skipped() {
        match what {
            Skipped::Rule { rule, reason } => suites.add(rule, "not run", None, skipped(reason)),
            Skipped::File { file, reason, .. } => {
                suites.add(SKIPPED_FILES, file, None, skipped(reason))
            }
        }
    }
    // A rule that could not be evaluated has not passed.
    let failed = |id: &str| {
        report
            .errors
            .iter()
            .any(|error| error.rule.as_deref() == Some(id))
    };
    for rule in report
        .rules
        .iter()
        .filter(|rule| report.objects > 0 && !failed(&rule.id))
    {
        if !suites.cases.contains_key(&*rule.id) {
            suites.add(&rule.id, "no findings", None, TestCaseStatus::success());
        }
    }

    let mut xml = quick_junit::Report::new("moorline");
    for (name, cases) in suites.cases {
        let mut suite = TestSuite::new(one_line(name));
        suite.add_test_cases(cases);
        xml.add_test_suite(suite);
    }
    xml.serialize(out).map_err(io::Error::other)
}

fn skipped(reason: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(one_line(reason));
    status
}

impl<'a> Suites<'a> {
    fn add_finding(&mut self, finding: &'a Finding, status: TestCaseStatus) {
        let file = finding
            .location
            .as_ref()
            .map(|at| format!(" in {}", at.file))
            .unwrap_or_default();
        self.add(
            &finding.rule,
            &format!("{}{file}", finding.object),
            finding.location.as_ref(),
            status,
        );
    }

    /// A name holds no line, because consumers follow a case from run to run by its name.
    fn add(&mut self, suite: &'a str, name: &str, at: Option<&Location>, status: TestCaseStatus) {
        let name = match self.names.number((suite, name.to_owned())) {
            1 => one_line(name).into_owned(),
            number => format!("{} ({number})", one_line(name)),
        };
        let mut case = TestCase::new(name, status);
        case.set_classname(format!("moorline.{}", one_line(suite)));
        if let Some(Location { file, line, .. }) = at {
            case.extra.insert(
                "file".into(),
                one_line(&plain::repository_path(file)).into(),
            );
            case.extra
                .extend(line.map(|line| ("line".into(), line.to_string().into())));
        }
        self.cases.entry(suite).or_default().push(case);
    }
}
