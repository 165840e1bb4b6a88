//! The serving certificate, which can change between any two handshakes.

mod issue;
mod managed;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

pub use managed::Managed;

use super::state::{ServedCertificate, State};

pub enum Certificates {
    /// The user's own, which are only ever read.
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    Managed(Managed),
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, and builds without CMake"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn acceptor(served: Arc<ServedCertificate>) -> Result<TlsAcceptor, rustls::Error> {
    let builder = rustls::ServerConfig::builder_with_provider(provider().into());
    let mut config = builder
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(served);
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

/// A certificate with the key that belongs to it.
struct Pair {
    key: CertifiedKey,
    expiry: i64,
}

impl Pair {
    fn parse(certificate: &[u8], key: &[u8]) -> anyhow::Result<Self> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(certificate).collect();
        let chain = chain
            .ok()
            .filter(|chain| !chain.is_empty())
            .context("the certificate is not in PEM form")?;
        // The parser's own message may quote the key.
        let key = PrivateKeyDer::from_pem_slice(key)
            .ok()
            .context("the key is not an unencrypted key in PEM form")?;
        let expiry = issue::expiry(&chain[0]).context("the certificate is not X.509")?;
        let key = CertifiedKey::new(chain, provider().key_provider.load_private_key(key)?);
        ensure!(
            key.keys_match().is_ok(),
            "the key does not belong to the certificate"
        );
        Ok(Self { key, expiry })
    }

    fn read(certificate: &Path, key: &Path) -> anyhow::Result<Self> {
        let read = |file: &Path| {
            std::fs::read(file).with_context(|| format!("{} cannot be read", file.display()))
        };
        Self::parse(&read(certificate)?, &read(key)?)
            .with_context(|| format!("{} and {}", certificate.display(), key.display()))
    }

    fn serve(self, state: &State) {
        if state
            .certificate
            .0
            .load()
            .as_ref()
            .is_none_or(|served| served.cert != self.key.cert)
        {
            state.certificate.0.store(Some(self.key.into()));
            state.metrics.certificate_expiry.set(self.expiry);
            let expires = jiff::Timestamp::from_second(self.expiry).unwrap_or(jiff::Timestamp::MAX);
            tracing::info!(%expires, "certificate loaded");
        }
    }
}

/// Logs a failure once, however many rounds it lasts.
#[derive(Default)]
struct Failure(Option<String>);

impl Failure {
    fn note(&mut self, state: &State, error: Option<anyhow::Error>) {
        let cause = error.map(|error| format!("{error:#}"));
        state
            .metrics
            .certificate_failing
            .set(cause.is_some().into());
        if cause.is_some() && cause != self.0 {
            tracing::error!(error = cause, "certificate not loaded");
        }
        self.0 = cause;
    }
}

/// Fails if the files cannot be served now. Later, the last good pair stays.
pub(super) fn follow_files(
    state: Arc<State>,
    certificate: PathBuf,
    key: PathBuf,
    poll: Duration,
) -> anyhow::Result<()> {
    Pair::read(&certificate, &key)?.serve(&state);
    let mut failure = Failure::default();
    std::thread::Builder::new()
        .name("certificate".into())
        .spawn(move || {
            loop {
                std::thread::sleep(poll);
                failure.note(
                    &state,
                    Pair::read(&certificate, &key)
                        .map(|pair| pair.serve(&state))
                        .err(),
                );
            }
        })?;
    Ok(())
}
