//! Which replicas are alive, what each has to say, and which of them leads.
//!
//! Each replica holds a Lease of its own and watches them all. The oldest live one is the leader,
//! so there is no election. For a moment there may be two leaders or none, so what a leader does
//! must be safe to repeat. Admission never waits for any of this.

mod lease;
mod roster;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use k8s_openapi::api::coordination::v1::Lease;
use kube::runtime::watcher::{self, Event, watcher};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

pub use lease::{Leases, Pod};
pub use roster::Replica;

use lease::{Annotations, SELECTOR};
use roster::Roster;

/// With more, the API server could refuse the Lease, and the replica would seem dead.
const ANNOUNCEMENT_BYTES: usize = 96 * 1024;
/// The longest that a start or an exit waits for the API server.
const PATIENCE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(500);

/// The live replicas, oldest first. Absent while this replica cannot tell.
pub type Live = Option<Vec<Replica>>;

pub struct Replicas {
    leases: Leases,
    announced: watch::Sender<Annotations>,
    live: watch::Sender<Live>,
    /// Someone has deleted the own Lease.
    lost: Notify,
    leaving: Notify,
}

/// Keeps the own Lease, and deletes it when dropped. Drop it outside of any runtime.
pub struct Membership {
    pub replicas: Arc<Replicas>,
    holder: JoinHandle<()>,
}

impl Membership {
    /// Returns once the Lease is written, or the first attempt has failed.
    pub fn start(leases: Leases) -> Self {
        let runtime = leases.cluster.runtime.clone();
        let replicas = Arc::new(Replicas {
            leases,
            announced: watch::Sender::default(),
            live: watch::Sender::default(),
            lost: Notify::new(),
            leaving: Notify::new(),
        });
        // `hold` tries again at once, and logs a failure.
        let none = Annotations::new();
        runtime.block_on(async { timeout(PATIENCE, replicas.leases.write(&none)).await.ok() });
        runtime.spawn(replicas.clone().observe());
        Self {
            holder: runtime.spawn(replicas.clone().hold()),
            replicas,
        }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.replicas.leaving.notify_one();
        let runtime = &self.replicas.leases.cluster.runtime;
        runtime.block_on(async { timeout(PATIENCE, &mut self.holder).await.ok() });
    }
}

impl Replicas {
    /// This replica's name among the [`live`](Self::live) ones.
    pub fn name(&self) -> &str {
        &self.leases.name
    }

    pub fn is_leader(&self) -> bool {
        let live = self.live.borrow();
        let oldest = live.iter().flatten().next();
        oldest.is_some_and(|oldest| oldest.name == self.name())
    }

    /// Oldest first, with this one among them. Nothing while its own Lease cannot be written or
    /// watched, since it then knows nothing of the others' either.
    pub fn live(&self) -> Live {
        self.live.borrow().clone()
    }

    /// Sets an annotation on the own Lease. It does not wait for the write.
    pub fn announce(&self, key: &str, text: &str) {
        self.announced.send_if_modified(|annotations| {
            if text.len() > ANNOUNCEMENT_BYTES {
                tracing::error!(key, bytes = text.len(), "too much to put in a Lease");
                return annotations.remove(key).is_some();
            }
            annotations.insert(key.into(), text.into()).as_deref() != Some(text)
        });
    }

    /// Writes the own Lease until the replica leaves. No write can then overtake the deletion.
    async fn hold(self: Arc<Self>) {
        let mut announced = self.announced.subscribe();
        let mut failure = Failure::default();
        loop {
            let annotations = announced.borrow_and_update().clone();
            let result = self.leases.write(&annotations).await;
            let pause = match result {
                Ok(()) => self.leases.renewal_interval(),
                Err(_) => self.leases.retry_interval(),
            };
            failure.record("written", result);
            tokio::select! {
                biased;
                () = self.leaving.notified() => break,
                _ = announced.changed() => {}
                // The pause bounds a contest with whoever deletes it.
                () = self.lost.notified() => sleep(TICK).await,
                () = sleep(pause) => {}
            }
        }
        failure.record("deleted", self.leases.delete(self.name(), None).await);
    }

    async fn observe(self: Arc<Self>) {
        let mut roster = Roster::new(self.name(), self.leases.duration);
        let mut failure = Failure::default();
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut events = self.watch(Duration::ZERO).boxed();
        loop {
            tokio::select! {
                Some(event) = events.next() => match event {
                    Ok(event) => self.take(event, &mut roster, &mut failure),
                    Err(error) => {
                        failure.record("watched", Err(self.leases.watch_error(error)));
                        events = self.watch(self.leases.retry_interval()).boxed();
                    }
                },
                _ = ticks.tick() => {}
            }
            self.publish(roster.live(Instant::now()));
            if self.is_leader() {
                for (name, version) in roster.take_expired() {
                    tokio::spawn(self.clone().remove(name, version));
                }
            }
        }
    }

    /// A new watch for each failure, since the connection may have new credentials by then.
    fn watch(
        &self,
        delay: Duration,
    ) -> impl futures_util::Stream<Item = watcher::Result<Event<Lease>>> {
        let config = watcher::Config::default().labels(SELECTOR);
        let delay = futures_util::stream::once(sleep(delay));
        delay.flat_map(move |()| watcher(self.leases.api(), config.clone()))
    }

    fn take(&self, event: Event<Lease>, roster: &mut Roster, failure: &mut Failure) {
        match &event {
            Event::Delete(lease) if lease.metadata.name.as_deref() == Some(self.name()) => {
                self.lost.notify_one();
            }
            // A list alone does not show that the watch works.
            Event::Apply(_) => failure.record("watched", Ok(())),
            _ => {}
        }
        roster.record(event, Instant::now());
    }

    fn publish(&self, live: Live) {
        if *self.live.borrow() == live {
            return;
        }
        let was_leader = self.is_leader();
        self.live.send_replace(live);
        match (was_leader, self.is_leader()) {
            (false, true) => tracing::info!(lease = self.name(), "this replica leads"),
            (true, false) => tracing::info!(lease = self.name(), "this replica no longer leads"),
            _ => {}
        }
    }

    async fn remove(self: Arc<Self>, name: String, version: Option<String>) {
        match self.leases.delete(&name, version).await {
            Ok(()) => tracing::info!(lease = name, "an expired Lease was removed"),
            Err(error) => tracing::warn!(lease = name, error, "an expired Lease stays"),
        }
    }
}

/// Logs a failure once, however often it repeats.
#[derive(Default)]
struct Failure(Option<String>);

impl Failure {
    fn record(&mut self, verb: &str, result: Result<(), String>) {
        let cause = result.err();
        if cause.is_some() && cause != self.0 {
            tracing::error!(
                error = cause,
                "the Lease cannot be {verb}; admission goes on, but this replica cannot lead"
            );
        }
        self.0 = cause;
    }
}
