//! Makes the client, which trusts the servers that kubectl trusts.
//!
//! kubectl accepts a server whose certificate is itself the kubeconfig's certificate authority, as
//! `openssl req -x509` makes it. rustls refuses an authority as a server's certificate, so such a
//! cluster gets a verifier of Moorline's own.

use std::sync::Arc;

use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};
use tower::{BoxError, ServiceBuilder};

/// A client for this configuration. Making it may run a credential plugin.
pub fn client(config: kube::Config) -> Result<kube::Client, BoxError> {
    let authorities: Vec<CertificateDer<'static>> = config
        .root_cert
        .iter()
        .flatten()
        .cloned()
        .map(Into::into)
        .collect();
    if !config.accept_invalid_certs
        && config.proxy_url.is_none()
        && let Some(name) = server_name(&config)
        && authorities.iter().any(|authority| is_for(authority, &name))
    {
        return self_signed_client(config, authorities, name);
    }
    Ok(kube::Client::try_from(config)?)
}

/// The name that the server's certificate must have.
fn server_name(config: &kube::Config) -> Option<ServerName<'static>> {
    let host = config
        .tls_server_name
        .as_deref()
        .or(config.cluster_url.host())?;
    ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).ok()
}

/// A client for a server that may present one of the `authorities` as its own certificate.
fn self_signed_client(
    config: kube::Config,
    authorities: Vec<CertificateDer<'static>>,
    name: ServerName<'static>,
) -> Result<kube::Client, BoxError> {
    let mut tls = config.rustls_client_config()?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities.iter().cloned());
    let chains =
        WebPkiServerVerifier::builder_with_provider(Arc::new(roots), tls.crypto_provider().clone())
            .build()?;
    tls.dangerous()
        .set_certificate_verifier(Arc::new(SelfSignedVerifier {
            authorities,
            chains,
        }));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .with_server_name_resolver(FixedServerNameResolver::new(name))
        .enable_http1()
        .build();
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build::<_, Body>(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, config.default_namespace))
}

fn is_for(certificate: &CertificateDer, name: &ServerName) -> bool {
    ParsedCertificate::try_from(certificate)
        .is_ok_and(|parsed| verify_server_name(&parsed, name).is_ok())
}

fn is_current(certificate: &CertificateDer) -> bool {
    x509_parser::parse_x509_certificate(certificate)
        .is_ok_and(|(_, parsed)| parsed.validity().is_valid())
}

/// Makes the usual checks, except that a certificate which is byte for byte an authority needs no
/// chain.
#[derive(Debug)]
struct SelfSignedVerifier {
    authorities: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for SelfSignedVerifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let is_authority = self
            .authorities
            .iter()
            .any(|authority| authority[..] == end_entity[..]);
        if is_authority && is_for(end_entity, name) && is_current(end_entity) {
            return Ok(ServerCertVerified::assertion());
        }
        self.chains
            .verify_server_cert(end_entity, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
