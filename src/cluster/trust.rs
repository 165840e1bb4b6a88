//! The TLS settings, which trust the servers that kubectl trusts.
//!
//! kubectl accepts a server whose certificate is itself the kubeconfig's certificate authority, as
//! `openssl req -x509` makes it. rustls refuses an authority as a server's certificate, so such a
//! cluster gets a verifier of Moorline's own.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use kube::client::ConfigExt;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tower::BoxError;

use super::identity::ClientCertificate;

/// Making them may run a credential plugin.
pub fn tls_config(
    config: &kube::Config,
    certificate: Option<ClientCertificate>,
) -> Result<ClientConfig, BoxError> {
    let mut tls = config.rustls_client_config()?;
    // A credential plugin's certificate comes first.
    if let Some(certificate) = certificate
        && !tls.client_auth_cert_resolver.has_certs()
    {
        let key = certificate.certified_key(tls.crypto_provider())?;
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(key));
    }
    let name = server_name(config)?;
    let authorities = config.root_cert.iter().flatten().cloned();
    let authorities: Vec<CertificateDer<'static>> = authorities.map(Into::into).collect();
    if !config.accept_invalid_certs && authorities.iter().any(|own| is_for(own, &name)) {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().cloned());
        let provider = tls.crypto_provider().clone();
        let chains = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider);
        let verifier = SelfSignedVerifier {
            authorities,
            chains: chains.build()?,
        };
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    Ok(tls)
}

/// The name that the server's certificate must have.
pub fn server_name(config: &kube::Config) -> Result<ServerName<'static>, BoxError> {
    let host = config
        .tls_server_name
        .as_deref()
        .or(config.cluster_url.host())
        .unwrap_or_default();
    ServerName::try_from(host.trim_matches(['[', ']']).to_owned())
        .map_err(|_| format!("`{host}` is neither a host name nor an address").into())
}

/// When the client's certificate expires, if there is one.
pub fn client_certificate_expiry(tls: &ClientConfig) -> Option<Timestamp> {
    let algorithms = tls.crypto_provider().signature_verification_algorithms;
    let resolver = &tls.client_auth_cert_resolver;
    let identity = resolver.resolve(&[], &algorithms.supported_schemes())?;
    let (_, certificate) = x509_parser::parse_x509_certificate(identity.cert.first()?).ok()?;
    Timestamp::from_second(certificate.validity().not_after.timestamp()).ok()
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
