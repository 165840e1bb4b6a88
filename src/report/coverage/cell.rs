//! One workload on one pool: how many nodes it can use, and the chief reason against the rest.
//! A node that turns the workload away always counts for more than one that it does not select.

use std::sync::Arc;

use serde::Serialize;

use super::columns::Column;
use crate::engine::{Placer, Question};
use crate::model::Value;
use crate::placement::{Answer, Cause, Constraints, NodeIndex, NodeSet};

/// What one workload can use of one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cell {
    /// For a DaemonSet, the nodes where its controller creates a pod that the scheduler lets in.
    pub eligible: usize,
    /// What refuses most of the other nodes, if there are any.
    pub reason: Option<String>,
    /// The workload selects none of the nodes that it cannot use, so nothing turns it away.
    pub by_choice: bool,
}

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

    /// One cell for each column.
    pub fn cells(&self, index: &NodeIndex, columns: &[Column]) -> Arc<[Cell]> {
        let answer = index.answer(&self.constraints);
        let answers = Answers {
            index,
            eligible: self.eligible(index),
            selected: answer.passing(index, Cause::is_choice),
            answer,
            daemon_pod: self.daemon_pod.as_ref().map(|pod| index.answer(pod)),
        };
        let columns = columns.iter();
        columns.map(|column| answers.cell(&column.nodes)).collect()
    }
}

/// What a [`Placement`] comes to on all nodes.
struct Answers<'a> {
    index: &'a NodeIndex,
    answer: Arc<Answer>,
    daemon_pod: Option<Arc<Answer>>,
    eligible: NodeSet,
    selected: NodeSet,
}

impl Answers<'_> {
    fn cell(&self, nodes: &NodeSet) -> Cell {
        let mut cell = Cell {
            eligible: self.eligible.intersection_count(nodes),
            reason: self.why_refused(nodes).or_else(|| self.why_pending(nodes)),
            by_choice: false,
        };
        if cell.reason.is_none() {
            cell.reason = self.chief_reason(&self.answer, nodes, Cause::is_choice);
            cell.by_choice = cell.reason.is_some();
        }
        cell
    }

    /// Why nodes that the workload selects turn it away.
    fn why_refused(&self, nodes: &NodeSet) -> Option<String> {
        self.chief_reason(&self.answer, &(nodes & &self.selected), |_| true)
    }

    /// Why the scheduler refuses the pods that the DaemonSet controller creates.
    fn why_pending(&self, nodes: &NodeSet) -> Option<String> {
        let scheduler = self.daemon_pod.as_ref()?;
        let with_pod = nodes & &self.answer.eligible;
        let reason = self.chief_reason(scheduler, &with_pod, |_| true)?;
        Some(format!("its pod stays Pending: {reason}"))
    }

    /// The reason of the `picked` cause that refuses the most of these nodes. The first wins a tie.
    fn chief_reason(
        &self,
        answer: &Answer,
        nodes: &NodeSet,
        picked: fn(&Cause) -> bool,
    ) -> Option<String> {
        let mut chief = None;
        let mut most = 0;
        for (cause, refused) in answer.refusals.iter().filter(|(cause, _)| picked(cause)) {
            let count = refused.intersection_count(nodes);
            if count > most {
                most = count;
                chief = Some((cause, refused));
            }
        }
        let (cause, refused) = chief?;
        Some(cause.among(self.index, &(nodes & refused)).reason())
    }
}
