//! Keeps an inventory in step with a cluster, and publishes it as snapshots that never change.
//!
//! If one of its tasks panics, the last snapshot stays and ages while everything is listed anew.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::{JoinError, JoinSet};
use tokio::time::sleep;

use super::connection::Connection;
use super::staleness::Part;
use super::store::{Indexer, Published, Store};
use super::supervisor::Supervisor;
use crate::inventory::{Inventory, Needs};

const FIRST_RESTART_DELAY: Duration = Duration::from_secs(1);
/// A panic that one object causes comes back with every list, and lists are costly.
const LONGEST_RESTART_DELAY: Duration = Duration::from_secs(60);

/// A watched inventory. Its watches stop when it is dropped.
pub struct Watcher {
    published: Arc<Published>,
    _task: JoinSet<()>,
}

impl Watcher {
    /// Starts to watch the kinds in `needs`. Must be called inside a Tokio runtime.
    pub fn start(connection: Connection, needs: Needs) -> Self {
        let published = Arc::new(Published::default());
        let mut task = JoinSet::new();
        task.spawn(keep_running(connection, needs, published.clone()));
        Self {
            published,
            _task: task,
        }
    }

    /// Has each later snapshot go through this indexer, and no longer through an earlier one.
    pub fn index_with(&self, indexer: Indexer) {
        self.published.indexer.store(Some(indexer.into()));
    }

    /// The latest snapshot, however old. There is none until every kind has been listed.
    pub fn snapshot(&self) -> Option<Arc<Inventory>> {
        self.published.latest()
    }

    /// Fires after each snapshot that is published from this call on. To miss none, call this
    /// before [`Self::snapshot`].
    pub fn changes(&self) -> watch::Receiver<()> {
        self.published.subscribe()
    }

    /// Zero while every watch is healthy, or else how far the snapshot may be behind the cluster.
    pub fn age(&self) -> Duration {
        self.published.staleness.age()
    }
}

async fn keep_running(connection: Connection, needs: Needs, published: Arc<Published>) {
    let mut delay = FIRST_RESTART_DELAY;
    loop {
        let (store, writer) = Store::new(&needs, published.clone());
        let staleness = published.staleness.clone();
        let supervisor = Supervisor::new(connection.clone(), needs.clone(), writer, staleness);
        let Err(error) = run_until_panic(store, supervisor).await else {
            return;
        };
        published.staleness.mark_stale(Part::Store, Instant::now());
        tracing::error!(%error, "the inventory's update failed; listing everything again");
        sleep(delay).await;
        delay = LONGEST_RESTART_DELAY.min(delay * 2);
    }
}

/// Ends without an error only if there is nothing to watch.
async fn run_until_panic(store: Store, supervisor: Supervisor) -> Result<(), JoinError> {
    let mut tasks = JoinSet::new();
    tasks.spawn(store.run());
    tasks.spawn(supervisor.run());
    while let Some(ended) = tasks.join_next().await {
        ended??;
    }
    Ok(())
}
