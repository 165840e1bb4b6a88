//! Who may ask for verdicts, when `serve` demands the API server's client certificate.
//!
//! A handshake needs no certificate, since the kubelet's probes and Prometheus have none. A
//! certificate that is shown must verify, and `/validate` is refused to a connection without one.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;

use super::provider::provider;
use crate::webhook::refusal::Refusal;

#[derive(Default)]
pub struct Clients {
    /// A PEM file of the authorities that sign clients' certificates. Without it, anyone may ask.
    pub authorities: Option<PathBuf>,
    /// The common names that may ask. With none, every certificate of those authorities may.
    pub names: Vec<String>,
}

impl Clients {
    /// `chain` is what the handshake verified.
    pub fn authorize(&self, chain: Option<&[CertificateDer]>) -> Result<(), Refusal> {
        if self.authorities.is_none() {
            return Ok(());
        }
        let certificate = chain.and_then(<[_]>::first);
        let certificate = certificate.ok_or(Refusal::NoClientCertificate)?;
        let name = common_name(certificate).unwrap_or_default();
        if self.names.is_empty() || self.names.contains(&name) {
            Ok(())
        } else {
            Err(Refusal::UnknownClient(name))
        }
    }
}

/// The last one, which is the one that Kubernetes takes for a user's name.
fn common_name(certificate: &CertificateDer) -> Option<String> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
    let name = parsed.subject().iter_common_name().last()?;
    name.as_str().ok().map(str::to_owned)
}

/// Verifies clients' certificates against the authorities in this PEM text.
pub fn client_verifier(authorities: &str) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    let mut roots = RootCertStore::empty();
    for authority in CertificateDer::pem_slice_iter(authorities.as_bytes()) {
        let authority = authority.ok().context("it is not in PEM form")?;
        let added = roots.add(authority).ok();
        added.context("it holds a certificate that is not X.509")?;
    }
    ensure!(!roots.is_empty(), "it holds no certificate in PEM form");
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider().into());
    Ok(builder.allow_unauthenticated().build()?)
}
