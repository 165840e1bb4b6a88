//! Which objects the loaded rules look up, and so which are worth keeping.

use std::path::Path;
use std::sync::Arc;

use super::{Entry, trim};
use crate::model::kinds::Kind;
use crate::model::{Fields, Value, Workloads};

#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// With whether a rule may read any field, as against those that built-in rules read.
    kinds: Vec<(Kind, bool)>,
    workloads: Workloads,
    pub(super) pools: Vec<Value>,
}

impl Needs {
    pub fn new(workloads: Workloads, pools: Vec<Value>) -> Self {
        Self {
            kinds: Vec::new(),
            workloads,
            pools,
        }
    }

    pub fn add(&mut self, kind: Kind, whole: bool) {
        match self.kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, known)) => *known |= whole,
            None => self.kinds.push((kind, whole)),
        }
    }

    pub fn workloads(&self) -> &Workloads {
        &self.workloads
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// The kinds to ask a cluster for, in a stable order.
    pub fn kinds(&self) -> Vec<Kind> {
        let served = self
            .kinds
            .iter()
            .map(|(kind, _)| kind)
            .filter(|kind| kind.group.as_deref() != Some("moorline"));
        self.workloads.expand(served)
    }

    /// The kinds of which a rule may read any field.
    pub fn whole(&self) -> impl Iterator<Item = &Kind> {
        self.kinds
            .iter()
            .filter(|(_, whole)| *whole)
            .map(|(kind, _)| kind)
    }

    /// What is kept of an object: all that a snapshot need hold for [`Self::entries`] to give the same again.
    pub fn trimmed(&self, object: &Value) -> Option<Value> {
        let is_topmost =
            || self.workloads.source(object).is_some() && !self.workloads.is_generated(object);
        let makes_pods = || is_topmost() || !Workloads::embedded(object).is_empty();
        let wanted = self.kinds.iter().filter(|(kind, _)| {
            if kind.is_workload() {
                makes_pods()
            } else {
                kind.matches(object)
            }
        });
        let whole = wanted.map(|(_, whole)| *whole).max()?;
        Some(if whole {
            trim::lightly(object)
        } else {
            trim::to_placement(object, &self.workloads)
        })
    }

    /// What the inventory keeps of an object. Nothing, if no rule would look it up.
    pub fn entries(&self, object: &Value, file: Option<&Arc<Path>>) -> Vec<Entry> {
        let Some(kept) = self.trimmed(object) else {
            return Vec::new();
        };
        let is_workload =
            self.workloads.source(&kept).is_some() && !self.workloads.is_generated(object);
        let embedded = Workloads::embedded(&kept)
            .into_iter()
            .map(|(_, deployment)| {
                let part = deployment.at(&["metadata", "name"]).spelling();
                Entry::new(&kept, Some(&part), deployment, true, file)
            });
        embedded
            .chain([Entry::new(&kept, None, kept.clone(), is_workload, file)])
            .collect()
    }
}
