//! The server's side of a handshake. It follows the file of the authorities that sign clients.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use arc_swap::ArcSwap;
use rustls::ServerConfig;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use tokio_rustls::TlsAcceptor;

use super::clients::client_verifier;
use super::provider::provider;
use super::status::Status;
use crate::manifest::read_text;
use crate::webhook::state::State;

#[derive(Clone)]
pub struct Acceptor(Arc<ArcSwap<ServerConfig>>);

impl Acceptor {
    /// Fails if the authorities cannot be read now. Later, the last good ones stay.
    pub fn start(
        state: Arc<State>,
        authorities: Option<PathBuf>,
        poll: Duration,
    ) -> anyhow::Result<Self> {
        let config = server_config(&state, WebPkiClientVerifier::no_client_auth())?;
        let acceptor = Self(ArcSwap::new(config).into());
        if let Some(file) = authorities {
            let follower = acceptor.clone();
            let mut loaded = None;
            let status = Status::new("client authorities", &state.metrics.client_ca_failing);
            status.follow(poll, move || follower.reload(&state, &file, &mut loaded))?;
        }
        Ok(acceptor)
    }

    pub fn current(&self) -> TlsAcceptor {
        self.0.load_full().into()
    }

    /// A new configuration resumes no session that the old authorities vouched for.
    fn reload(
        &self,
        state: &State,
        file: &Path,
        loaded: &mut Option<String>,
    ) -> anyhow::Result<()> {
        let text = read_text(file)?;
        if loaded.as_ref() != Some(&text) {
            let verifier = client_verifier(&text).with_context(|| file.display().to_string())?;
            self.0.store(server_config(state, verifier)?);
            *loaded = Some(text);
            tracing::info!("client authorities loaded");
        }
        Ok(())
    }
}

fn server_config(
    state: &State,
    verifier: Arc<dyn ClientCertVerifier>,
) -> Result<Arc<ServerConfig>, rustls::Error> {
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(state.certificate.clone());
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config.into())
}
