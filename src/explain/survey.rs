//! The workloads that one `explain` is about, with all that could not be read on the way.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::config::Config;
use crate::engine::Placer;
use crate::inventory::Inventory;
use crate::manifest::SkippedFile;
use crate::model::text::{one_line, some_of};
use crate::model::{Identity, Problem, Value};
use crate::placement::NodeIndex;

/// The workloads to explain, and the cluster to explain them in.
pub struct Survey<'a> {
    pub(super) config: &'a Config,
    /// Holds the nodes of the cluster and of every file.
    pub(super) inventory: Arc<Inventory>,
    pub(super) workloads: Vec<Workload>,
    pub(super) skipped: Vec<SkippedFile>,
    pub errors: Vec<Problem>,
}

/// An object that makes pods.
#[derive(Clone)]
pub(super) struct Workload {
    pub object: Value,
    pub file: Option<Arc<Path>>,
    /// What admission would read for it. One overlay does not see the objects of another.
    pub inventory: Arc<Inventory>,
}

impl Workload {
    pub fn identity(&self) -> Identity {
        Identity::of(&self.object)
    }
}

impl<'a> Survey<'a> {
    pub(super) fn new(config: &'a Config, inventory: Inventory) -> Self {
        Self {
            config,
            inventory: Arc::new(inventory),
            workloads: Vec::new(),
            skipped: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// How many workloads there are to explain.
    pub fn workloads(&self) -> usize {
        self.workloads.len()
    }

    /// Names the skipped files, on one line for each reason.
    pub fn write_skipped(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut files_by_reason = BTreeMap::<&str, Vec<&str>>::new();
        for skipped in &self.skipped {
            let files = files_by_reason.entry(skipped.reason).or_default();
            files.push(&skipped.file);
        }
        for (reason, files) in files_by_reason {
            let files = some_of(&files, files.len());
            writeln!(out, "skipped {}: {reason}", one_line(&files))?;
        }
        Ok(())
    }

    pub(super) fn index(&self) -> &NodeIndex {
        self.inventory.nodes()
    }

    pub(super) fn placer<'b>(&'b self, workload: &'b Workload) -> Placer<'b> {
        Placer {
            config: self.config,
            inventory: &workload.inventory,
            from: workload.file.as_deref(),
        }
    }
}
