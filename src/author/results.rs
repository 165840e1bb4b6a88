//! What a test run found, as text and as JUnit.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::engine::{FileCoverage, TestResult, Verdict};
use crate::model::Problem;
use crate::model::text::one_line;

#[derive(Default)]
pub struct Results {
    pub tests: Vec<TestResult>,
    /// What kept tests from running.
    pub errors: Vec<Problem>,
    pub coverage: Vec<FileCoverage>,
}

impl Results {
    pub fn passed(&self) -> usize {
        self.tests
            .iter()
            .filter(|test| test.verdict == Verdict::Passed)
            .count()
    }

    pub fn failed(&self) -> usize {
        self.tests
            .iter()
            .filter(|test| matches!(test.verdict, Verdict::Failed(_)))
            .count()
    }

    pub fn write_text(&self, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
        for test in &self.tests {
            write_test(test, verbose, out)?;
        }
        for file in &self.coverage {
            write_coverage(file, out)?;
        }
        for error in &self.errors {
            writeln!(out, "error: {}", one_line(&error.to_string()))?;
        }
        writeln!(out, "{} passed, {} failed", self.passed(), self.failed())
    }

    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut files = BTreeMap::<&str, Vec<TestCase>>::new();
        for test in &self.tests {
            let status = match &test.verdict {
                Verdict::Passed => TestCaseStatus::success(),
                Verdict::Skipped => TestCaseStatus::skipped(),
                Verdict::Failed(cause) => unsuccessful(NonSuccessKind::Failure, cause),
            };
            let mut case = TestCase::new(&test.name, status);
            case.set_classname(&test.file);
            if !test.prints.is_empty() {
                case.set_system_out(test.prints.join("\n"));
            }
            files.entry(&test.file).or_default().push(case);
        }
        for error in &self.errors {
            let case = TestCase::new(
                "load",
                unsuccessful(NonSuccessKind::Error, &error.to_string()),
            );
            files
                .entry(error.file.as_deref().unwrap_or("moorline"))
                .or_default()
                .push(case);
        }
        let mut report = Report::new("moorline test");
        for (file, cases) in files {
            let mut suite = TestSuite::new(file);
            suite.add_test_cases(cases);
            report.add_test_suite(suite);
        }
        report.serialize(out).map_err(io::Error::other)
    }
}

fn write_test(test: &TestResult, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let (word, cause) = match &test.verdict {
        Verdict::Passed if !verbose && test.prints.is_empty() => return Ok(()),
        Verdict::Passed => ("PASS", ""),
        Verdict::Skipped => ("SKIP", ""),
        Verdict::Failed(cause) => ("FAIL", cause.as_str()),
    };
    let title = format!("{}:{}: {}", test.file, test.line, test.name);
    writeln!(out, "{word} {}", one_line(&title))?;
    for line in &test.prints {
        writeln!(out, "     print: {}", one_line(line))?;
    }
    for line in cause.lines() {
        writeln!(out, "     {}", one_line(line))?;
    }
    Ok(())
}

fn write_coverage(coverage: &FileCoverage, out: &mut dyn Write) -> io::Result<()> {
    let covered = coverage.covered.len();
    let all = covered + coverage.missed.len();
    let share = (covered * 100).checked_div(all).unwrap_or(100);
    write!(out, "{}: {share}% of {all} lines", one_line(&coverage.file))?;
    if !coverage.missed.is_empty() {
        write!(out, ", not run: {}", ranges(&coverage.missed))?;
    }
    writeln!(out)
}

fn unsuccessful(kind: NonSuccessKind, cause: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(cause);
    status
}

/// `3, 7-9`.
fn ranges(lines: &[usize]) -> String {
    let runs = lines.chunk_by(|line, next| line + 1 == *next);
    runs.map(range).collect::<Vec<_>>().join(", ")
}

fn range(run: &[usize]) -> String {
    match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    }
}
