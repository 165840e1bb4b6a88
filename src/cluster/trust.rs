//! kubectl accepts a server whose certificate is itself the kubeconfig's authority, as `openssl req -x509` makes it.
//! rustls refuses an authority in that place, so such a cluster gets a client of our own.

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

pub fn client(config: kube::Config) -> Result<kube::Client, BoxError> {
    let authorities: Vec<CertificateDer<'static>> = config
        .root_cert
        .iter()
        .flatten()
        .cloned()
        .map(Into::into)
        .collect();
    let host = config
        .tls_server_name
        .as_deref()
        .or(config.cluster_url.host())
        .unwrap_or_default();
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
    let is_own = name
        .as_ref()
        .is_ok_and(|name| authorities.iter().any(|own| is_for(own, name)));
    if !is_own || config.accept_invalid_certs || config.proxy_url.is_some() {
        return Ok(kube::Client::try_from(config)?);
    }
    let (mut tls, mut roots) = (config.rustls_client_config()?, RootCertStore::empty());
    roots.add_parsable_certificates(authorities.iter().cloned());
    let chains =
        WebPkiServerVerifier::builder_with_provider(Arc::new(roots), tls.crypto_provider().clone())
            .build()?;
    tls.dangerous().set_certificate_verifier(Arc::new(Verifier {
        authorities,
        chains,
    }));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http();
    let connector = connector
        .with_server_name_resolver(FixedServerNameResolver::new(name?))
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

/// The usual checks, except that a certificate which is byte for byte an authority needs no chain.
#[derive(Debug)]
struct Verifier {
    authorities: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let is_authority = self
            .authorities
            .iter()
            .any(|authority| authority[..] == own[..]);
        if is_authority && is_for(own, name) && is_current(own) {
            return Ok(ServerCertVerified::assertion());
        }
        self.chains
            .verify_server_cert(own, intermediates, name, ocsp, now)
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
