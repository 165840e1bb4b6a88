//! Lists a resource page by page, fetching the next while the caller works on the last.

use rustc_hash::FxHashSet;
use tokio::sync::mpsc;

use super::connection::parse;
use super::error::{Error, Status};
use super::{Connection, Resource};
use crate::model::value::with_field;
use crate::model::{Fields, Problem, Value};

/// As kubectl asks for.
const PAGE_OBJECTS: &str = "500";
const RESTARTS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Means nothing to a kind that has no namespace.
    pub namespace: Option<String>,
    pub labels: Option<String>,
}

pub struct Page {
    pub objects: Vec<Value>,
    /// About how long each was as JSON.
    pub bytes_each: usize,
    /// Where a watch can take over. Absent once the list has outlived the state that it began with.
    pub(super) version: Option<String>,
}

pub struct Pages(mpsc::Receiver<Result<Page, Error>>);

impl Pages {
    pub async fn next(&mut self) -> Result<Option<Page>, Error> {
        self.0.recv().await.transpose()
    }
}

impl Connection {
    /// Each object comes once, even if the continue token expires on the way.
    pub fn list(&self, resource: &Resource, filter: &Filter) -> Pages {
        let (sender, receiver) = mpsc::channel(1);
        let (connection, resource, filter) = (self.clone(), resource.clone(), filter.clone());
        tokio::spawn(async move {
            if let Err(error) = connection.fetch(&resource, &filter, &sender).await {
                sender.send(Err(error)).await.ok();
            }
        });
        Pages(receiver)
    }

    async fn fetch(
        &self,
        resource: &Resource,
        filter: &Filter,
        pages: &mpsc::Sender<Result<Page, Error>>,
    ) -> Result<(), Error> {
        let (mut token, mut expiries, mut seen) = (None::<String>, 0, FxHashSet::default());
        while let Ok(slot) = pages.reserve().await {
            self.progress
                .set_message(format!("listing {resource}: {}", seen.len()));
            let bytes = match self
                .get(&page_path(resource, filter, token.as_deref()))
                .await
            {
                Ok(bytes) => bytes,
                Err(Error::Refused(Status {
                    code: 410, resume, ..
                })) if token.is_some() && expiries < RESTARTS => {
                    (token, expiries) = (resume, expiries + 1);
                    continue;
                }
                Err(error) => return Err(error),
            };
            let (size, typed) = (bytes.len(), resource.clone());
            let read = tokio::task::spawn_blocking(move || read_page(&bytes, &typed)).await;
            let (mut objects, metadata) =
                read.map_err(|error| Error::Unusable(error.to_string()))??;
            let bytes_each = size / objects.len().max(1);
            objects.retain(|object| {
                let name = |key| object.at(&["metadata", key]).str();
                seen.insert([name("namespace"), name("name")].join("/").into_boxed_str())
            });
            let version = (expiries == 0).then(|| metadata.field("resourceVersion").spelling());
            slot.send(Ok(Page {
                objects,
                bytes_each,
                version,
            }));
            // A page may be short or empty and still not be the last.
            token = Some(metadata.field("continue").spelling()).filter(|token| !token.is_empty());
            if token.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Lists in a namespace that does not exist are empty, which would read as a pass.
    pub async fn lacks_namespace(&self, name: &str) -> bool {
        self.get(&format!("/api/v1/namespaces/{name}"))
            .await
            .is_err_and(|error| error.code() == Some(404))
    }
}

fn page_path(resource: &Resource, filter: &Filter, token: Option<&str>) -> String {
    let pairs = [
        ("limit", Some(PAGE_OBJECTS)),
        ("labelSelector", filter.labels.as_deref()),
        ("continue", token),
    ];
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(
            pairs
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .finish();
    format!("{}?{query}", resource.path(filter.namespace.as_deref()))
}

/// The objects, and the list's own metadata.
fn read_page(bytes: &[u8], resource: &Resource) -> Result<(Vec<Value>, Value), Error> {
    let list = parse(bytes)?;
    if !matches!(list.field("items"), Value::Array(_) | Value::Null) {
        return Err(Error::Unusable("the answer is not a list".into()));
    }
    // The items of built-in kinds do not say what they are.
    let (api_version, kind) = (
        Value::from(resource.api_version.as_str()),
        Value::from(resource.kind.name.as_str()),
    );
    let typed = |item| {
        with_field(
            &with_field(item, &["apiVersion"], api_version.clone()),
            &["kind"],
            kind.clone(),
        )
    };
    Ok((
        list.field("items").items().iter().map(typed).collect(),
        list.field("metadata").clone(),
    ))
}

impl Error {
    /// For a list that failed.
    pub fn problem(&self, resource: &Resource, filter: &Filter) -> Problem {
        let place = match filter.namespace.as_ref().filter(|_| resource.namespaced) {
            Some(namespace) => format!("in the namespace {namespace}"),
            None => "across the cluster".to_owned(),
        };
        Problem::new(match self.code() {
            Some(403) => format!("the permission to `list` {resource} {place} is missing: {self}"),
            _ => format!("cannot list {resource} {place}: {self}"),
        })
    }
}
