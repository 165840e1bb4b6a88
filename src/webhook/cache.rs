//! Where the webhook's inventory comes from: watches on a cluster, or files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tokio::runtime::Handle;
use tokio::time::timeout_at;
use walkdir::WalkDir;

use crate::cluster::{Connection, Watcher};
use crate::engine::Engine;
use crate::inventory::{Inventory, Needs};
use crate::manifest::Reader;
use crate::model::Problem;
use crate::model::kinds::Kind;

/// A cluster, and the runtime that talks to it. That is not the runtime that serves, which a long
/// list would hold up.
#[derive(Clone)]
pub struct Cluster {
    pub connection: Connection,
    pub runtime: Handle,
}

pub enum InventorySource {
    Cluster(Cluster),
    Files(Vec<PathBuf>),
    /// Why there is no cluster. That will do for policies that look nothing up.
    Missing(Problem),
}

pub enum Cache {
    Watched(Watcher),
    Fixed(Arc<Inventory>),
}

/// A file's path, length and time of change.
type Stamp = (PathBuf, u64, Option<SystemTime>);

impl InventorySource {
    pub(super) fn open(&self, needs: &Needs) -> Result<Cache, Vec<Problem>> {
        match self {
            Self::Cluster(Cluster {
                connection,
                runtime,
            }) => {
                let _inside = runtime.enter();
                Ok(Cache::Watched(Watcher::start(
                    connection.clone(),
                    needs.clone(),
                )))
            }
            Self::Missing(_) if needs.kinds().is_empty() => {
                Ok(Cache::Fixed(Inventory::new(needs).into()))
            }
            Self::Missing(problem) => Err(Problem::new(format!(
                "these policies look up other objects, so serve needs a cluster, or --inventory: \
                 {problem}"
            ))
            .into()),
            Self::Files(paths) => {
                let inventory = Reader::default().cluster_inventory(paths, needs)?;
                // The node index is built now, or the first request would wait for it.
                inventory.nodes();
                Ok(Cache::Fixed(inventory.into()))
            }
        }
    }

    /// Changes when a file does. An inventory is too large to read at every poll, as policies are.
    pub(super) fn stamps(&self) -> Vec<Stamp> {
        let Self::Files(paths) = self else {
            return Vec::new();
        };
        let mut stamps = Vec::new();
        for path in paths {
            let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
            for entry in walk.into_iter().flatten() {
                if let Some(file) = entry.metadata().ok().filter(|found| found.is_file()) {
                    stamps.push((entry.into_path(), file.len(), file.modified().ok()));
                }
            }
        }
        stamps
    }
}

impl Cache {
    /// Absent until it is filled.
    pub fn snapshot(&self) -> Option<Arc<Inventory>> {
        match self {
            Self::Watched(watcher) => watcher.snapshot(),
            Self::Fixed(inventory) => Some(inventory.clone()),
        }
    }

    /// Lays out this snapshot for the engine's rules, and each later one before it is published.
    pub fn prepare_for(&self, engine: &Arc<Engine>) {
        if let Self::Watched(watcher) = self {
            let engine = engine.clone();
            watcher.index_with(Box::new(move |inventory| engine.lay_out(inventory)));
        }
        if let Some(inventory) = self.snapshot() {
            engine.lay_out(&inventory);
        }
    }

    pub fn age(&self) -> Duration {
        match self {
            Self::Watched(watcher) => watcher.age(),
            Self::Fixed(_) => Duration::ZERO,
        }
    }

    /// Whether it lacks this Namespace, and a healthy watch may be about to bring it.
    pub fn awaits_namespace(&self, name: &str) -> bool {
        let Self::Watched(watcher) = self else {
            return false;
        };
        let kind = Kind::in_group("Namespace", "");
        let held = watcher
            .snapshot()
            .and_then(|inventory| inventory.find(&kind, "", name, None));
        held.is_none() && watcher.age().is_zero()
    }

    /// Holds no thread while it waits.
    pub async fn wait_for_namespace(&self, name: &str, until: Instant) {
        let Self::Watched(watcher) = self else {
            return;
        };
        let mut changes = watcher.changes();
        while self.awaits_namespace(name) {
            let changed = timeout_at(until.into(), changes.changed()).await;
            if !matches!(changed, Ok(Ok(()))) {
                return;
            }
        }
    }
}
