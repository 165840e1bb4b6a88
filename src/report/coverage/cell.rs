//! One workload on one pool: how many nodes it can use, and the chief reason against the rest.
//! A node that turns the workload away always counts for more than one that it does not select.

use serde::Serialize;

use super::placement::Answers;
use crate::placement::{Answer, Cause, NodeSet};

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

impl Answers<'_> {
    pub fn cell(&self, nodes: &NodeSet) -> Cell {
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
