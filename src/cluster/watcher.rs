//! Keeps an inventory in step with a cluster, and publishes it as snapshots that never change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;

use super::connection::pause;
use super::discovery::Served;
use super::follow::Follower;
use super::{Connection, Resource};
use crate::inventory::{Entry, Inventory, Key, Needs};
use crate::model::kinds::Kind;

/// How soon a kind that the cluster gains is noticed.
const REDISCOVERY: Duration = Duration::from_secs(10);
const QUEUED_CHANGES: usize = 4096;
const SHORTEST_BATCH: Duration = Duration::from_millis(20);
const LONGEST_BATCH: Duration = Duration::from_secs(1);
/// Publishing rests this many times as long as it worked, so a busy cluster cannot take a core from requests.
const REST: u32 = 9;

/// Stops when it is dropped.
pub struct Watcher {
    latest: Arc<ArcSwapOption<Inventory>>,
    contact: Arc<Contact>,
    _tasks: JoinSet<()>,
}

impl Watcher {
    /// Must be called inside a Tokio runtime.
    pub fn start(connection: Connection, needs: Needs) -> Self {
        let (latest, contact) = (
            Arc::new(ArcSwapOption::empty()),
            Arc::new(Contact::default()),
        );
        let (changes, received) = mpsc::channel(QUEUED_CHANGES);
        let mut tasks = JoinSet::new();
        tasks.spawn(publish(Draft::new(&needs), received, latest.clone()));
        let supervisor = Supervisor {
            connection,
            needs: Arc::new(needs),
            changes,
            contact: contact.clone(),
            followers: JoinSet::new(),
            followed: BTreeMap::new(),
        };
        tasks.spawn(supervisor.run());
        Self {
            latest,
            contact,
            _tasks: tasks,
        }
    }

    /// Nothing until every kind has been listed. From then on always the latest, however old.
    pub fn snapshot(&self) -> Option<Arc<Inventory>> {
        self.latest.load_full()
    }

    /// Zero while every watch is healthy, else the time since the first of them lost contact.
    pub fn age(&self) -> Duration {
        self.contact
            .losses()
            .values()
            .map(Instant::elapsed)
            .max()
            .unwrap_or_default()
    }
}

/// Since when each kind has been out of touch.
#[derive(Default)]
pub(super) struct Contact(Mutex<BTreeMap<Kind, Instant>>);

impl Contact {
    pub fn lost(&self, kind: &Kind, since: Instant) {
        self.losses().entry(kind.clone()).or_insert(since);
    }

    pub fn regained(&self, kind: &Kind) {
        self.losses().remove(kind);
    }

    fn losses(&self) -> MutexGuard<'_, BTreeMap<Kind, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) enum Change {
    /// The kinds that must be listed before the first snapshot.
    Served(BTreeSet<Kind>),
    Kind(Kind, Vec<Entry>),
    Object(Key, Vec<Entry>),
}

/// Keeps one follower for each resource that the cluster serves.
struct Supervisor {
    connection: Connection,
    needs: Arc<Needs>,
    changes: mpsc::Sender<Change>,
    contact: Arc<Contact>,
    followers: JoinSet<()>,
    followed: BTreeMap<Kind, AbortHandle>,
}

impl Supervisor {
    async fn run(mut self) {
        let (kinds, mut failures) = (self.needs.kinds(), 0);
        if kinds.is_empty() {
            self.changes
                .send(Change::Served(BTreeSet::new()))
                .await
                .ok();
            return;
        }
        loop {
            let problem = match self.connection.discover(&kinds).await {
                Ok(served) => {
                    // A broken extension API that no rule names must not keep the webhook from starting.
                    let is_named = |group: &String| {
                        kinds.iter().any(|kind| kind.group.as_ref() == Some(group))
                    };
                    let problem = served
                        .unknown
                        .iter()
                        .find(|(group, _)| is_named(group))
                        .cloned();
                    self.follow(&served).await;
                    if problem.is_none() {
                        self.changes
                            .send(Change::Served(self.followed.keys().cloned().collect()))
                            .await
                            .ok();
                    }
                    problem.map(|(_, problem)| problem)
                }
                Err(problem) => Some(problem),
            };
            if let Some(error) = problem {
                tracing::warn!(%error, "cannot discover the cluster's kinds; trying again");
                sleep(pause(failures, None)).await;
                failures = failures.saturating_add(1);
                continue;
            }
            failures = 0;
            tokio::select! {
                () = sleep(REDISCOVERY) => {}
                // Discovery lags a little behind the resources that it describes.
                Some(_) = self.followers.join_next() => sleep(LONGEST_BATCH).await,
            }
        }
    }

