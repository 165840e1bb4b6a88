//! Follows one resource: a list, then watches from where the last one ended.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tokio::time::sleep;

use super::connection::{chunk, parse, pause};
use super::error::{Error, Status};
use super::watcher::{Change, Contact};
use super::{Connection, Filter, Resource};
use crate::inventory::{Key, Needs};
use crate::model::{Fields, Value};

/// The server ends each watch after one to two times this, which is how a dead connection shows.
const WATCH_SECONDS: u64 = 60;
const GRACE: Duration = Duration::from_secs(15);
/// A watch that ends sooner than this was no sign of health.
const SHORT_WATCH: Duration = Duration::from_secs(1);
/// How often a kind that cannot be watched is listed.
const POLL: Duration = Duration::from_secs(30);

pub struct Follower {
    pub connection: Connection,
    pub resource: Resource,
    pub needs: Arc<Needs>,
    pub changes: mpsc::Sender<Change>,
    pub contact: Arc<Contact>,
}

enum State {
    Unlisted,
    /// Every change up to this resource version has been passed on.
    At(String),
}

impl Follower {
    /// Returns when the server no longer has the resource.
    pub async fn run(self) {
        let (mut state, mut failures) = (State::Unlisted, 0);
        loop {
            let (began, mut heard) = (Instant::now(), None);
            let result = match &mut state {
                State::Unlisted => self.list().await.map(|version| state = State::At(version)),
                State::At(version) if self.resource.watchable => {
                    self.watch(version, &mut heard).await
                }
                State::At(_) => {
                    self.contact.regained(&self.resource.kind);
                    sleep(POLL).await;
                    (state, failures) = (State::Unlisted, 0);
                    Ok(())
                }
            };
            let was_short = heard.is_some() && began.elapsed() < SHORT_WATCH;
            if heard.is_some() && !was_short {
                failures = 0;
            }
            let error = match result {
                Ok(()) if !was_short => continue,
                Ok(()) => Error::Unreachable("the watch ended at once".into()),
                Err(error) => error,
            };
            // A connection that fell silent was lost at some time after its last word.
            let silent = heard.filter(|heard| heard.elapsed().as_secs() > WATCH_SECONDS * 2);
            self.contact
                .lost(&self.resource.kind, silent.unwrap_or_else(Instant::now));
            match error.code() {
                Some(404) => return,
                Some(410) => {
                    tracing::debug!(resource = %self.resource, "the watch expired; listing again")
                }
                _ => {
                    tracing::warn!(resource = %self.resource, %error, "cannot follow the cluster; trying again")
                }
            }
            // 504 is the answer to a version from the future, as after etcd was restored.
            if matches!(error.code(), Some(410 | 500 | 504)) || matches!(error, Error::Unusable(_))
            {
                state = State::Unlisted;
            }
            sleep(pause(failures, error.retry_after()).mul_f64(1.0 + chance() / 4.0)).await;
            failures = failures.saturating_add(1);
        }
    }

    async fn list(&self) -> Result<String, Error> {
        let (mut pages, mut entries, mut version) = (
            self.connection.list(&self.resource, &Filter::default()),
            Vec::new(),
            String::new(),
        );
        while let Some(page) = pages.next().await? {
            // No watch can take over from pages of different states.
            version = page
                .version
                .ok_or_else(|| Error::Unusable("the list expired before its end".into()))?;
            let needs = self.needs.clone();
            let trim = move || {
                page.objects
                    .iter()
                    .flat_map(|object| needs.entries(object, None))
                    .collect::<Vec<_>>()
            };
            let trimmed = tokio::task::spawn_blocking(trim).await;
            entries.extend(trimmed.map_err(|error| Error::Unusable(error.to_string()))?);
        }
        self.changes
            .send(Change::Kind(self.resource.kind.clone(), entries))
            .await
            .ok();
        Ok(version)
    }

    /// Moves `version` and `heard` forward with each event, until the server ends the watch.
    async fn watch(&self, version: &mut String, heard: &mut Option<Instant>) -> Result<(), Error> {
        // At different times, so that replicas and kinds do not all come back at once.
        let lifetime = Duration::from_secs(WATCH_SECONDS).mul_f64(1.0 + chance());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("watch", "true"),
                ("allowWatchBookmarks", "true"),
                ("resourceVersion", version),
            ])
            .append_pair("timeoutSeconds", &lifetime.as_secs().to_string())
            .finish();
        let mut body = self
            .connection
            .send(&format!("{}?{query}", self.resource.path(None)))
            .await?;
        *heard = Some(Instant::now());
        self.contact.regained(&self.resource.kind);
        let mut line = Vec::new();
        while let Some(bytes) = chunk(&mut body, lifetime + GRACE).await? {
            *heard = Some(Instant::now());
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") && !line.trim_ascii().is_empty() {
                    *version = self.pass_on(&parse(&std::mem::take(&mut line))?).await?;
                }
            }
        }
        Ok(())
    }

    /// Returns the resource version that the event brings us to.
    async fn pass_on(&self, event: &Value) -> Result<String, Error> {
        let object = event.field("object");
        let entries = match event.field("type").str() {
            "ADDED" | "MODIFIED" => Some(self.needs.entries(object, None)),
            "DELETED" => Some(Vec::new()),
            "BOOKMARK" => None,
            "ERROR" => {
                return Err(Error::Refused(Status::new(
                    object.field("code").as_u16().unwrap_or(500),
                    object,
                    None,
                )));
            }
            other => {
                return Err(Error::Unusable(format!(
                    "a watch event has the unknown type `{other}`"
                )));
            }
        };
        if let Some(entries) = entries {
            self.changes
                .send(Change::Object(Key::of(object), entries))
                .await
                .ok();
        }
        Ok(object.at(&["metadata", "resourceVersion"]).spelling())
    }
}

/// A number from 0 to 1, for spreading retries.
fn chance() -> f64 {
    RandomState::new().hash_one(()) as f64 / u64::MAX as f64
}
