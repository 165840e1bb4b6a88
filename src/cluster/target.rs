//! Finds the API server and its credentials, in a kubeconfig or in the pod's service account.

use std::env;
use std::path::PathBuf;

use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::client;
use super::error::with_causes;

/// Which cluster to read, in kubectl's terms.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

/// A client with the credentials that were current when it was made.
pub struct ServerClient {
    pub client: kube::Client,
    /// The API server's URL.
    pub server: String,
}

impl Target {
    /// Reads the configuration and the credentials afresh.
    pub(super) async fn client(&self) -> Result<ServerClient, String> {
        let config = self.config().await?;
        let url = config.cluster_url.to_string();
        let server = url.trim_end_matches('/').to_owned();
        // This runs the credential plugin, which may wait for a person.
        let client = tokio::task::spawn_blocking(move || client::build(&config))
            .await
            .map_err(|error| error.to_string())?
            .map_err(|error| format!("cannot connect to {server}: {}", with_causes(&*error)))?;
        Ok(ServerClient { client, server })
    }

    async fn config(&self) -> Result<kube::Config, String> {
        if self.is_in_cluster() {
            return kube::Config::incluster().map_err(|error| {
                let cause = with_causes(&error);
                format!("cannot use this pod's service account: {cause}")
            });
        }
        self.config_from_kubeconfig()
            .await
            .map_err(|error| format!("cannot use the kubeconfig: {}", with_causes(&error)))
    }

    async fn config_from_kubeconfig(&self) -> Result<kube::Config, KubeconfigError> {
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path)?,
            None => Kubeconfig::read()?,
        };
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        kube::Config::from_custom_kubeconfig(kubeconfig, &options).await
    }

    /// Whether the pod's own cluster is meant. A kubeconfig that exists but is broken is an error,
    /// and no reason to turn to another cluster.
    fn is_in_cluster(&self) -> bool {
        let has_kubeconfig = self.kubeconfig.is_some()
            || is_set("KUBECONFIG")
            || env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        !has_kubeconfig && self.context.is_none() && is_set("KUBERNETES_SERVICE_HOST")
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}
