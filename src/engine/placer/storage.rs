//! Looks up claims, volumes and classes in the inventory, for the scheduler's volume filters.

use super::lookup::Placer;
use crate::model::kinds::Kind;
use crate::model::{Fields, Value};
use crate::placement::scheduler::Storage;

const STORAGE_GROUP: &str = "storage.k8s.io";

impl Storage for Placer<'_> {
    fn claim(&self, namespace: &str, name: &str) -> Option<Value> {
        let kind = Kind::in_group("PersistentVolumeClaim", "");
        self.inventory.find(&kind, namespace, name, self.from)
    }

    fn volume(&self, name: &str) -> Option<Value> {
        Some(self.named("PersistentVolume", "", name)).filter(Value::is_object)
    }

    fn volumes(&self) -> Vec<Value> {
        self.all("PersistentVolume", "")
    }

    fn classes(&self) -> Vec<Value> {
        self.all("StorageClass", STORAGE_GROUP)
    }

    fn tracks_capacity(&self, driver: &str) -> bool {
        let driver = self.named("CSIDriver", STORAGE_GROUP, driver);
        driver.at(&["spec", "storageCapacity"]).is_true()
    }

    fn is_complete(&self) -> bool {
        self.inventory.is_complete() && !self.lacks_volumes()
    }
}

impl Placer<'_> {
    /// Only a question about the present asks for these, and only a snapshot with Pods has them.
    pub(super) fn lacks_csi_nodes(&self) -> bool {
        self.inventory
            .lacks(&Kind::in_group("CSINode", STORAGE_GROUP))
    }

    /// Whether the inventory is of a cluster, and could not tell of its claims, volumes or classes.
    pub fn lacks_volumes(&self) -> bool {
        [
            Kind::in_group("PersistentVolumeClaim", ""),
            Kind::in_group("PersistentVolume", ""),
            Kind::in_group("StorageClass", STORAGE_GROUP),
        ]
        .iter()
        .any(|kind| self.inventory.lacks(kind))
    }
}
