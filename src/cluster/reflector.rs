//! Mirrors one resource into the store, as client-go's reflector does: it lists, then watches from
//! the list's resource version, and lists again after a watch has failed.
//!
//! kube's `runtime::watcher` has the same job. As of kube 5.3 it lacks the following.
//!
//! - **A sign of contact.** It yields nothing for a bookmark, for a watch that starts or for one
//!   that times out idle. For a quiet kind, a caller cannot tell a healthy watch from a dead
//!   connection, or see that an outage has ended. [`Staleness`] needs both.
//! - **A pause after a watch that ends at once.** It reconnects within one poll and yields no
//!   error, so its backoff does not apply.
//! - **`Retry-After`.** Its errors do not carry the header. The client's retry layer reads it, but
//!   also retries a 503 for minutes.
//! - **A new list after anything but an `ERROR` event with code 410.** It resumes after an outage,
//!   and so keeps the objects that a restore of etcd has taken away.
//! - **A change of client.** It owns one `Api`, so a client with renewed credentials would cost a
//!   new list of every kind.
//!
//! It also decodes each page on the runtime's own thread, and sets no time limit on a list.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use kube::client::Body;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::backoff;
use super::client::DEAD_AFTER;
use super::connection::{Connection, next_chunk};
use super::decode::{UnreadableObject, WatchEvent};
use super::error::Error;
use super::list::Filter;
use super::resource::Resource;
use super::staleness::{Part, Staleness};
use super::store::{Delta, StoreWriter};
use crate::inventory::{Entry, Key, Needs};
use crate::model::Value;
use crate::model::kinds::Kind;

/// The server is asked to end each watch after one to two times this. A watch that outlasts its
/// timeout in silence is on a dead connection.
const WATCH_TIMEOUT: Duration = Duration::from_secs(60);
/// How long after its timeout a silent watch is given up.
const WATCH_GRACE: Duration = Duration::from_secs(15);
/// A watch that ends sooner than this counts as a failure.
const SHORTEST_HEALTHY_WATCH: Duration = Duration::from_secs(1);
/// How often a kind that cannot be watched is listed.
const POLL_INTERVAL: Duration = Duration::from_secs(30);
/// How soon a right that the role gains for an optional kind is noticed.
const FORBIDDEN_INTERVAL: Duration = Duration::from_secs(300);

/// Lists and watches one resource.
pub struct Reflector {
    pub connection: Connection,
    pub resource: Resource,
    pub needs: Arc<Needs>,
    pub store: StoreWriter,
    pub staleness: Arc<Staleness>,
}

/// How far a reflector has come.
#[derive(Default)]
struct Progress {
    /// The store has been sent every change up to this version. Without one, a list is next.
    resource_version: Option<String>,
    /// Failures since the last healthy watch.
    failures: u32,
    /// Whether the server has accepted the current watch.
    is_watching: bool,
    /// If the current watch broke off, the earliest time at which its connection may have died.
    lost_at: Option<Instant>,
}

impl Reflector {
    /// Runs until the server answers that it does not have the resource.
    pub async fn run(self) {
        let mut progress = Progress::default();
        loop {
            let Err(error) = self.step(&mut progress).await else {
                continue;
            };
            let resource = &self.resource;
            if error.code() == Some(403) && self.needs.is_optional(&resource.kind) {
                self.do_without().await;
                progress = Progress::default();
                continue;
            }
            let since = progress.lost_at.take().unwrap_or_else(Instant::now);
            self.staleness
                .mark_stale(Part::Kind(resource.kind.clone()), since);
            match error.code() {
                Some(404) => return,
                Some(410) => tracing::debug!(%resource, "the watch expired; listing again"),
                _ => tracing::warn!(%resource, %error, "cannot follow the cluster; trying again"),
            }
            let delay = backoff::delay(progress.failures, error.retry_after());
            sleep(backoff::jitter(delay, 0.25)).await;
            progress.failures = progress.failures.saturating_add(1);
        }
    }

    /// Lets the inventory go on without an optional kind, until the next try.
    async fn do_without(&self) {
        let resource = &self.resource;
        tracing::warn!(%resource, "the role may not list and watch this; rules do without it");
        self.store
            .send(Delta::Forbidden(resource.kind.clone()))
            .await;
        self.report_caught_up().await;
        sleep(FORBIDDEN_INTERVAL).await;
    }

    /// Does one list, one watch, or one wait between the lists of a kind that cannot be watched.
    async fn step(&self, progress: &mut Progress) -> Result<(), Error> {
        progress.is_watching = false;
        match progress.resource_version.as_deref() {
            None => progress.resource_version = Some(self.list().await?),
            Some(version) if self.resource.watchable => {
                let request = WatchRequest::new(&self.resource, version);
                self.watch(&request, progress).await?;
            }
            Some(_) => {
                self.report_caught_up().await;
                sleep(POLL_INTERVAL).await;
                *progress = Progress::default();
            }
        }
        Ok(())
    }

