//! Talks to an OCI registry, with Docker's credentials.

use std::net::IpAddr;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError as Lookup, DockerCredential};
use futures_util::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError as Fault, OciError, OciErrorCode};
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};

use super::digest::Digest;
use crate::model::text::shorten;

const CONNECT_TIME: Duration = Duration::from_secs(10);
const SILENCE_TIME: Duration = Duration::from_secs(30);
const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

pub struct Registry {
    client: Client,
    auth: RegistryAuth,
    reference: Reference,
}

impl Registry {
    pub async fn connect(reference: &Reference, plain_http: bool) -> Result<Self, String> {
        // It fails only if there is a provider already.
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, and builds without CMake"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let auth = credentials(reference.registry())?;
        let open = async |protocol| {
            let client = Client::try_from(ClientConfig {
                protocol,
                connect_timeout: Some(CONNECT_TIME),
                read_timeout: Some(SILENCE_TIME),
                user_agent: concat!("moorline/", env!("CARGO_PKG_VERSION")),
                ..ClientConfig::default()
            })?;
            client
                .auth(reference, &auth, RegistryOperation::Pull)
                .await
                .map(|_| client)
        };
        // As for Docker, a registry on this machine may speak either.
        let client = match open(if plain_http {
            ClientProtocol::Http
        } else {
            ClientProtocol::Https
        })
        .await
        {
            Err(secure)
                if !plain_http
                    && is_loopback(reference.registry())
                    && !is_about_certificate(&secure) =>
            {
                open(ClientProtocol::Http).await
            }
            opened => opened,
        };
        Ok(Self {
            client: client.map_err(explain)?,
            auth,
            reference: reference.clone(),
        })
    }

    /// What the tag stands for now. It is a HEAD request, which registries do not count as a pull.
    pub async fn resolve(&self) -> Result<Digest, String> {
        Digest::parse(
            &self
                .client
                .fetch_manifest_digest(&self.reference, &self.auth)
                .await
                .map_err(explain)?,
        )
    }

    pub async fn manifest(&self, digest: &Digest) -> Result<Vec<u8>, String> {
        let pinned = self.reference.clone_with_digest(digest.as_str().to_owned());
        Ok(self
            .client
            .pull_manifest_raw(&pinned, &self.auth, &MANIFEST_TYPES)
            .await
            .map_err(explain)?
            .0
            .into())
    }

    /// Asked for by digest alone, so that a manifest cannot send us to other addresses.
    pub async fn layer(&self, digest: &Digest, size: usize) -> Result<Vec<u8>, String> {
        let mut stream = self
            .client
            .pull_blob_stream(&self.reference, digest.as_str())
            .await
            .map_err(explain)?;
        let mut content = Vec::new();
        while let Some(piece) = stream
            .try_next()
            .await
            .map_err(|error| with_causes(&error))?
        {
            if content.len() + piece.len() > size {
                return Err(format!(
                    "the layer {} is larger than its manifest says",
                    digest.as_str()
                ));
            }
            content.extend_from_slice(&piece);
        }
        Ok(content)
    }
}

fn is_loopback(registry: &str) -> bool {
    let host = registry
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'))
        .map_or(registry, |(host, _)| host);
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

fn is_about_certificate(fault: &Fault) -> bool {
    with_causes(fault).contains("certificate")
}

/// What a helper printed is left out of errors: it may be the secret.
fn credentials(registry: &str) -> Result<RegistryAuth, String> {
    let server = if registry == "docker.io" {
        "https://index.docker.io/v1/"
    } else {
        registry
    };
    let found = match docker_credential::get_credential(server) {
        Err(Lookup::ConfigNotFound | Lookup::ConfigReadError | Lookup::NoCredentialConfigured) => {
            docker_credential::get_podman_credential(server)
        }
        found => found,
    };
    match found {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        // Azure's registries, which issue these, take one as the password of this user.
        Ok(DockerCredential::IdentityToken(token)) => Ok(RegistryAuth::Basic(
            "00000000-0000-0000-0000-000000000000".to_owned(),
            token,
        )),
        Err(Lookup::ConfigNotFound | Lookup::ConfigReadError | Lookup::NoCredentialConfigured) => {
            Ok(RegistryAuth::Anonymous)
        }
        Err(Lookup::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
            Ok(RegistryAuth::Anonymous)
        }
        Err(Lookup::HelperFailure { helper, .. }) => Err(format!(
            "the credential helper {helper} failed for {server}"
        )),
        Err(other) => Err(format!(
            "Docker's credentials for {server} cannot be read: {other}"
        )),
    }
}

fn explain(fault: Fault) -> String {
    match fault {
        Fault::UnauthorizedError { .. } | Fault::AuthenticationFailure(_) => {
            "the registry refused access; log in with `docker login` or `oras login`".to_owned()
        }
        Fault::RegistryError { envelope, .. } if !envelope.errors.is_empty() => match &envelope
            .errors[0]
        {
            OciError {
                code: OciErrorCode::ManifestUnknown,
                ..
            } => "the registry has no such tag or digest".to_owned(),
            OciError { message, .. } => format!("the registry answered: {}", shorten(message, 200)),
        },
        other => shorten(&with_causes(&other), 400).into_owned(),
    }
}

fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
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
