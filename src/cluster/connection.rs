//! Finds the API server and its credentials, and sends it requests with patience.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use bytes::Bytes;
use http::header::{ACCEPT, RETRY_AFTER, USER_AGENT};
use http_body_util::BodyExt;
use indicatif::ProgressBar;
use kube::client::Body;
use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::time::{sleep, timeout};

use super::error::{Error, Status, with_causes};
use crate::model::value::object;
use crate::model::{Problem, Value};
use crate::yaml::json;

/// The API server itself gives up on a request after 60 s.
const SILENCE: Duration = Duration::from_secs(75);
/// As many as kubectl makes when the server says when to come back.
const RETRIES_WHEN_INVITED: u32 = 10;
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

/// Which cluster, in kubectl's terms.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Target {
    /// A kubeconfig that is there but broken is an error, and no reason to turn to another cluster.
    fn means_own_cluster(&self) -> bool {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let has_kubeconfig = self.kubeconfig.is_some()
            || is_set("KUBECONFIG")
            || env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        !has_kubeconfig && self.context.is_none() && is_set("KUBERNETES_SERVICE_HOST")
    }

    async fn config(&self) -> Result<kube::Config, String> {
        if self.means_own_cluster() {
            return kube::Config::incluster().map_err(|error| {
                format!(
                    "cannot use this pod's service account: {}",
                    with_causes(&error)
                )
            });
        }
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        let unusable = |error| format!("cannot use the kubeconfig: {}", with_causes(&error));
        let file = self
            .kubeconfig
            .as_ref()
            .map_or_else(Kubeconfig::read, Kubeconfig::read_from)
            .map_err(unusable)?;
        kube::Config::from_custom_kubeconfig(file, &options)
            .await
            .map_err(unusable)
    }

    async fn client(&self) -> Result<(kube::Client, String), String> {
        let mut config = self.config().await?;
        // Its own retries would spend minutes on an extension API that is down.
        config.default_retry = false;
        let server = config
            .cluster_url
            .to_string()
            .trim_end_matches('/')
            .to_owned();
        // This runs the credential plugin, which may wait for a person.
        let client = tokio::task::spawn_blocking(|| super::trust::client(config)).await;
        let client = client.map_err(|error| error.to_string())?;
        Ok((
            client
                .map_err(|error| format!("cannot connect to {server}: {}", with_causes(&*error)))?,
            server,
        ))
    }
}

/// Cheap to clone. Must be used inside a Tokio runtime.
#[derive(Clone)]
pub struct Connection {
    shared: Arc<Shared>,
    pub(super) progress: ProgressBar,
}

struct Shared {
    target: Target,
    server: String,
    client: ArcSwap<kube::Client>,
    renewal: tokio::sync::Mutex<()>,
}

impl Connection {
    /// Reads the configuration and the credentials. It does not ask the server anything yet.
    pub async fn open(target: Target) -> Result<Self, Problem> {
        let (client, server) = target.client().await.map_err(Problem::new)?;
        let shared = Shared {
            target,
            server,
            client: ArcSwap::from_pointee(client),
            renewal: Default::default(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            progress: ProgressBar::hidden(),
        })
    }

    /// Lists say on this bar how far they are.
    pub fn with_progress(self, progress: ProgressBar) -> Self {
        Self { progress, ..self }
    }

    /// Ask anew for each piece of work: the client is replaced when its credentials stop working.
    pub fn client(&self) -> kube::Client {
        kube::Client::clone(&self.shared.client.load())
    }

    /// Reads a whole answer, and asks again after a failure that may pass.
    pub(super) async fn get(&self, path: &str) -> Result<Bytes, Error> {
        let mut retries = 0;
        loop {
            let error = match async { whole(self.send(path).await?).await }.await {
                Ok(bytes) => return Ok(bytes),
                Err(error) => error,
            };
            let allowed = match &error {
                Error::Refused(
                    Status { code: 429, .. }
                    | Status {
                        code: 500..,
                        retry_after: Some(_),
                        ..
                    },
                ) => RETRIES_WHEN_INVITED,
                Error::Refused(Status { code: 500.., .. }) | Error::Unreachable(_) => RETRIES,
                _ => 0,
            };
            if retries >= allowed {
                return Err(error);
            }
            sleep(pause(retries, error.retry_after())).await;
            retries += 1;
        }
    }

