//! The result of the scheduler's filters for one pod, and a bounded cache of such results.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cause::Cause;
use super::constraints::Constraints;
use super::node_set::NodeSet;

/// A cache that reaches this size is emptied, which bounds a webhook's memory.
const MAX_CACHED_ANSWERS: usize = 2048;

/// Which nodes a pod can use, and what refuses it on each of the others.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The feasible nodes, which no filter refuses.
    pub eligible: NodeSet,
    /// Each cause with the nodes that it refuses. A node may be refused for several causes. The
    /// pod's own choices come first, then cordons and taints, then resources, then
    /// volumes and other pods.
    pub refusals: Vec<(Cause, Arc<NodeSet>)>,
}

impl Answer {
    /// Before any filter has run.
    pub(super) fn everywhere(nodes: NodeSet) -> Self {
        Self {
            eligible: nodes,
            refusals: Vec::new(),
        }
    }

    /// Lifts every refusal of these nodes.
    pub(super) fn admit(&mut self, nodes: &NodeSet) {
        self.eligible.union_with(nodes);
        for (_, refused) in &mut self.refusals {
            Arc::make_mut(refused).difference_with(nodes);
        }
    }

    /// Forgets all but these nodes.
    pub fn keep_only(&mut self, nodes: &NodeSet) {
        self.eligible.intersect_with(nodes);
        for (_, refused) in &mut self.refusals {
            Arc::make_mut(refused).intersect_with(nodes);
        }
    }

    /// Takes nodes out of the feasible ones. A cause that refuses no node is not recorded.
    pub(super) fn refuse(&mut self, cause: Cause, nodes: impl Into<Arc<NodeSet>>) {
        let nodes = nodes.into();
        if !nodes.is_clear() {
            self.eligible.difference_with(&nodes);
            self.refusals.push((cause, nodes));
        }
    }

    /// The nodes that this cause refuses, if it refuses any.
    pub(super) fn refused_for(&self, cause: &Cause) -> Option<&Arc<NodeSet>> {
        let (_, nodes) = self.refusals.iter().find(|(known, _)| known == cause)?;
        Some(nodes)
    }
}

/// Answers by the constraints that they are for. Many workloads have the same constraints.
#[derive(Debug, Default)]
pub(super) struct AnswerCache(Mutex<HashMap<Constraints, Arc<Answer>>>);

impl AnswerCache {
    pub fn get(&self, constraints: &Constraints) -> Option<Arc<Answer>> {
        self.lock().get(constraints).cloned()
    }

    pub fn insert(&self, constraints: Constraints, answer: Arc<Answer>) {
        let mut answers = self.lock();
        if answers.len() >= MAX_CACHED_ANSWERS {
            answers.clear();
        }
        answers.insert(constraints, answer);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Constraints, Arc<Answer>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
