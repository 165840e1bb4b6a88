//! Records since when each watched kind has been out of contact with the API server.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::model::kinds::Kind;

/// The kinds whose watches are failing, each with the time at which it lost contact.
#[derive(Default)]
pub struct Staleness(Mutex<BTreeMap<Kind, Instant>>);

impl Staleness {
    /// A kind that is already stale keeps its earlier time.
    pub fn mark_stale(&self, kind: &Kind, since: Instant) {
        self.lock().entry(kind.clone()).or_insert(since);
    }

    pub fn mark_fresh(&self, kind: &Kind) {
        self.lock().remove(kind);
    }

    /// The longest that any kind has been stale, or zero if none is.
    pub fn age(&self) -> Duration {
        let oldest = self.lock().values().map(Instant::elapsed).max();
        oldest.unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Kind, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
