//! Shows whether something that is loaded again and again is failing: in a gauge for as long as it
//! lasts, and in the log once.

use std::time::Duration;

use prometheus_client::metrics::gauge::Gauge;

pub struct Status {
    what: &'static str,
    failing: Gauge,
    cause: Option<String>,
}

impl Status {
    pub fn new(what: &'static str, failing: &Gauge) -> Self {
        Self {
            what,
            failing: failing.clone(),
            cause: None,
        }
    }

    pub fn record(&mut self, result: anyhow::Result<()>) {
        let cause = result.err().map(|error| format!("{error:#}"));
        self.failing.set(cause.is_some().into());
        if cause.is_some() && cause != self.cause {
            tracing::error!(error = cause, "{} not loaded", self.what);
        }
        self.cause = cause;
    }

    /// Calls `load` now, where it must succeed, and then at every `poll` on a thread of its own.
    pub fn follow(
        mut self,
        poll: Duration,
        mut load: impl FnMut() -> anyhow::Result<()> + Send + 'static,
    ) -> anyhow::Result<()> {
        load()?;
        let thread = std::thread::Builder::new().name(self.what.into());
        thread.spawn(move || {
            loop {
                std::thread::sleep(poll);
                self.record(load());
            }
        })?;
        Ok(())
    }
}
