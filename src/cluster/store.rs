//! Applies the reflectors' deltas to one inventory in batches, and publishes an immutable snapshot
//! after each batch. Nothing is published until every kind has been listed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::sleep;

use super::staleness::{Part, Staleness};
use crate::inventory::{Entry, Inventory, Key, Needs};
use crate::model::kinds::Kind;

const QUEUED_DELTAS: usize = 4096;
const SHORTEST_REST: Duration = Duration::from_millis(20);
const LONGEST_REST: Duration = Duration::from_secs(1);
/// After a batch, the store rests this many times as long as it worked, so that a busy cluster
/// cannot take a core from admission requests.
const REST_FACTOR: u32 = 9;

/// One change to the store.
pub enum Delta {
    /// Names the kinds that must be listed before the first snapshot.
    Discovered(BTreeSet<Kind>),
    /// Replaces all the objects of a kind.
    ReplaceKind(Kind, Vec<Entry>),
    /// An optional kind may not be listed, so snapshots do not wait for it.
    Forbidden(Kind),
    /// Adds or replaces one object.
    Apply(Key, Vec<Entry>),
    Delete(Key),
    /// The deltas before this one bring the kind up to that moment.
    CaughtUp(Kind, Instant),
}

/// Builds what is derived from a snapshot before it is published, so that no request pays for it.
pub type Indexer = Box<dyn Fn(&Arc<Inventory>) + Send + Sync>;

/// The sending end of a store's queue.
#[derive(Clone)]
pub struct StoreWriter(mpsc::Sender<Delta>);

impl StoreWriter {
    /// Waits while the queue is full. A store that has stopped takes nothing.
    pub async fn send(&self, delta: Delta) {
        self.0.send(delta).await.ok();
    }
}

/// What a store has published. It outlasts a store that fails.
#[derive(Default)]
pub struct Published {
    pub staleness: Arc<Staleness>,
    pub indexer: ArcSwapOption<Indexer>,
    latest: ArcSwapOption<Inventory>,
    changes: watch::Sender<()>,
}

impl Published {
    pub fn latest(&self) -> Option<Arc<Inventory>> {
        self.latest.load_full()
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    fn publish(&self, inventory: Inventory) {
        let inventory = Arc::new(inventory);
        if let Some(indexer) = self.indexer.load_full() {
            indexer(&inventory);
        }
        self.latest.store(Some(inventory));
        self.changes.send_replace(());
    }
}

/// The inventory that deltas are applied to.
pub struct Store {
    inventory: Inventory,
    deltas: mpsc::Receiver<Delta>,
    published: Arc<Published>,
    created: Instant,
    has_unpublished_changes: bool,
    /// Counts once it has been published.
    caught_up: BTreeMap<Kind, Instant>,
    /// The kinds to wait for, once discovery has named them.
    discovered: Option<BTreeSet<Kind>>,
    listed: BTreeSet<Kind>,
    /// Stays true, so that a kind which the cluster gains does not hold up later snapshots.
    has_synced: bool,
}

impl Store {
    /// An empty store and the way to write to it.
    pub fn new(needs: &Needs, published: Arc<Published>) -> (Self, StoreWriter) {
        let (sender, deltas) = mpsc::channel(QUEUED_DELTAS);
        let mut inventory = Inventory::new(needs);
        inventory.set_complete();
        let store = Self {
            inventory,
            deltas,
            published,
            created: Instant::now(),
            has_unpublished_changes: true,
            caught_up: BTreeMap::new(),
            discovered: None,
            listed: BTreeSet::new(),
            has_synced: false,
        };
        (store, StoreWriter(sender))
    }

    /// Runs until every writer has been dropped, or until the work on a batch panics.
    pub async fn run(mut self) -> Result<(), JoinError> {
        loop {
            let mut batch = Vec::new();
            if self.deltas.recv_many(&mut batch, QUEUED_DELTAS).await == 0 {
                return Ok(());
            }
            let began = Instant::now();
            let is_behind = batch.len() == QUEUED_DELTAS;
            let work = spawn_blocking(move || {
                self.apply_and_publish(batch);
                self
            });
            self = work.await?;
            if !is_behind {
                sleep((began.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST)).await;
            }
        }
    }

    fn apply_and_publish(&mut self, batch: Vec<Delta>) {
        for delta in batch {
            self.apply(delta);
        }
        if let Some(discovered) = &self.discovered {
            self.has_synced |= discovered.is_subset(&self.listed);
        }
        if !self.has_synced {
            return;
        }
        if std::mem::take(&mut self.has_unpublished_changes) {
            // This builds the index of nodes, which later snapshots share until a Node changes.
            self.inventory.nodes();
            self.published.publish(self.inventory.clone());
        }
        let staleness = &self.published.staleness;
        staleness.mark_fresh(&Part::Store, self.created);
        for (kind, as_of) in std::mem::take(&mut self.caught_up) {
            staleness.mark_fresh(&Part::Kind(kind), as_of);
        }
    }

    fn apply(&mut self, delta: Delta) {
        let is_change = !matches!(delta, Delta::Discovered(_) | Delta::CaughtUp(..));
        self.has_unpublished_changes |= is_change;
        match delta {
            Delta::Discovered(kinds) => self.discovered = Some(kinds),
            Delta::ReplaceKind(kind, entries) => {
                self.inventory.replace_kind(&kind, entries);
                self.inventory.set_lacking(&kind, false);
                self.listed.insert(kind);
            }
            Delta::Forbidden(kind) => {
                self.inventory.replace_kind(&kind, Vec::new());
                self.inventory.set_lacking(&kind, true);
                self.listed.insert(kind);
            }
            Delta::Apply(key, entries) => self.inventory.replace(&key, entries),
            Delta::Delete(key) => self.inventory.replace(&key, Vec::new()),
            Delta::CaughtUp(kind, as_of) => {
                self.caught_up.insert(kind, as_of);
            }
        }
    }
}
