//! Pods that are alike, and that the scheduler has to place.

use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::pod_index::PodId;

#[derive(Clone, Debug)]
pub struct Batch {
    pub pod: Pod,
    /// How many are created. That may be none, for predecessors that nothing replaces.
    pub count: usize,
    /// The bound pods that these replace. Each may still be there while others are placed.
    pub predecessors: Vec<PodId>,
    /// A predecessor may never leave, and is then not replaced.
    pub may_stay: bool,
    /// The pods wait for a node today. They matter only since they may take another's place.
    pub is_pending_already: bool,
}

impl Batch {
    pub fn new(pod: Pod, count: usize) -> Self {
        Self {
            pod,
            count,
            predecessors: Vec::new(),
            may_stay: false,
            is_pending_already: false,
        }
    }
}
