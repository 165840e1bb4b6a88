//! The flags that say which cluster to ask.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;

use crate::cluster::{Connection, Target};
use crate::model::{Problem, limits};

#[derive(Args, Clone, Debug, Default)]
pub struct ClusterArgs {
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or else the pod's service account]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub context: Option<String>,
}

impl ClusterArgs {
    pub async fn connect(&self) -> Result<Connection, Problem> {
        Connection::open(Target {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        })
        .await
    }

    /// For commands that ask and then end: does `work` on a runtime of its own, with progress on a
    /// terminal.
    pub fn ask<T>(&self, work: impl AsyncFnOnce(&Connection) -> T) -> Result<T, Problem> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(1)
            .thread_stack_size(limits::STACK_BYTES)
            .enable_all()
            .build();
        runtime.map_err(Problem::new)?.block_on(async {
            // A credential plugin may prompt, so the spinner starts after it.
            let connection = self.connect().await?;
            let spinner = ProgressBar::new_spinner().with_message("asking the cluster");
            spinner.enable_steady_tick(Duration::from_millis(100));
            let done = work(&connection.with_progress(spinner.clone())).await;
            spinner.finish_and_clear();
            Ok(done)
        })
    }
}
