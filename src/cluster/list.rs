//! Lists a resource page by page, fetching the next page while the caller works on the last. Each
//! object comes once, even if the continue token expires on the way.

use bytes::Bytes;
use rustc_hash::FxHashSet;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::connection::Connection;
use super::decode::{ObjectList, UnreadableObject};
use super::error::{Error, continue_token};
use super::resource::Resource;
use crate::model::{Fields, Identity, Problem, Value};

/// As many objects as kubectl asks for.
const PAGE_SIZE: &str = "500";
/// How many expired continue tokens one list survives.
const MOST_EXPIRIES: usize = 3;

/// Narrows a list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Has no effect on a cluster-scoped kind.
    pub namespace: Option<String>,
    /// A label selector.
    pub labels: Option<String>,
    /// A field selector.
    pub fields: Option<String>,
}

/// One page of a list.
pub struct Page {
    pub objects: Vec<Value>,
    /// The server's answer, unless it also holds objects that an earlier page had.
    pub json: Option<Bytes>,
    /// The objects that are missing from `objects`.
    pub(super) unreadable: Vec<UnreadableObject>,
    /// Where a watch can take over. It is absent once a continue token has expired, because the
    /// pages then come from different states of the cluster.
    pub(super) resource_version: Option<String>,
}

impl Page {
    /// The `objects` of the page that had this `json`.
    pub fn objects_in(json: &[u8], resource: &Resource) -> Result<Vec<Value>, Error> {
        Ok(ObjectList::decode(json, resource)?.items)
    }

    /// The objects of this page that could not be read.
    pub fn unreadable_objects(&self) -> impl Iterator<Item = Identity> {
        self.unreadable.iter().map(|it| Identity::of(&it.identity))
    }
}

/// The pages of a list in progress. Dropping it ends the list.
pub struct Pages(mpsc::Receiver<Result<Page, Error>>);

impl Pages {
    pub async fn next(&mut self) -> Result<Option<Page>, Error> {
        self.0.recv().await.transpose()
    }
}

impl Connection {
    pub(super) fn list(&self, resource: &Resource, filter: &Filter) -> Pages {
        let (sender, receiver) = mpsc::channel(1);
        let pager = Pager {
            connection: self.clone(),
            resource: resource.clone(),
            filter: filter.clone(),
            continue_token: None,
            expiries: 0,
            seen: FxHashSet::default(),
        };
        tokio::spawn(pager.run(sender));
        Pages(receiver)
    }

    /// Hands each page to `visit`. Objects that cannot be read are named in an error at the end,
    /// after all the others have been visited.
    pub async fn each_page(
        &self,
        resource: &Resource,
        filter: &Filter,
        mut visit: impl FnMut(Page),
    ) -> Result<(), Error> {
        let mut pages = self.list(resource, filter);
        let mut unreadable = Vec::new();
        while let Some(page) = pages.next().await? {
            unreadable.extend(page.unreadable.iter().map(ToString::to_string));
            visit(page);
        }
        if unreadable.is_empty() {
            Ok(())
        } else {
            Err(Error::Unreadable(unreadable))
        }
    }

    /// Whether the namespace is known not to exist. Lists in it would be empty, and read as a pass.
    pub async fn lacks_namespace(&self, name: &str) -> bool {
        self.get(&format!("/api/v1/namespaces/{name}"))
            .await
            .is_err_and(|error| error.code() == Some(404))
    }
}

/// Fetches the pages of one list.
struct Pager {
    connection: Connection,
    resource: Resource,
    filter: Filter,
    continue_token: Option<String>,
    expiries: usize,
    /// The `namespace/name` of each object so far, since a list that starts again repeats them.
    seen: FxHashSet<Box<str>>,
}

impl Pager {
    async fn run(mut self, pages: mpsc::Sender<Result<Page, Error>>) {
        // Waiting for room before each request keeps at most one page ahead of the caller.
        while let Ok(permit) = pages.reserve().await {
            let page = self.next_page().await;
            // A page may be short or empty and still not be the last.
            let is_last = page.is_err() || self.continue_token.is_none();
            permit.send(page);
            if is_last {
                return;
            }
        }
    }

    async fn next_page(&mut self) -> Result<Page, Error> {
        let progress = format!("listing {}: {}", self.resource, self.seen.len());
        self.connection.progress.set_message(progress);
        let bytes = self.fetch().await?;
        let json = bytes.clone();
        let resource = self.resource.clone();
        let mut list = spawn_blocking(move || ObjectList::decode(&bytes, &resource)).await??;

        let listed = list.items.len();
        list.items.retain(|object| self.is_first_sight(object));
        list.unreadable
            .retain(|object| self.is_first_sight(&object.identity));
        self.continue_token = continue_token(&list.metadata);
        let resource_version = list.metadata.field("resourceVersion").spelling();
        Ok(Page {
            json: (list.items.len() == listed).then_some(json),
            objects: list.items,
            unreadable: list.unreadable,
            resource_version: (self.expiries == 0).then_some(resource_version),
        })
    }

    /// After a token has expired, goes on with the one that the server offers, or starts again.
    async fn fetch(&mut self) -> Result<Bytes, Error> {
        loop {
            let may_expire = self.continue_token.is_some() && self.expiries < MOST_EXPIRIES;
            match self.connection.get(&self.page_path()).await {
                Err(Error::Refused(status)) if status.code == 410 && may_expire => {
                    self.continue_token = status.continue_token;
                    self.expiries += 1;
                }
                result => return result,
            }
        }
    }

    fn page_path(&self) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("limit", PAGE_SIZE);
        if let Some(selector) = &self.filter.fields {
            query.append_pair("fieldSelector", selector);
        }
        if let Some(selector) = &self.filter.labels {
            query.append_pair("labelSelector", selector);
        }
        if let Some(token) = &self.continue_token {
            query.append_pair("continue", token);
        }
        let collection = self.resource.path(self.filter.namespace.as_deref());
        format!("{collection}?{}", query.finish())
    }

    fn is_first_sight(&mut self, object: &Value) -> bool {
        let metadata = object.field("metadata");
        let namespace = metadata.field("namespace").str();
        let name = metadata.field("name").str();
        self.seen.insert([namespace, name].join("/").into())
    }
}

impl Error {
    /// Describes a list that failed with this error.
    pub fn problem(&self, resource: &Resource, filter: &Filter) -> Problem {
        if let Self::Unreadable(_) = self {
            return Problem::new(self);
        }
        let place = match &filter.namespace {
            Some(namespace) if resource.namespaced => format!("in the namespace {namespace}"),
            _ => "across the cluster".to_owned(),
        };
        Problem::new(match self.code() {
            Some(403) => format!("the permission to `list` {resource} {place} is missing: {self}"),
            _ => format!("cannot list {resource} {place}: {self}"),
        })
    }
}
