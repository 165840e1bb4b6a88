//! The periodic audit. Its counts become metrics, and nothing is written to the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use super::metrics::{Metrics, labels};
use super::state::State;
use crate::engine::Engine;
use crate::model::Severity;
use crate::model::limits::STACK_BYTES;
use crate::report::Report;

const UNTIL_READY: Duration = Duration::from_millis(100);

pub struct Audit {
    pub interval: Duration,
    pub run: Box<dyn Fn(&Engine) -> Report + Send>,
}

impl Audit {
    pub(super) fn start(self, state: Arc<State>) -> std::io::Result<()> {
        let thread = std::thread::Builder::new()
            .name("audit".into())
            .stack_size(STACK_BYTES);
        thread.spawn(move || self.repeat(&state))?;
        Ok(())
    }

    fn repeat(&self, state: &State) {
        loop {
            // Only the engine is held, so that a reload can free the caches meanwhile.
            let Some(engine) = state.in_force.load_full().map(|set| set.engine.clone()) else {
                sleep(UNTIL_READY);
                continue;
            };
            publish(&state.metrics, &(self.run)(&engine));
            drop(engine);
            sleep(self.interval);
        }
    }
}

fn publish(metrics: &Metrics, report: &Report) {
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
