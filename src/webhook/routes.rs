//! What each path answers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Method, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;

use super::body::{self, BodyReader};
use super::deadline::Deadline;
use super::judge::{Job, Judged, judge};
use super::metrics::{self, labels};
use super::mutate::mutate;
use super::queue::Queue;
use super::refusal::Refusal;
use super::state::State;
use crate::model::limits::QUEUE_LENGTH;

pub type Response = http::Response<Full<Bytes>>;

const PATHS: &str = "the paths are /validate, /mutate, /healthz, /readyz and /metrics";

/// What an evaluating thread does with a request.
type Work = fn(&State, Job) -> Result<Judged, Refusal>;

pub struct Routes {
    state: Arc<State>,
    bodies: BodyReader,
    queue: Queue<(Work, Job), Result<Judged, Refusal>>,
}

impl Routes {
    pub fn start(state: Arc<State>, threads: usize) -> std::io::Result<Self> {
        let shared = state.clone();
        Ok(Self {
            state,
            bodies: BodyReader::default(),
            queue: Queue::start(threads, QUEUE_LENGTH, move |(work, job): (Work, Job)| {
                work(&shared, job)
            })?,
        })
    }

    /// `access` says whether this connection's client may ask for verdicts.
    pub async fn answer(
        &self,
        request: http::Request<Incoming>,
        access: &Result<(), Refusal>,
    ) -> Response {
        let (head, body) = request.into_parts();
        let query = head.uri.query().unwrap_or_default();
        let mut response = match (head.uri.path(), head.method) {
            ("/validate", Method::POST) => self.admit(judge, query, body, access).await,
            ("/mutate", Method::POST) => self.admit(mutate, query, body, access).await,
            ("/healthz", Method::GET) => plain(StatusCode::OK, "ok"),
            ("/readyz", Method::GET) => match self.state.why_not_ready() {
                Some(cause) => plain(StatusCode::SERVICE_UNAVAILABLE, cause),
                None => plain(StatusCode::OK, "ok"),
            },
            ("/metrics", Method::GET) => {
                respond(StatusCode::OK, metrics::CONTENT_TYPE, self.metrics().into())
            }
            ("/validate" | "/mutate", _) => plain(StatusCode::METHOD_NOT_ALLOWED, "use POST"),
            ("/healthz" | "/readyz" | "/metrics", _) => {
                plain(StatusCode::METHOD_NOT_ALLOWED, "use GET")
            }
            _ => plain(StatusCode::NOT_FOUND, PATHS),
        };
        // The API server keeps a busy connection, whatever the Service's endpoints say.
        if self.state.draining.load(Relaxed) {
            response
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn admit(
        &self,
        work: Work,
        query: &str,
        body: Incoming,
        access: &Result<(), Refusal>,
    ) -> Response {
        if let Err(refusal) = access {
            body::discard(body);
            return self.refuse(refusal);
        }
        let arrival = Instant::now();
        let response = match self.review(work, arrival, query, body).await {
            Ok(review) => respond(StatusCode::OK, "application/json", review),
            Err(refusal) => self.refuse(&refusal),
        };
        self.state
            .metrics
            .latency
            .observe(arrival.elapsed().as_secs_f64());
        response
    }

    async fn review(
        &self,
        work: Work,
        arrival: Instant,
        query: &str,
        body: Incoming,
    ) -> Result<Vec<u8>, Refusal> {
        let body = self.bodies.read(body).await?;
        let deadline =
            Deadline::new(arrival, query).map_err(|cause| Refusal::Malformed(cause.into()))?;
        let mut next = Job {
            body,
            deadline,
            has_waited: false,
        };
        loop {
            match self
                .queue
                .run((work, next), deadline.end_of_queueing())
                .await??
            {
                Judged::Answer(review) => return Ok(review),
                Judged::AwaitsNamespace { job, name, cache } => {
                    cache
                        .wait_for_namespace(&name, deadline.end_of_namespace_wait())
                        .await;
                    next = Job {
                        has_waited: true,
                        ..job
                    };
                }
            }
        }
    }

    fn refuse(&self, refusal: &Refusal) -> Response {
        self.state.metrics.count_request(refusal.label());
        let mut response = plain(refusal.status(), &refusal.cause());
        // With this header the API server tries again within its timeout, which rides out a burst.
        if refusal.is_transient() {
            response
                .headers_mut()
                .insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }

    fn metrics(&self) -> String {
        let metrics = &self.state.metrics;
        metrics.queued.set(self.queue.length() as i64);
        metrics
            .ready
            .set(self.state.why_not_ready().is_none().into());
        if let Some(in_force) = &*self.state.in_force.load() {
            metrics
                .inventory_age
                .set(in_force.cache.age().as_secs_f64());
            metrics.inventory_objects.clear();
            let snapshot = in_force.cache.snapshot();
            for (kind, size) in snapshot.iter().flat_map(|inventory| inventory.sizes()) {
                let labels = labels([("kind", &kind.to_string())]);
                metrics
                    .inventory_objects
                    .get_or_create(&labels)
                    .set(size as i64);
            }
        }
        metrics.encode()
    }
}

fn respond(status: StatusCode, content_type: &'static str, body: Vec<u8>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn plain(status: StatusCode, text: &str) -> Response {
    respond(
        status,
        "text/plain; charset=utf-8",
        format!("{text}\n").into(),
    )
}
