//! What a workload asks of nodes, apart from who it is, so that workloads alike share one answer.

use std::sync::Arc;

use crate::engine::{Placer, Question};
use crate::model::Value;
use crate::placement::{Answer, Cause, Constraints, NodeIndex, NodeSet};

/// All that decides a workload's cells.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Placement {
    /// What decides where the workload gets pods.
    constraints: Constraints,
    /// For a DaemonSet, what the scheduler asks of a pod that the controller has created.
    daemon_pod: Option<Constraints>,
}

impl Placement {
    pub fn of(placer: &Placer, workload: &Value) -> Self {
        let question = Question::about(workload);
        let is_daemon = question == Question::Controller;
        Self {
            constraints: placer.constraints(workload, question),
            daemon_pod: is_daemon.then(|| placer.constraints(workload, Question::Scheduler)),
        }
    }

    pub fn is_daemon(&self) -> bool {
        self.daemon_pod.is_some()
    }

    /// The nodes where a pod would start.
    pub fn eligible(&self, index: &NodeIndex) -> NodeSet {
        let mut eligible = index.answer(&self.constraints).eligible.clone();
        if let Some(pod) = &self.daemon_pod {
            eligible.intersect_with(&index.answer(pod).eligible);
        }
        eligible
    }

    pub fn answers<'a>(&self, index: &'a NodeIndex) -> Answers<'a> {
        let answer = index.answer(&self.constraints);
        Answers {
            index,
            eligible: self.eligible(index),
            selected: answer.passing(index, Cause::is_choice),
            answer,
            daemon_pod: self.daemon_pod.as_ref().map(|pod| index.answer(pod)),
        }
    }
}

/// What a [`Placement`] comes to on all nodes.
pub(super) struct Answers<'a> {
    pub index: &'a NodeIndex,
    pub answer: Arc<Answer>,
    pub daemon_pod: Option<Arc<Answer>>,
    /// The nodes where a pod would start.
    pub eligible: NodeSet,
    /// The nodes that the workload's own selectors and affinity allow.
    pub selected: NodeSet,
}