    pub(super) async fn get_value(&self, path: &str) -> Result<Value, Error> {
        parse(&self.get(path).await?)
    }

    /// Sends one GET, and returns the body of a success as it arrives.
    pub(super) async fn send(&self, path: &str) -> Result<Body, Error> {
        let client = self.shared.client.load_full();
        let answer = self.send_with(&client, path).await;
        // A certificate that has expired may fail the handshake, before any 401.
        let expired = client
            .valid_until()
            .is_some_and(|end| end.as_second() <= jiff::Timestamp::now().as_second());
        if !answer
            .as_ref()
            .is_err_and(|error| expired || error.code() == Some(401))
        {
            return answer;
        }
        self.renew(&client).await?;
        self.send_with(&self.shared.client.load_full(), path).await
    }

    /// Reads the token file, or runs the credential plugin, once for all the requests that `stale` failed.
    async fn renew(&self, stale: &Arc<kube::Client>) -> Result<(), Error> {
        let Shared {
            target,
            server,
            client,
            renewal,
        } = &*self.shared;
        let _alone = renewal.lock().await;
        if Arc::ptr_eq(stale, &client.load()) {
            let (renewed, now_at) = target.client().await.map_err(Error::Unusable)?;
            if now_at != *server {
                return Err(Error::Unusable(format!(
                    "the kubeconfig now points at {now_at}, and not at {server}"
                )));
            }
            client.store(Arc::new(renewed));
        }
        Ok(())
    }

    async fn send_with(&self, client: &kube::Client, path: &str) -> Result<Body, Error> {
        let request = http::Request::get(path)
            .header(ACCEPT, "application/json")
            .header(USER_AGENT, concat!("moorline/", env!("CARGO_PKG_VERSION")))
            .body(Body::empty())
            .map_err(|error| Error::Unusable(error.to_string()))?;
        let unreachable =
            |cause| Error::Unreachable(format!("no answer from {}: {cause}", self.shared.server));
        let response = match timeout(SILENCE, client.send(request)).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => return Err(unreachable(with_causes(&error))),
            Err(_) => return Err(unreachable(format!("waited {SILENCE:?}"))),
        };
        let (head, body) = response.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let bytes = whole(body).await?;
        let as_text = || object([("message", Value::from(&*String::from_utf8_lossy(&bytes)))]);
        let retry_after = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|header| header.to_str().ok()?.parse().ok());
        let status = json::read(&bytes).unwrap_or_else(|_| as_text());
        Err(Error::Refused(Status::new(
            head.status.as_u16(),
            &status,
            retry_after,
        )))
    }
}

/// How long to wait after this many earlier failures in a row.
pub(super) fn pause(failures: u32, retry_after: Option<Duration>) -> Duration {
    let own = FIRST_PAUSE
        .saturating_mul(2u32.saturating_pow(failures))
        .min(LONGEST_PAUSE);
    retry_after.map_or(own, |asked| asked.clamp(FIRST_PAUSE, LONGEST_RETRY_AFTER))
}

/// The next bytes of a body, unless the server says nothing for longer than `silence`.
pub(super) async fn chunk(body: &mut Body, silence: Duration) -> Result<Option<Bytes>, Error> {
    let broke = |cause| Error::Unreachable(format!("the answer broke off: {cause}"));
    let frame = timeout(silence, body.frame())
        .await
        .map_err(|_| broke(format!("nothing came for {silence:?}")))?;
    let frame = frame
        .transpose()
        .map_err(|error| broke(with_causes(&error)))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

async fn whole(mut body: Body) -> Result<Bytes, Error> {
    let mut bytes = Vec::new();
    while let Some(chunk) = chunk(&mut body, SILENCE).await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

pub(super) fn parse(bytes: &[u8]) -> Result<Value, Error> {
    json::read_envelope(bytes)
        .map_err(|error| Error::Unusable(format!("cannot read the answer: {}", error.message)))
}
