//! The open connections, of which there are never more than the limit.
//!
//! At the limit the quietest is closed. Refusing the newcomer instead would let idle clients lock
//! out the API server and the probes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tokio::task::{AbortHandle, Id, JoinSet};

use crate::model::limits::CONNECTIONS;

#[derive(Default)]
pub struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, (Activity, AbortHandle)>,
    /// Ticks at each connection and request.
    clock: Arc<AtomicU64>,
}

/// When a connection was last used.
#[derive(Clone)]
pub struct Activity {
    clock: Arc<AtomicU64>,
    last_used: Arc<AtomicU64>,
}

impl Activity {
    pub fn record(&self) {
        let now = self.clock.fetch_add(1, Relaxed);
        self.last_used.store(now, Relaxed);
    }
}

impl Connections {
    pub fn count(&self) -> usize {
        self.open.len()
    }

    pub fn spawn<Task>(&mut self, serve: impl FnOnce(Activity) -> Task)
    where
        Task: Future<Output = ()> + Send + 'static,
    {
        if self.count() >= CONNECTIONS {
            self.close_quietest();
        }
        let activity = Activity {
            clock: self.clock.clone(),
            last_used: Arc::default(),
        };
        activity.record();
        let task = self.tasks.spawn(serve(activity.clone()));
        self.open.insert(task.id(), (activity, task));
    }

    /// Waits until a connection ends. Nothing if none is open.
    pub async fn remove_next_ended(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        let id = ended.map_or_else(|error| error.id(), |(id, ())| id);
        self.open.remove(&id);
        Some(())
    }

    pub fn close_quietest(&mut self) {
        let quietest = self
            .open
            .iter()
            .min_by_key(|(_, (activity, _))| activity.last_used.load(Relaxed))
            .map(|(id, _)| *id);
        if let Some((_, task)) = quietest.and_then(|id| self.open.remove(&id)) {
            task.abort();
        }
    }
}
