//! Reads manifests and layers from one repository of an OCI registry.
//!
//! Any request may be challenged for a login or throttled. oci-client looks for a challenge only
//! on `/v2/` and hides `Retry-After`, so the requests are made here.

use http_auth::ChallengeRef;
use oci_client::Reference;
use reqwest::header::{ACCEPT, HeaderName, WWW_AUTHENTICATE};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use tokio::sync::Mutex;

use super::credentials::{self, Login};
use super::digest::Digest;
use super::http::{self, DOCUMENT_BYTES, header, read_body, read_json, require_success, send};
use crate::model::limits::MIB;

const CONTENT_DIGEST: HeaderName = HeaderName::from_static("docker-content-digest");
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

pub struct Registry {
    client: Client,
    /// `SCHEME://HOST/v2/`.
    root: Url,
    reference: Reference,
    login: Option<Login>,
    authorization: Mutex<Authorization>,
}

/// What the registry's last challenge asked for.
enum Authorization {
    None,
    Basic,
    Bearer(String),
}

impl Registry {
    pub async fn connect(reference: &Reference, plain_http: bool) -> Result<Self, String> {
        let host = reference.resolve_registry();
        let client = http::client(host)?;
        let scheme = if plain_http || http::speaks_only_http(&client, host).await {
            "http"
        } else {
            "https"
        };
        let root = Url::parse(&format!("{scheme}://{host}/v2/"))
            .map_err(|error| format!("`{host}` is not a registry's address: {error}"))?;
        Ok(Self {
            client,
            root,
            reference: reference.clone(),
            login: credentials::find(reference.registry())?,
            authorization: Mutex::new(Authorization::None),
        })
    }

    /// What the tag stands for now. It tries a HEAD request, which is not counted as a pull.
    pub async fn resolve(&self) -> Result<Digest, String> {
        let path = format!("manifests/{}", self.reference.tag().unwrap_or("latest"));
        let head = self.request(Method::HEAD, &path).await?;
        match header(&head, CONTENT_DIGEST) {
            Some(digest) if head.status().is_success() => Digest::parse(digest),
            _ => Ok(Digest::of(&self.get_manifest(&path).await?)),
        }
    }

    pub async fn manifest(&self, digest: &Digest) -> Result<Vec<u8>, String> {
        self.get_manifest(&format!("manifests/{digest}")).await
    }

    /// Asked for by digest alone, so that a manifest cannot send us to other addresses.
    pub async fn layer(&self, digest: &Digest, size: usize) -> Result<Vec<u8>, String> {
        let response = self.get(&format!("blobs/{digest}")).await?;
        read_body(response, size)
            .await?
            .ok_or_else(|| format!("the layer {digest} is larger than its manifest says"))
    }

    async fn get_manifest(&self, path: &str) -> Result<Vec<u8>, String> {
        read_body(self.get(path).await?, DOCUMENT_BYTES)
            .await?
            .ok_or_else(|| format!("the manifest is larger than {} MiB", DOCUMENT_BYTES / MIB))
    }

    async fn get(&self, path: &str) -> Result<Response, String> {
        require_success(self.request(Method::GET, path).await?).await
    }

    /// Sends a request for a path below the repository, and once more if it is challenged.
    async fn request(&self, method: Method, path: &str) -> Result<Response, String> {
        let url = format!("{}{}/{path}", self.root, self.reference.repository());
        let mut authorization = self.authorization.lock().await;
        let response = send(|| self.authorized(&method, &url, &authorization)).await?;
        // After a redirect, the challenge is another host's, and the login is not for that host.
        let is_own = response.url().origin() == self.root.origin();
        if response.status() != StatusCode::UNAUTHORIZED || !is_own {
            return Ok(response);
        }
        *authorization = self.answer_challenge(&response).await?;
        send(|| self.authorized(&method, &url, &authorization)).await
    }

    fn authorized(&self, method: &Method, url: &str, with: &Authorization) -> RequestBuilder {
        let request = self.client.request(method.clone(), url);
        let request = request.header(ACCEPT, MANIFEST_TYPES);
        match with {
            Authorization::None => request,
            Authorization::Basic => self.with_login(request),
            Authorization::Bearer(token) => request.bearer_auth(token),
        }
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login {
            Some(login) => request.basic_auth(&login.user, Some(&login.password)),
            None => request,
        }
    }

    async fn answer_challenge(&self, response: &Response) -> Result<Authorization, String> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE);
        let bearer = headers
            .iter()
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        match bearer {
            Some(challenge) => self
                .fetch_token(&challenge)
                .await
                .map(Authorization::Bearer),
            None => Ok(Authorization::Basic),
        }
    }

    async fn fetch_token(&self, challenge: &ChallengeRef<'_>) -> Result<String, String> {
        let mut url = parameter(challenge, "realm")
            .and_then(|realm| Url::parse(&realm).ok())
            .ok_or("the registry does not say where to log in")?;
        if self.login.is_some() && self.root.scheme() == "https" && url.scheme() != "https" {
            return Err("the registry asks for the login to be sent without TLS".into());
        }
        let scope = format!("repository:{}:pull", self.reference.repository());
        url.query_pairs_mut().append_pair("scope", &scope);
        if let Some(service) = parameter(challenge, "service") {
            url.query_pairs_mut().append_pair("service", &service);
        }
        let response = send(|| self.with_login(self.client.get(url.clone()))).await?;
        let answer = read_json(require_success(response).await?).await;
        ["token", "access_token"]
            .iter()
            .find_map(|key| answer[key].as_str().filter(|token| !token.is_empty()))
            .map(str::to_owned)
            .ok_or_else(|| "the registry's login service sent no token".into())
    }
}

fn parameter(challenge: &ChallengeRef, name: &str) -> Option<String> {
    let mut parameters = challenge.params.iter();
    let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.to_unescaped())
}
