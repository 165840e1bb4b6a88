//! The flags that describe the cluster which objects are judged against.

use std::path::PathBuf;

use clap::Args;

use super::cluster_args::ClusterArgs;
use crate::inventory::{Inventory, Needs};
use crate::manifest::Reader;
use crate::model::Problem;

#[derive(Args, Debug, Default)]
pub struct InventoryArgs {
    /// Nodes and other objects that describe the cluster, and are not judged: a file, a folder or a
    /// snapshot
    #[arg(long, value_name = "PATH")]
    pub inventory: Vec<PathBuf>,

    /// Take them from the cluster itself
    #[arg(long, conflicts_with = "inventory")]
    pub live: bool,

    #[command(flatten)]
    pub cluster: ClusterArgs,
}

impl InventoryArgs {
    /// The cluster as the flags describe it; empty, and not complete, without any.
    pub fn load(&self, needs: &Needs) -> Result<Inventory, Vec<Problem>> {
        if self.live {
            return self
                .cluster
                .ask(async |connection| connection.inventory(needs).await)?;
        }
        if self.cluster.kubeconfig.is_some() || self.cluster.context.is_some() {
            return Err(
                Problem::new("--kubeconfig and --context have no effect without --live").into(),
            );
        }
        Reader::default().cluster_inventory(&self.inventory, needs)
    }

    /// The same, but never freed: with a large cluster's Pods, freeing takes seconds.
    pub fn load_until_exit(&self, needs: &Needs) -> Result<Inventory, Vec<Problem>> {
        let inventory = self.load(needs)?;
        std::mem::forget(inventory.clone());
        Ok(inventory)
    }

    pub fn is_given(&self) -> bool {
        self.live || !self.inventory.is_empty()
    }
}
