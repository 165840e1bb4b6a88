//! Applies the reflectors' deltas to one inventory in batches, and publishes an immutable snapshot
//! after each batch. Nothing is published until every kind has been listed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use tokio::sync::{mpsc, watch};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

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
    /// Adds or replaces one object.
    Apply(Key, Vec<Entry>),
    Delete(Key),
}

/// The sending end of a store's queue.
#[derive(Clone)]
pub struct StoreWriter(mpsc::Sender<Delta>);

impl StoreWriter {
    /// Waits while the queue is full. A store that has stopped takes nothing.
    pub async fn send(&self, delta: Delta) {
        self.0.send(delta).await.ok();
    }
}

/// What a store has published.
#[derive(Default)]
pub struct Snapshots {
    latest: ArcSwapOption<Inventory>,
    published: watch::Sender<()>,
}

impl Snapshots {
    pub fn latest(&self) -> Option<Arc<Inventory>> {
        self.latest.load_full()
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.published.subscribe()
    }

    fn publish(&self, inventory: Inventory) {
        self.latest.store(Some(Arc::new(inventory)));
        self.published.send_replace(());
    }
}

/// The inventory that deltas are applied to.
pub struct Store {
    inventory: Inventory,
    deltas: mpsc::Receiver<Delta>,
    snapshots: Arc<Snapshots>,
    /// The kinds to wait for, once discovery has named them.
    discovered: Option<BTreeSet<Kind>>,
    listed: BTreeSet<Kind>,
    /// Stays true, so that a kind which the cluster gains does not hold up later snapshots.
    has_synced: bool,
}

impl Store {
    /// An empty store that publishes to `snapshots`, and the way to write to it.
    pub fn new(needs: &Needs, snapshots: Arc<Snapshots>) -> (Self, StoreWriter) {
        let (sender, deltas) = mpsc::channel(QUEUED_DELTAS);
        let mut inventory = Inventory::new(needs);
        inventory.set_complete();
        let store = Self {
            inventory,
            deltas,
            snapshots,
            discovered: None,
            listed: BTreeSet::new(),
            has_synced: false,
        };
        (store, StoreWriter(sender))
    }

    /// Runs until every writer has been dropped.
    pub async fn run(mut self) {
        loop {
            let mut batch = Vec::new();
            if self.deltas.recv_many(&mut batch, QUEUED_DELTAS).await == 0 {
                return;
            }
            let began = Instant::now();
            let is_behind = batch.len() == QUEUED_DELTAS;
            let work = spawn_blocking(move || {
                self.apply_and_publish(batch);
                self
            });
            let Ok(store) = work.await else { return };
            self = store;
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
        if self.has_synced {
            // The node index is built here, so that no request pays for it.
            self.inventory.nodes();
            self.snapshots.publish(self.inventory.clone());
        }
    }

    fn apply(&mut self, delta: Delta) {
        match delta {
            Delta::Discovered(kinds) => self.discovered = Some(kinds),
            Delta::ReplaceKind(kind, entries) => {
                self.inventory.replace_kind(&kind, entries);
                self.listed.insert(kind);
            }
            Delta::Apply(key, entries) => self.inventory.replace(&key, entries),
            Delta::Delete(key) => self.inventory.replace(&key, Vec::new()),
        }
    }
}
