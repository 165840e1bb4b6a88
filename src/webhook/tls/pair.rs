//! A serving certificate with the key that belongs to it.

use std::path::Path;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::issue;
use super::provider::provider;
use crate::webhook::state::State;

pub struct Pair {
    pub key: CertifiedKey,
    /// In seconds since 1970.
    pub expiry: i64,
}

impl Pair {
    pub fn parse(certificate: &[u8], key: &[u8]) -> anyhow::Result<Self> {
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

    pub fn read(certificate: &Path, key: &Path) -> anyhow::Result<Self> {
        Self::parse(&read(certificate)?, &read(key)?)
            .with_context(|| format!("{} and {}", certificate.display(), key.display()))
    }

    /// From the next handshake on.
    pub fn serve(self, state: &State) {
        let served = state.certificate.0.load_full();
        if served.is_some_and(|served| served.cert == self.key.cert) {
            return;
        }
        state.certificate.0.store(Some(self.key.into()));
        state.metrics.certificate_expiry.set(self.expiry);
        let expires = Timestamp::from_second(self.expiry).unwrap_or(Timestamp::MAX);
        tracing::info!(%expires, "certificate loaded");
    }
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("{} cannot be read", file.display()))
}
