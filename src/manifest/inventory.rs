//! Makes files into the inventory that cross-object rules consult.

use std::path::PathBuf;

use super::{Discovery, Read, Reader, Source};
use crate::inventory::{Entry, Inventory, Needs};
use crate::model::Problem;

impl Reader {
    /// The objects of `--inventory`. They yield to any object of a checked file. Only a snapshot is a whole cluster.
    pub fn cluster_inventory(
        &self,
        paths: &[PathBuf],
        needs: &Needs,
    ) -> Result<Inventory, Vec<Problem>> {
        let mut inventory = Inventory::new(needs);
        let mut snapshots = Vec::new();
        let (reader, mut errors) = (
            Reader {
                takes_snapshots: true,
                ..self.clone()
            },
            Vec::new(),
        );
        for path in paths {
            let found = Discovery::default().find(std::slice::from_ref(path));
            let read = reader.read(&found.sources, |document| {
                document
                    .objects
                    .iter()
                    .flat_map(|object| needs.entries(&object.value, None))
                    .collect()
            });
            if read.objects == 0
                && read.snapshots.is_empty()
                && found.errors.is_empty()
                && read.errors.is_empty()
            {
                errors.push(Problem::in_file(
                    path.display(),
                    "this inventory holds no Kubernetes objects",
                ));
            }
            errors.extend(found.errors.into_iter().chain(read.errors));
            inventory.extend(read.items);
            snapshots.extend(read.snapshots);
        }
        errors.extend(
            snapshots
                .iter()
                .filter_map(|snapshot| snapshot.check_covers(needs, &inventory).err()),
        );
        if !snapshots.is_empty() {
            inventory.set_complete();
        }
        if errors.is_empty() {
            Ok(inventory)
        } else {
            Err(errors)
        }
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
