//! Where the webhook's inventory comes from.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tokio::runtime::Handle;
use walkdir::WalkDir;

use crate::cluster::{Connection, Watcher};
use crate::inventory::{Inventory, Needs};
use crate::manifest::Reader;
use crate::model::Problem;
use crate::model::kinds::Kind;

/// Longer than a watcher ever rests between two snapshots.
const NAMESPACE_LAG: Duration = Duration::from_millis(1500);
const NAMESPACE_POLL: Duration = Duration::from_millis(5);

/// A cluster, and the runtime that talks to it: not the one that serves, which a long list would hold up.
#[derive(Clone)]
pub struct Cluster {
    pub connection: Connection,
    pub runtime: Handle,
}

pub enum Origin {
    Cluster(Cluster),
    Files(Vec<PathBuf>),
}

pub enum Supply {
    Watched(Watcher),
    Fixed(Arc<Inventory>),
}

impl Origin {
    pub(super) fn open(&self, needs: &Needs) -> Result<Supply, Vec<Problem>> {
        match self {
            Self::Cluster(Cluster { connection, runtime }) => {
                let _inside = runtime.enter();
                Ok(Supply::Watched(Watcher::start(connection.clone(), needs.clone())))
            }
            Self::Files(paths) if paths.is_empty() && !needs.kinds().is_empty() => {
                Err(Problem::new("these policies look up other objects, so serve needs a cluster, or --inventory")
                    .into())
            }
            Self::Files(paths) => {
                let inventory = Reader::default().cluster_inventory(paths, needs)?;
                // Built now, or the first request would wait for it.
                inventory.nodes();
                Ok(Supply::Fixed(inventory.into()))
            }
        }
    }

    /// Changes when a file does. An inventory is too large to read at every poll, as policies are.
    pub(super) fn stamp(&self) -> Vec<(PathBuf, u64, Option<SystemTime>)> {
        let Self::Files(paths) = self else {
            return Vec::new();
        };
        let entries = paths
            .iter()
            .flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name())
            .flatten();
        let files = entries.filter_map(|entry| {
            Some((
                entry.metadata().ok().filter(|found| found.is_file())?,
                entry,
            ))
        });
        files
            .map(|(metadata, entry)| (entry.into_path(), metadata.len(), metadata.modified().ok()))
            .collect()
    }
}

impl Supply {
    /// Absent until the caches are filled.
    pub fn snapshot(&self) -> Option<Arc<Inventory>> {
        match self {
            Self::Watched(watcher) => watcher.snapshot(),
            Self::Fixed(inventory) => Some(inventory.clone()),
        }
    }

    /// One that holds this Namespace, if the watch soon brings it: `kubectl apply` makes one and fills it at once.
    pub fn snapshot_with(&self, namespace: &str) -> Option<Arc<Inventory>> {
        let (kind, began) = (Kind::in_group("Namespace", ""), Instant::now());
        loop {
            let inventory = self.snapshot()?;
            let may_come = matches!(self, Self::Watched(_))
                && self.age().is_zero()
                && began.elapsed() < NAMESPACE_LAG;
            if !may_come || inventory.find(&kind, "", namespace, None).is_some() {
                return Some(inventory);
            }
            std::thread::sleep(NAMESPACE_POLL);
        }
    }

    pub fn age(&self) -> Duration {
        match self {
            Self::Watched(watcher) => watcher.age(),
            Self::Fixed(_) => Duration::ZERO,
        }
    }
}
