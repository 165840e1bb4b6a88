//! Makes the HTTP client, which notices a dead connection within [`DEAD_AFTER`].
//!
//! kube's own client speaks HTTP/1.1 with no keep-alive, where a dead watch looks like a quiet one.
//! This one pings over HTTP/2, as client-go does. With a server that lacks HTTP/2, TCP keep-alive
//! finds a dead peer, and only the watch's timeout finds a proxy that hangs.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Uri};
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::client::legacy::{Builder, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use rustls::ClientConfig;
use tower::{BoxError, Service, ServiceBuilder, ServiceExt, service_fn};

use super::identity::{ClientCertificate, TokenFile};
use super::trust;
use crate::model::limits::MIB;

const PING_INTERVAL: Duration = Duration::from_secs(3);
const PING_TIMEOUT: Duration = Duration::from_secs(7);
/// The longest that a connection can be dead before that is noticed.
pub const DEAD_AFTER: Duration = PING_INTERVAL.saturating_add(PING_TIMEOUT);
const TCP_PROBES: u32 = 2;
/// It includes the proxy's answer and the TLS handshake.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Go's sizes, so that one list is not held back by the network's round trips or by another list.
const STREAM_WINDOW: u32 = 4 * MIB as u32;
const CONNECTION_WINDOW: u32 = 1024 * MIB as u32;

struct Settings {
    config: kube::Config,
    tls: ClientConfig,
    token_file: Option<TokenFile>,
}

/// A client for this configuration. Making it may run a credential plugin.
pub fn build(mut config: kube::Config) -> Result<kube::Client, BoxError> {
    let certificate = ClientCertificate::take_from(&mut config.auth_info)?;
    let token_file = TokenFile::take_from(&mut config.auth_info)?;
    let settings = Settings {
        tls: trust::tls_config(&config, certificate)?,
        token_file,
        config,
    };
    let Some(proxy) = &settings.config.proxy_url else {
        return build_over(tcp(), settings);
    };
    match proxy.scheme_str().unwrap_or_default() {
        "socks5" | "socks5h" => build_over(SocksV5::new(proxy.clone(), tcp()), settings),
        "http" | "https" => {
            let to_proxy = HttpsConnector::from((tcp(), settings.tls.clone()));
            let mut tunnel = Tunnel::new(proxy.clone(), to_proxy);
            if let Some(login) = proxy_login(proxy) {
                tunnel = tunnel.with_auth(login);
            }
            build_over(tunnel, settings)
        }
        other => Err(format!("the proxy must be http, https or socks5, and not `{other}`").into()),
    }
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(PING_INTERVAL));
    tcp.set_keepalive_interval(Some(PING_INTERVAL));
    tcp.set_keepalive_retries(Some(TCP_PROBES));
    tcp
}

/// The `Proxy-Authorization` for the `user:password@` of a proxy's address.
fn proxy_login(proxy: &Uri) -> Option<HeaderValue> {
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let login: Vec<u8> = percent_encoding::percent_decode_str(login).collect();
    let encoded = data_encoding::BASE64.encode(&login);
    HeaderValue::from_str(&format!("Basic {encoded}")).ok()
}

fn build_over<C>(transport: C, settings: Settings) -> Result<kube::Client, BoxError>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: Into<BoxError>,
{
    let Settings {
        config,
        mut tls,
        token_file,
    } = settings;
    let expiry = trust::client_certificate_expiry(&tls);
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let name = FixedServerNameResolver::new(trust::server_name(&config)?);
    let https = HttpsConnector::new(transport, tls, false, Arc::new(name));
    let connector = service_fn(move |uri| connect_in_time(https.clone().oneshot(uri)).boxed());

    let shared: Client<_, Body> = pinging().build(connector.clone());
    // The API server allows 100 streams on a connection, and hyper would queue the next for ever.
    let unshared: Client<_, Body> = pinging().pool_max_idle_per_host(0).build(connector);
    let http = service_fn(move |mut request: Request<Body>| {
        if let Some(header) = token_file.as_ref().and_then(TokenFile::header) {
            request.headers_mut().insert(AUTHORIZATION, header);
        }
        if is_watch(&request) {
            unshared.request(request)
        } else {
            shared.request(request)
        }
    });
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, &config.default_namespace).with_valid_until(expiry))
}

async fn connect_in_time<T>(
    connecting: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
        Ok(connected) => connected,
        Err(_) => Err(format!("no connection after {CONNECT_TIMEOUT:?}").into()),
    }
}

fn pinging() -> Builder {
    let mut builder = Client::builder(TokioExecutor::new());
    builder
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .http2_keep_alive_interval(PING_INTERVAL)
        .http2_keep_alive_timeout(PING_TIMEOUT)
        .http2_keep_alive_while_idle(true)
        .http2_initial_stream_window_size(STREAM_WINDOW)
        .http2_initial_connection_window_size(CONNECTION_WINDOW);
    builder
}

fn is_watch(request: &Request<Body>) -> bool {
    let query = request.uri().query().unwrap_or_default();
    query.split('&').any(|pair| pair == "watch=true")
}
