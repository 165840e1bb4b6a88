//! Keeps one reflector running for each needed resource that the cluster serves, as
//! CustomResourceDefinitions come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio::time::sleep;

use super::backoff;
use super::connection::Connection;
use super::discovery::Discovery;
use super::reflector::Reflector;
use super::resource::Resource;
use super::staleness::Staleness;
use super::store::{Delta, StoreWriter};
use crate::inventory::Needs;
use crate::model::Problem;
use crate::model::kinds::Kind;

/// How soon a kind that the cluster gains is noticed.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(10);
/// How long discovery may go on listing a resource that is gone.
const DISCOVERY_LAG: Duration = Duration::from_secs(1);

/// Owns the reflectors, which stop when it is dropped.
pub struct Supervisor {
    connection: Connection,
    needs: Arc<Needs>,
    store: StoreWriter,
    staleness: Arc<Staleness>,
    tasks: JoinSet<()>,
    reflectors: BTreeMap<Kind, AbortHandle>,
}

impl Supervisor {
    pub fn new(
        connection: Connection,
        needs: Needs,
        store: StoreWriter,
        staleness: Arc<Staleness>,
    ) -> Self {
        Self {
            connection,
            needs: Arc::new(needs),
            store,
            staleness,
            tasks: JoinSet::new(),
            reflectors: BTreeMap::new(),
        }
    }

    /// Runs for ever, unless the rules need no kind at all or a reflector panics.
    pub async fn run(mut self) -> Result<(), JoinError> {
        let kinds = self.needs.kinds();
        if kinds.is_empty() {
            self.store.send(Delta::Discovered(BTreeSet::new())).await;
            return Ok(());
        }
        let mut failures = 0;
        loop {
            if let Err(error) = self.reconcile(&kinds).await {
                tracing::warn!(%error, "cannot discover the cluster's kinds; trying again");
                sleep(backoff::delay(failures, None)).await;
                failures = failures.saturating_add(1);
                continue;
            }
            failures = 0;
            tokio::select! {
                () = sleep(DISCOVERY_INTERVAL) => {}
                // A reflector ends when its resource is gone.
                Some(ended) = self.tasks.join_next() => {
                    ended?;
                    sleep(DISCOVERY_LAG).await;
                }
            }
        }
    }

    /// Brings the reflectors in line with what the cluster serves of `kinds`.
    async fn reconcile(&mut self, kinds: &[Kind]) -> Result<(), Problem> {
        let discovery = self.connection.discover_needs(&self.needs).await?;
        for resource in &discovery.resources {
            let reflector = self.reflectors.get(&resource.kind);
            if reflector.is_none_or(AbortHandle::is_finished) {
                self.start_reflector(resource);
            }
        }
        self.forget_removed_kinds(&discovery).await;
        // A broken aggregated API that no rule names must not keep the webhook from starting.
        for (group, problem) in discovery.unknown {
            if kinds.iter().any(|kind| kind.group.as_ref() == Some(&group)) {
                return Err(problem);
            }
        }
        let discovered = self.reflectors.keys().cloned().collect();
        self.store.send(Delta::Discovered(discovered)).await;
        Ok(())
    }

    fn start_reflector(&mut self, resource: &Resource) {
        let reflector = Reflector {
            connection: self.connection.clone(),
            resource: resource.clone(),
            needs: self.needs.clone(),
            store: self.store.clone(),
            staleness: self.staleness.clone(),
        };
        let task = self.tasks.spawn(reflector.run());
        self.reflectors.insert(resource.kind.clone(), task);
    }

    /// A kind is forgotten only when its own endpoint and discovery agree that it is gone.
    async fn forget_removed_kinds(&mut self, discovery: &Discovery) {
        let mut removed = Vec::new();
        for (kind, task) in &self.reflectors {
            if task.is_finished() && !discovery.serves(kind) && !discovery.has_failed_for(kind) {
                removed.push(kind.clone());
            }
        }
        for kind in removed {
            self.reflectors.remove(&kind);
            self.store
                .send(Delta::ReplaceKind(kind.clone(), Vec::new()))
                .await;
            self.store.send(Delta::CaughtUp(kind, Instant::now())).await;
        }
    }
}
