//! The one deadline of a request. It counts from the request's arrival, and covers every wait.

use std::time::{Duration, Instant};

use jiff::SignedDuration;

use crate::model::limits::QUEUE_TIME;

/// What a registration gets when it names no `timeoutSeconds`.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest `timeoutSeconds` that a registration may have.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(30);
/// A fifth of the timeout, up to this much, is left for the answer to reach the API server.
const LONGEST_MARGIN: Duration = Duration::from_secs(1);
/// Longer than a watch ever rests between two snapshots.
const NAMESPACE_LAG: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deadline(Instant);

impl Deadline {
    /// The API server says how long it will wait in the query, as in `timeout=10s`.
    pub fn new(arrival: Instant, query: &str) -> Result<Self, &'static str> {
        let mut parameters = form_urlencoded::parse(query.as_bytes());
        let timeout = match parameters.find(|(name, _)| name == "timeout") {
            Some((_, text)) => {
                parse(&text).ok_or("the query's timeout is no duration, such as 10s")?
            }
            None => DEFAULT_TIMEOUT,
        };
        let timeout = timeout.min(LONGEST_TIMEOUT);
        Ok(Self(arrival + timeout - LONGEST_MARGIN.min(timeout / 5)))
    }

    /// When every rule must have ended.
    pub fn end(self) -> Instant {
        self.0
    }

    /// When to stop waiting for an evaluating thread.
    pub fn end_of_queueing(self) -> Instant {
        self.end_of_wait(QUEUE_TIME)
    }

    /// When to stop waiting for a Namespace that was just created.
    pub fn end_of_namespace_wait(self) -> Instant {
        self.end_of_wait(NAMESPACE_LAG)
    }

    /// No wait takes more than half of what is left, so that rules still get their time.
    fn end_of_wait(self, longest: Duration) -> Instant {
        let now = Instant::now();
        now + longest.min(self.0.saturating_duration_since(now) / 2)
    }
}

fn parse(text: &str) -> Option<Duration> {
    let span: SignedDuration = text.parse().ok()?;
    Duration::try_from(span).ok().filter(|span| !span.is_zero())
}

#[test]
fn the_deadline_leaves_a_margin_within_the_timeout() {
    let arrival = Instant::now();
    for (query, millis) in [
        ("", 9_000),
        ("timeout=1s", 800),
        ("x=y&timeout=500ms", 400),
        ("timeout=1m0s", 29_000),
    ] {
        let end = Deadline::new(arrival, query).map(Deadline::end);
        assert_eq!(end, Ok(arrival + Duration::from_millis(millis)), "{query}");
    }
    for query in ["timeout=soon", "timeout=0s", "timeout=-1s"] {
        assert!(Deadline::new(arrival, query).is_err(), "{query}");
    }
}
