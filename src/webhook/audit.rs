//! The periodic audit. Its counts become metrics, and on request its results become reports.
//!
//! Where the replicas have a leader, only that one audits. It keeps nothing that the next would
//! need.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::audit_schedule::Schedule;
use super::audited::Audited;
use super::metrics::{Metrics, labels};
use super::reports::{Publish, Reporter};
use super::state::State;
use crate::engine::Engine;
use crate::model::limits::STACK_BYTES;
use crate::model::{Problem, Severity};
use crate::report::Report;

/// How often to look whether the engine or the leader has changed.
const POLL: Duration = Duration::from_millis(100);

pub struct Audit {
    pub interval: Duration,
    pub run: Box<dyn Fn(&Engine) -> Report + Send>,
    /// Only if reports are kept in the cluster.
    pub publish: Option<Publish>,
}

impl Audit {
    pub(super) fn start(self, state: Arc<State>) -> std::io::Result<()> {
        let thread = std::thread::Builder::new()
            .name("audit".into())
            .stack_size(STACK_BYTES);
        thread.spawn(move || {
            loop {
                if state.leads() {
                    self.repeat_while_leading(&state);
                    withdraw(&state);
                }
                sleep(POLL);
            }
        })?;
        Ok(())
    }

    fn repeat_while_leading(&self, state: &State) {
        state.metrics.auditing.set(1);
        let mut schedule = Schedule::new(self.interval);
        let mut reporter = self.publish.as_ref().map(Reporter::new);
        while state.leads() {
            if let Some(reporter) = &mut reporter {
                reporter.publish_if_due(&state.metrics);
            }
            // Only the engine is held, so that a reload can free the caches meanwhile.
            let engine = state.in_force.load_full().map(|set| set.engine.clone());
            let Some(engine) = engine.filter(|it| schedule.is_due(it, Instant::now())) else {
                sleep(POLL);
                continue;
            };
            let began = Instant::now();
            let report = self.run_once(&engine, state);
            schedule.record(began, Instant::now());
            if let Some(reporter) = &mut reporter {
                reporter.take(report);
            }
        }
    }

    fn run_once(&self, engine: &Arc<Engine>, state: &State) -> Report {
        // A leader whose thread had ended would keep the others from auditing too.
        let report = catch_unwind(AssertUnwindSafe(|| (self.run)(engine)));
        let report = report.unwrap_or_else(|_| Report::failed(Problem::new("the audit panicked")));
        count(&state.metrics, &report);
        let audited = Audited::of(&report, engine);
        state.audited.store(Some(Arc::new(audited)));
        report
    }
}

/// The next leader's figures would otherwise stand beside these, which grow old.
fn withdraw(state: &State) {
    state.audited.store(None);
    let metrics = &state.metrics;
    metrics.audit_findings.clear();
    for gauge in [
        &metrics.auditing,
        &metrics.audit_objects,
        &metrics.audit_errors,
        &metrics.reports_failing,
        &metrics.report_omitted,
    ] {
        gauge.set(0);
    }
}

fn count(metrics: &Metrics, report: &Report) {
    metrics.audit_errors.set(report.errors.len() as i64);
    if let Some(error) = report.errors.first() {
        let errors = report.errors.len();
        tracing::warn!(errors, %error, "the audit could not check everything");
        // Zeros would read as a clean cluster.
        if report.objects == 0 {
            return;
        }
    }
    let mut counts = BTreeMap::<(&str, Severity), i64>::new();
    for finding in &report.findings {
        *counts.entry((&finding.rule, finding.severity)).or_default() += 1;
    }
    metrics.audit_findings.clear();
    for ((rule, severity), count) in counts {
        metrics
            .audit_findings
            .get_or_create(&labels([("rule", rule), ("severity", severity.name())]))
            .set(count);
    }
    metrics.audit_objects.set(report.objects as i64);
    metrics.audit_time.set(jiff::Timestamp::now().as_second());
    tracing::info!(
        objects = report.objects,
        findings = report.findings.len(),
        "audited"
    );
}
