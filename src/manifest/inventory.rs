//! Makes files into the inventory that cross-object rules consult.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Discovery, Document, Read, Reader, Source};
use crate::inventory::{Entry, Inventory, Needs};
use crate::model::Problem;

impl Reader {
    /// The objects of `--inventory`, over which any object of a checked file takes precedence.
    /// Only a snapshot counts as a complete cluster.
    pub fn cluster_inventory(
        &self,
        paths: &[PathBuf],
        needs: &Needs,
    ) -> Result<Inventory, Vec<Problem>> {
        let mut inventory = Inventory::new(needs);
        let mut snapshots = Vec::new();
        let mut errors = Vec::new();
        for path in paths {
            let read = self.read_inventory(path, needs);
            inventory.extend_from_cluster(read.items.into_par_iter().map(|entry| *entry));
            snapshots.extend(read.snapshots);
            errors.extend(read.errors);
        }
        for snapshot in &snapshots {
            errors.extend(snapshot.check_covers(needs, &inventory).err());
            for kind in snapshot.absent(needs, &inventory) {
                inventory.set_lacking(&kind, true);
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        inventory.set_version(snapshots.iter().find_map(|header| header.kube_version));
        if !snapshots.is_empty() {
            inventory.set_complete();
        }
        Ok(inventory)
    }

    /// One path of `--inventory`. It is an error if it holds nothing.
    fn read_inventory(&self, path: &Path, needs: &Needs) -> Read<Box<Entry>> {
        let reader = Reader {
            takes_snapshots: true,
            ..self.clone()
        };
        let found = Discovery::default().find(&[path.to_owned()]);
        let mut read = reader.read(&found.sources, |document| {
            // A snapshot has many, and the list of them is copied as it grows.
            cluster_entries(document, needs).map(Box::new).collect()
        });
        read.errors.splice(..0, found.errors);
        if read.objects == 0 && read.snapshots.is_empty() && read.errors.is_empty() {
            let message = "this inventory holds no Kubernetes objects";
            read.errors.push(Problem::in_file(path.display(), message));
        }
        read
    }

    /// What these sources add to an inventory.
    pub fn entries(&self, sources: &[Source], needs: &Needs) -> Read<Entry> {
        self.read(sources, |document| {
            document
                .objects
                .iter()
                .flat_map(|object| needs.entries(&object.value, Some(&object.file)))
                .collect()
        })
    }
}

/// These entries name no file, since they stand for objects of the cluster.
fn cluster_entries(document: &Document, needs: &Needs) -> impl Iterator<Item = Entry> {
    document
        .objects
        .iter()
        .flat_map(|object| needs.entries(&object.value, None))
}