    /// A kind is forgotten only when its own endpoint and discovery agree that it is gone.
    async fn follow(&mut self, served: &Served) {
        for resource in &served.resources {
            if self
                .followed
                .get(&resource.kind)
                .is_none_or(AbortHandle::is_finished)
            {
                self.start(resource);
            }
        }
        let is_unknown = |kind: &Kind| {
            served
                .unknown
                .iter()
                .any(|(group, _)| kind.group.as_ref() == Some(group))
        };
        let is_served = |kind: &Kind| {
            served
                .resources
                .iter()
                .any(|resource| resource.kind == *kind)
        };
        let gone = self.followed.extract_if(.., |kind, task| {
            task.is_finished() && !is_served(kind) && !is_unknown(kind)
        });
        for kind in gone.map(|(kind, _)| kind).collect::<Vec<_>>() {
            self.contact.regained(&kind);
            self.changes.send(Change::Kind(kind, Vec::new())).await.ok();
        }
    }

    fn start(&mut self, resource: &Resource) {
        let follower = Follower {
            connection: self.connection.clone(),
            resource: resource.clone(),
            needs: self.needs.clone(),
            changes: self.changes.clone(),
            contact: self.contact.clone(),
        };
        self.followed
            .insert(resource.kind.clone(), self.followers.spawn(follower.run()));
    }
}

/// The inventory that changes are made to.
struct Draft {
    inventory: Inventory,
    served: Option<BTreeSet<Kind>>,
    listed: BTreeSet<Kind>,
    is_filled: bool,
}

impl Draft {
    fn new(needs: &Needs) -> Self {
        let mut inventory = Inventory::new(needs);
        inventory.set_complete();
        Self {
            inventory,
            served: None,
            listed: BTreeSet::new(),
            is_filled: false,
        }
    }

    fn apply(&mut self, batch: Vec<Change>) -> Option<Arc<Inventory>> {
        for change in batch {
            match change {
                Change::Served(kinds) => self.served = Some(kinds),
                Change::Kind(kind, entries) => {
                    self.inventory.replace_kind(&kind, entries);
                    self.listed.insert(kind);
                }
                Change::Object(key, entries) => self.inventory.replace(&key, entries),
            }
        }
        self.is_filled |= self
            .served
            .as_ref()
            .is_some_and(|served| served.is_subset(&self.listed));
        self.is_filled.then(|| {
            // Built here, so that no request pays for the index.
            self.inventory.nodes();
            Arc::new(self.inventory.clone())
        })
    }
}

async fn publish(
    mut draft: Draft,
    mut changes: mpsc::Receiver<Change>,
    latest: Arc<ArcSwapOption<Inventory>>,
) {
    loop {
        let mut batch = Vec::new();
        if changes.recv_many(&mut batch, QUEUED_CHANGES).await == 0 {
            return;
        }
        let (began, is_behind, latest) = (
            Instant::now(),
            batch.len() == QUEUED_CHANGES,
            latest.clone(),
        );
        let work = tokio::task::spawn_blocking(move || {
            latest.store(draft.apply(batch));
            draft
        });
        let Ok(changed) = work.await else { return };
        draft = changed;
        if !is_behind {
            sleep((began.elapsed() * REST).clamp(SHORTEST_BATCH, LONGEST_BATCH)).await;
        }
    }
}
