//! Sends HTTP requests to a registry. Every wait and every body is bounded, and throttling is
//! waited out.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{HeaderName, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde_json::Value as Json;

use crate::model::limits::MIB;
use crate::model::text::shorten;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const RETRIES: u32 = 5;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
/// A registry that asks for a longer wait is out of quota, and the run had better say so.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
/// For a manifest, a token or an error. Registries take no larger manifest.
pub const DOCUMENT_BYTES: usize = 4 * MIB;
const ACCESS_REFUSED: &str =
    "the registry refused access; log in with `docker login` or `oras login`";

pub fn client(host: &str) -> Result<Client, String> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and builds without CMake"
    )]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if there is a provider already.
    provider.install_default().ok();
    let mut builder = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .user_agent(concat!("moorline/", env!("CARGO_PKG_VERSION")));
    if is_loopback(host) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(describe_request_error)
}

/// As for Docker, a registry on this machine may speak either. A bad certificate is still an error.
pub async fn speaks_only_http(client: &Client, host: &str) -> bool {
    if !is_loopback(host) {
        return false;
    }
    let answer = client.get(format!("https://{host}/v2/")).send().await;
    answer.is_err_and(|error| !describe(&error).contains("certificate"))
}

fn is_loopback(registry: &str) -> bool {
    let host = match registry.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => host,
        _ => registry,
    };
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// Sends a request, and again while the registry is throttling.
pub async fn send(request: impl Fn() -> RequestBuilder) -> Result<Response, String> {
    let mut retries = 0;
    loop {
        let response = request().send().await.map_err(describe_request_error)?;
        let asked = retry_after(&response);
        let is_throttled = match response.status() {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::SERVICE_UNAVAILABLE => asked.is_some(),
            _ => false,
        };
        if !is_throttled {
            return Ok(response);
        }
        let delay = asked.unwrap_or(FIRST_RETRY_DELAY * 2u32.pow(retries));
        if retries == RETRIES || delay > LONGEST_RETRY_AFTER {
            return Err(format!(
                "the registry is limiting requests ({}); try again in {} s, \
                 or pin a digest, which is read from the cache",
                response.status().as_u16(),
                delay.as_secs()
            ));
        }
        tokio::time::sleep(delay).await;
        retries += 1;
    }
}

/// The header gives either seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = header(response, RETRY_AFTER)?;
    if let Ok(seconds) = text.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = jiff::fmt::rfc2822::parse(text).ok()?;
    let wait = jiff::Timestamp::now().duration_until(date.timestamp());
    Some(wait.try_into().unwrap_or_default())
}

pub async fn require_success(response: Response) -> Result<Response, String> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let error = &read_json(response).await["errors"][0];
    Err(match error["message"].as_str() {
        _ if status == StatusCode::UNAUTHORIZED => ACCESS_REFUSED.into(),
        _ if error["code"] == "MANIFEST_UNKNOWN" => "the registry has no such tag or digest".into(),
        Some(message) => format!("the registry answered: {}", shorten(message, 200)),
        None => format!("the registry answered {status}"),
    })
}

/// The whole body, unless that is more than `limit`.
pub async fn read_body(mut response: Response, limit: usize) -> Result<Option<Vec<u8>>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe_request_error)? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Null for a body that is not JSON.
pub async fn read_json(response: Response) -> Json {
    let body = read_body(response, DOCUMENT_BYTES).await.ok().flatten();
    serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default()
}

pub fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// The query of a URL that a registry redirects to holds a signature.
fn describe_request_error(mut error: reqwest::Error) -> String {
    if let Some(url) = error.url_mut() {
        url.set_query(None);
    }
    describe(&error)
}

fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let causes: Vec<String> = causes.map(ToString::to_string).collect();
    shorten(&causes.join(": "), 400).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        for registry in [
            "localhost",
            "localhost:5000",
            "127.0.0.1:5000",
            "127.8.0.1",
            "[::1]:5000",
            "[::1]",
        ] {
            assert!(is_loopback(registry), "{registry}");
        }
        for registry in [
            "localhost.example.com",
            "127.0.0.1.example.com:5000",
            "192.0.2.1:5000",
            "registry:5000",
        ] {
            assert!(!is_loopback(registry), "{registry}");
        }
    }
}
