//! Has each audit's results written to the cluster, and tries again until that has worked.

use std::time::{Duration, Instant};

use super::metrics::Metrics;
use crate::model::Problem;
use crate::report::Report;
use crate::report::policy_report::Publication;

/// It doubles with each failure, unless the definitions are missing: looking for those is cheap.
const RETRY: Duration = Duration::from_secs(5);

pub type Publish = Box<dyn Fn(&Report) -> Publication + Send>;

pub struct Reporter<'a> {
    publish: &'a Publish,
    /// The last audit, until the cluster has all of it.
    pending: Option<Report>,
    due: Instant,
    retry: Duration,
    /// The failure that was last logged.
    logged: Option<Problem>,
}

impl<'a> Reporter<'a> {
    pub fn new(publish: &'a Publish) -> Self {
        Self {
            publish,
            pending: None,
            due: Instant::now(),
            retry: RETRY,
            logged: None,
        }
    }

    pub fn take(&mut self, report: Report) {
        self.pending = Some(report);
        self.due = Instant::now();
        self.retry = RETRY;
    }

    pub fn publish_if_due(&mut self, metrics: &Metrics) {
        let Some(report) = self.pending.take_if(|_| Instant::now() >= self.due) else {
            return;
        };
        let publication = (self.publish)(&report);
        self.record(&publication, metrics);
        if publication.errors.is_empty() || report.gaps.is_total {
            return;
        }
        self.pending = Some(report);
        self.due = Instant::now() + self.retry;
        if !publication.lacks_definitions {
            self.retry *= 2;
        }
    }

    fn record(&mut self, publication: &Publication, metrics: &Metrics) {
        let Publication {
            written,
            removed,
            omitted,
            errors,
            ..
        } = publication;
        metrics.report_writes.inc_by((written + removed) as u64);
        metrics.report_omitted.set(*omitted as i64);
        metrics.reports_failing.set((!errors.is_empty()).into());
        if written + removed > 0 {
            tracing::info!(written, removed, omitted, "reports updated");
        }
        let first = errors.first();
        if let Some(error) = first.filter(|_| first != self.logged.as_ref()) {
            tracing::error!(errors = errors.len(), %error, "reports are not up to date");
        }
        self.logged = first.cloned();
    }
}
