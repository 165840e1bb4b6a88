//! Records since when the published inventory may have been behind the cluster.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::model::kinds::Kind;

/// The parts of an inventory that are not being kept up to date.
#[derive(Default)]
pub struct Staleness(Mutex<BTreeMap<Part, Outage>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Kind(Kind),
    /// Everything, because the tasks that fill the store have failed.
    Store,
}

struct Outage {
    since: Instant,
    last_failure: Instant,
}

impl Staleness {
    /// A part that is already stale keeps its earlier time.
    pub fn mark_stale(&self, part: Part, since: Instant) {
        let mut outages = self.lock();
        let earliest = outages
            .iter()
            .filter(|(stale, _)| **stale == part || part == Part::Store)
            .fold(since, |earliest, (_, outage)| earliest.min(outage.since));
        // A new store may never hear of a kind again, so its outage stands for all the others.
        if part == Part::Store {
            outages.clear();
        }
        let outage = Outage {
            since: earliest,
            last_failure: Instant::now(),
        };
        outages.insert(part, outage);
    }

    /// Ends the part's outage, unless it has failed again since `as_of`.
    pub fn mark_fresh(&self, part: &Part, as_of: Instant) {
        self.lock()
            .retain(|stale, outage| stale != part || outage.last_failure > as_of);
    }

    /// The longest that any part has been stale, or zero if none is.
    pub fn age(&self) -> Duration {
        let earliest = self.lock().values().map(|outage| outage.since).min();
        earliest.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Part, Outage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
