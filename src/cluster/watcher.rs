//! Keeps an inventory in step with a cluster, and publishes it as snapshots that never change.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;

use super::connection::Connection;
use super::staleness::Staleness;
use super::store::{Snapshots, Store};
use super::supervisor::Supervisor;
use crate::inventory::{Inventory, Needs};

/// A watched inventory. Its watches stop when it is dropped.
pub struct Watcher {
    snapshots: Arc<Snapshots>,
    staleness: Arc<Staleness>,
    _tasks: JoinSet<()>,
}

impl Watcher {
    /// Starts to watch the kinds in `needs`. Must be called inside a Tokio runtime.
    pub fn start(connection: Connection, needs: Needs) -> Self {
        let snapshots = Arc::new(Snapshots::default());
        let staleness = Arc::new(Staleness::default());
        let (store, writer) = Store::new(&needs, snapshots.clone());
        let supervisor = Supervisor::new(connection, needs, writer, staleness.clone());
        let mut tasks = JoinSet::new();
        tasks.spawn(store.run());
        tasks.spawn(supervisor.run());
        Self {
            snapshots,
            staleness,
            _tasks: tasks,
        }
    }

    /// The latest snapshot, however old. There is none until every kind has been listed.
    pub fn snapshot(&self) -> Option<Arc<Inventory>> {
        self.snapshots.latest()
    }

    /// Fires after each snapshot that is published from this call on. To miss none, call this
    /// before [`Self::snapshot`].
    #[allow(dead_code)]
    pub fn changes(&self) -> watch::Receiver<()> {
        self.snapshots.subscribe()
    }

    /// Zero while every watch is healthy, or else the time since the first of them lost contact.
    pub fn age(&self) -> Duration {
        self.staleness.age()
    }
}
