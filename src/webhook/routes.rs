//! What each path answers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::decision::{Action, Decision};
use super::metrics::{self, labels};
use super::queue::{Queue, Refusal};
use super::review::Request;
use super::{State, wording};
use crate::engine::Context;
use crate::model::limits::{BODIES_BYTES, BODY_BYTES, BODY_TIME, MIB, QUEUE_LENGTH, QUEUE_TIME};
use crate::model::text::shorten;
use crate::model::{Fields, Identity};

pub type Response = http::Response<Full<Bytes>>;

/// So much of each body is outside the shared budget, so that large requests cannot crowd out ordinary ones.
const FREE_BYTES: usize = 64 * 1024;

/// A request's bytes, and their share of the budget.
type Body = (Vec<u8>, Option<OwnedSemaphorePermit>);

/// A request that gets no verdict. The API server then applies the registration's `failurePolicy`.
enum Unanswered {
    Malformed(String),
    TooLarge,
    TooSlow,
    Overloaded,
    NotReady,
    Failed,
}

pub struct Routes {
    state: Arc<State>,
    queue: Arc<Queue<Body, Result<Vec<u8>, Unanswered>>>,
    budget: Arc<Semaphore>,
}

impl Routes {
    pub fn start(state: Arc<State>, threads: usize) -> std::io::Result<Self> {
        let shared = state.clone();
        let queue = Queue::start(threads, QUEUE_LENGTH, QUEUE_TIME, move |body: Body| {
            review(&shared, &body.0)
        })?;
        Ok(Self {
            state,
            queue,
            budget: Arc::new(Semaphore::new(BODIES_BYTES)),
        })
    }

    pub async fn answer(&self, request: http::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let mut response = match (head.uri.path(), head.method) {
            ("/validate", Method::POST) => self.validate(body).await,
            ("/healthz", Method::GET) => plain(StatusCode::OK, "ok"),
            ("/readyz", Method::GET) => match self.state.why_not_ready() {
                Some(cause) => plain(StatusCode::SERVICE_UNAVAILABLE, cause),
                None => plain(StatusCode::OK, "ok"),
            },
            ("/metrics", Method::GET) => {
                respond(StatusCode::OK, metrics::CONTENT_TYPE, self.metrics().into())
            }
            ("/validate", _) => plain(StatusCode::METHOD_NOT_ALLOWED, "use POST"),
            ("/healthz" | "/readyz" | "/metrics", _) => {
                plain(StatusCode::METHOD_NOT_ALLOWED, "use GET")
            }
            _ => plain(
                StatusCode::NOT_FOUND,
                "the paths are /validate, /healthz, /readyz and /metrics",
            ),
        };
        // The API server keeps a connection for as long as it is busy, whatever the Service's endpoints say.
        if self.state.draining.load(Relaxed) {
            response
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn validate(&self, mut body: Incoming) -> Response {
        let start = Instant::now();
        let answer = async {
            let received = timeout(BODY_TIME, self.receive(&mut body))
                .await
                .map_err(|_| Unanswered::TooSlow)?;
            // A client that is cut off while it writes sees a broken pipe, and never the refusal.
            if received.is_err() {
                tokio::spawn(timeout(BODY_TIME, async move {
                    while let Some(Ok(_)) = body.frame().await {}
                }));
            }
            self.queue
                .run(received?)
                .await
                .map_err(|refusal| match refusal {
                    Refusal::Overloaded => Unanswered::Overloaded,
                    Refusal::Panicked => Unanswered::Failed,
                })?
        };
        let response = match answer.await {
            Ok(review) => respond(StatusCode::OK, "application/json", review),
            Err(unanswered) => self.refuse(unanswered),
        };
        self.state
            .metrics
            .latency
            .observe(start.elapsed().as_secs_f64());
        response
    }

    /// Bytes are charged as they arrive: a client that only announces a large body holds nothing.
    async fn receive(&self, body: &mut Incoming) -> Result<Body, Unanswered> {
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > BODY_BYTES {
            return Err(Unanswered::TooLarge);
        }
        let (mut bytes, mut held): Body = (Vec::with_capacity(announced.min(FREE_BYTES)), None);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Unanswered::Malformed("the body broke off".into()))?;
            let Ok(data) = frame.into_data() else {
                continue;
            };
            if bytes.len() + data.len() > BODY_BYTES {
                return Err(Unanswered::TooLarge);
            }
            if bytes.len() + data.len() > FREE_BYTES {
                let share = self
                    .budget
                    .clone()
                    .try_acquire_many_owned(data.len() as u32);
                let share = share.map_err(|_| Unanswered::Overloaded)?;
                match &mut held {
                    Some(held) => held.merge(share),
                    None => held = Some(share),
                }
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes, held))
    }

