//! What a forecast says of each batch of pods.

use serde::Serialize;

use crate::model::Quantity;

pub struct Prospects {
    /// One for each batch.
    pub outlooks: Vec<Outlook>,
    pub shortfall: Option<Shortfall>,
}

/// Bounds on how many pods of one batch get a node.
#[derive(Clone, Debug)]
pub struct Outlook {
    pub count: usize,
    /// At least this many.
    pub sure: usize,
    /// At most this many, on today's nodes and beside today's pods.
    pub most: usize,
    /// A pool could add a node for the others.
    pub can_grow: bool,
    /// Why it is no more than `most`.
    pub obstacle: String,
    pub(super) most_by_preemption: usize,
    pub(super) is_modelled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Fits,
    Pending,
    Unsure(HangsOn),
}

/// What decides whether a pod gets a node, where that is not sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HangsOn {
    /// The order in which the scheduler takes the pods, and the nodes that it prefers.
    Order,
    Preemption,
    /// An autoscaler adding a node.
    Pool,
    /// Something that the filters leave out.
    Unmodelled,
    /// A controller that is not known, or that waits for another pod.
    Controller,
}

/// The pods whose fate is unsure request more than is free, so some of them get no node.
#[derive(Clone, Debug)]
pub struct Shortfall {
    pub resource: String,
    pub requested: Quantity,
    pub free: Quantity,
}

impl Outlook {
    /// The verdict on one pod, counted from zero. The pods are alike, so the verdicts hold by their
    /// numbers and not by their names.
    pub fn verdict(&self, pod: usize) -> Verdict {
        if pod < self.sure {
            Verdict::Fits
        } else if pod < self.most && self.is_modelled {
            Verdict::Unsure(HangsOn::Order)
        } else if pod < self.most {
            Verdict::Unsure(HangsOn::Unmodelled)
        } else if pod < self.most_by_preemption {
            Verdict::Unsure(HangsOn::Preemption)
        } else if self.can_grow {
            Verdict::Unsure(HangsOn::Pool)
        } else {
            Verdict::Pending
        }
    }

    /// How many pods are sure to stay Pending.
    pub fn pending(&self) -> usize {
        if self.can_grow {
            return 0;
        }
        self.count - self.most.max(self.most_by_preemption)
    }
}
