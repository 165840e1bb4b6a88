//! Finds the API server and its credentials, in a kubeconfig or in the pod's service account.

use std::env;
use std::path::PathBuf;

use super::error::with_causes;
use super::{client, kubeconfig};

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
        let config = self.config()?;
        let url = config.cluster_url.to_string();
        let server = url.trim_end_matches('/').to_owned();
        // This runs the credential plugin, which may wait for a person.
        let client = tokio::task::spawn_blocking(move || client::build(config))
            .await
            .map_err(|error| error.to_string())?
            .map_err(|error| format!("cannot connect to {server}: {}", with_causes(&*error)))?;
        Ok(ServerClient { client, server })
    }

    fn config(&self) -> Result<kube::Config, String> {
        if self.is_in_cluster() {
            return kube::Config::incluster().map_err(|error| {
                let cause = with_causes(&error);
                format!("cannot use this pod's service account: {cause}")
            });
        }
        kubeconfig::load(self.kubeconfig.as_deref(), self.context.as_deref())
            .map_err(|error| format!("cannot use the kubeconfig: {}", with_causes(&*error)))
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