    fn refuse(&self, unanswered: Unanswered) -> Response {
        let (verdict, status, cause) = match unanswered {
            Unanswered::Malformed(cause) => ("malformed", StatusCode::BAD_REQUEST, cause),
            Unanswered::TooLarge => {
                let cause = format!(
                    "the body is larger than the limit of {} MiB",
                    BODY_BYTES / MIB
                );
                ("too_large", StatusCode::PAYLOAD_TOO_LARGE, cause)
            }
            Unanswered::TooSlow => (
                "too_slow",
                StatusCode::REQUEST_TIMEOUT,
                format!("the body did not arrive within {BODY_TIME:?}"),
            ),
            Unanswered::Overloaded => (
                "shed",
                StatusCode::TOO_MANY_REQUESTS,
                "Moorline is overloaded".into(),
            ),
            Unanswered::NotReady => (
                "not_ready",
                StatusCode::SERVICE_UNAVAILABLE,
                super::FILLING.into(),
            ),
            Unanswered::Failed => (
                "failed",
                StatusCode::INTERNAL_SERVER_ERROR,
                "Moorline failed; see its log".into(),
            ),
        };
        self.state.metrics.count_request(verdict);
        let mut response = plain(status, &cause);
        // With this header the API server tries again within its time-out, which rides out a burst.
        if matches!(
            status,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE
        ) {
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
                .set(in_force.supply.age().as_secs_f64());
            metrics.inventory_objects.clear();
            for (kind, size) in in_force
                .supply
                .snapshot()
                .iter()
                .flat_map(|inventory| inventory.sizes())
            {
                metrics
                    .inventory_objects
                    .get_or_create(&labels([("kind", &kind.to_string())]))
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

/// Runs on the queue's threads, whose stacks are deep enough for any object.
fn review(state: &State, body: &[u8]) -> Result<Vec<u8>, Unanswered> {
    let request = Request::read(body).map_err(Unanswered::Malformed)?;
    let in_force = state.in_force.load_full().ok_or(Unanswered::NotReady)?;
    let inventory = match in_force.engine.needed_namespace(request.object()) {
        Some(namespace) => in_force.supply.snapshot_with(namespace),
        None => in_force.supply.snapshot(),
    };
    let inventory = inventory.ok_or(Unanswered::NotReady)?;
    let context = Context {
        inventory: &inventory,
        now: jiff::Timestamp::now(),
    };
    let decision = state.admission.decide(&request, &in_force.engine, &context);
    let (denial, warnings) = (wording::denial(&decision), wording::warnings(&decision));
    count(state, &decision);
    log(&request, &decision);
    Ok(request.answer(denial.as_deref(), &warnings))
}

fn count(State { metrics, .. }: &State, decision: &Decision) {
    metrics.count_request(match decision {
        _ if decision.denies() => "denied",
        _ if decision.has(Action::WouldDeny) => "would_deny",
        _ if decision.findings.is_empty() && decision.errors.is_empty() => "allowed",
        _ => "warned",
    });
    for (_, finding) in &decision.findings {
        metrics
            .findings
            .get_or_create(&labels([
                ("rule", &finding.rule),
                ("severity", finding.severity.name()),
            ]))
            .inc();
    }
    for error in &decision.errors {
        metrics
            .evaluation_errors
            .get_or_create(&labels([(
                "rule",
                error.rule.as_deref().unwrap_or_default(),
            )]))
            .inc();
    }
    for skipped in &decision.skipped {
        metrics
            .skipped_rules
            .get_or_create(&labels([("rule", &skipped.rule)]))
            .inc();
    }
}

/// One line for a request that was denied, would have been, or could not be judged. Never the object itself.
fn log(request: &Request, decision: &Decision) {
    let event = match decision {
        _ if decision.denies() => "denied",
        _ if decision.has(Action::WouldDeny) => "would deny",
        _ if !decision.errors.is_empty() => "admitted despite an evaluation error",
        _ => return,
    };
    let denying = decision
        .findings
        .iter()
        .filter(|(action, _)| *action <= Action::WouldDeny);
    let mut rules: Vec<&str> = denying.map(|(_, finding)| finding.rule.as_str()).collect();
    rules.dedup();
    let object = Identity::of(request.object());
    let short = |text: &str| shorten(text, 1024).into_owned();
    tracing::warn!(
        uid = short(request.uid()),
        user = short(request.user()),
        operation = request.value.field("operation").str(),
        dry_run = request.value.field("dryRun").is_true(),
        kind = short(&object.kind),
        namespace = object.namespace.as_deref().map(short),
        name = object.name.as_deref().map(short),
        rules = rules.join(","),
        error = decision
            .errors
            .first()
            .map(|error| short(&error.to_string())),
        "{event}"
    );
}