    /// Replaces the kind in the store, and returns the list's resource version. Each page is
    /// trimmed as it arrives, so the whole objects of a large list are never held together.
    async fn list(&self) -> Result<String, Error> {
        let mut pages = self.connection.list(&self.resource, &Filter::default());
        let mut entries = Vec::new();
        let mut resource_version = String::new();
        while let Some(page) = pages.next().await? {
            resource_version = page
                .resource_version
                .ok_or_else(|| Error::Unusable("the list expired before its end".into()))?;
            for object in &page.unreadable {
                self.warn_of(object);
            }
            let kind = self.resource.kind.clone();
            let needs = self.needs.clone();
            entries.extend(spawn_blocking(move || trim(page.objects, &kind, &needs)).await?);
        }
        let kind = self.resource.kind.clone();
        self.store.send(Delta::ReplaceKind(kind, entries)).await;
        Ok(resource_version)
    }

    /// Runs one watch, and judges by its length whether it was healthy.
    async fn watch(&self, request: &WatchRequest, progress: &mut Progress) -> Result<(), Error> {
        let began = Instant::now();
        let result = self.receive_events(request, progress).await;
        if result.as_ref().is_err_and(needs_new_list) {
            progress.resource_version = None;
        }
        if began.elapsed() < SHORTEST_HEALTHY_WATCH {
            result?;
            return Err(Error::Unreachable("the watch ended at once".into()));
        }
        if progress.is_watching {
            progress.failures = 0;
        }
        result
    }

    /// Moves `progress` forward with each event, until the server ends the watch.
    async fn receive_events(
        &self,
        request: &WatchRequest,
        progress: &mut Progress,
    ) -> Result<(), Error> {
        let mut body = self.connection.send(&request.path).await?;
        progress.is_watching = true;
        self.report_caught_up().await;
        let mut line = Vec::new();
        while let Some(chunk) = progress
            .receive(&mut body, request.timeout + WATCH_GRACE)
            .await?
        {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") && !line.trim_ascii().is_empty() {
                    let event = WatchEvent::decode(&std::mem::take(&mut line), &self.resource)?;
                    self.apply(&event).await;
                    progress.resource_version = Some(event.resource_version());
                }
            }
        }
        Ok(())
    }

    async fn apply(&self, event: &WatchEvent) {
        let kind = &self.resource.kind;
        let delta = match event {
            WatchEvent::Applied(object) => Delta::Apply(
                Key::listed_as(kind, object),
                self.needs.listed_entries(kind, object),
            ),
            WatchEvent::Deleted(object) => Delta::Delete(Key::listed_as(kind, object)),
            WatchEvent::Bookmark(_) => return,
            // The last readable state is out of date, and a new list would not hold it either.
            WatchEvent::Unreadable(object) => {
                self.warn_of(object);
                Delta::Delete(Key::listed_as(kind, &object.identity))
            }
        };
        self.store.send(delta).await;
    }

    async fn report_caught_up(&self) {
        let kind = self.resource.kind.clone();
        self.store.send(Delta::CaughtUp(kind, Instant::now())).await;
    }

    fn warn_of(&self, object: &UnreadableObject) {
        tracing::warn!(
            resource = %self.resource,
            error = %object,
            "an object is left out of the inventory"
        );
    }
}

impl Progress {
    /// Waits for the next bytes of a watch, and notes when its connection was lost.
    async fn receive(
        &mut self,
        body: &mut Body,
        idle_timeout: Duration,
    ) -> Result<Option<Bytes>, Error> {
        let began = Instant::now();
        let chunk = next_chunk(body, idle_timeout).await;
        let silence = began.elapsed();
        match chunk {
            Ok(_) => {}
            // Before the timeout, pings vouch for all but the end of the silence.
            Err(_) if silence < idle_timeout => {
                self.lost_at = Some(began + silence.saturating_sub(DEAD_AFTER));
            }
            Err(_) => self.lost_at = Some(began),
        }
        chunk
    }
}

struct WatchRequest {
    path: String,
    /// When the server is asked to end the watch.
    timeout: Duration,
}

impl WatchRequest {
    fn new(resource: &Resource, resource_version: &str) -> Self {
        let timeout = backoff::jitter(WATCH_TIMEOUT, 1.0);
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("watch", "true")
            .append_pair("allowWatchBookmarks", "true")
            .append_pair("resourceVersion", resource_version)
            .append_pair("timeoutSeconds", &timeout.as_secs().to_string())
            .finish();
        Self {
            path: format!("{}?{query}", resource.path(None)),
            timeout,
        }
    }
}

/// Any outage may hide a restore of etcd. The server then accepts a watch from a version that no
/// longer exists, and never reports the objects that are gone. Only throttling is no outage.
fn needs_new_list(error: &Error) -> bool {
    error.code() != Some(429)
}

/// Keeps of each object what the rules need.
fn trim(objects: Vec<Value>, kind: &Kind, needs: &Needs) -> Vec<Entry> {
    objects
        .iter()
        .flat_map(|object| needs.listed_entries(kind, object))
        .collect()
}
