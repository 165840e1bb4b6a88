//! Places many pods together, without guessing the scheduler's order or its scores.
//!
//! Two bounds hold for every order and every choice among feasible nodes. [`limit`] finds the most
//! pods of a batch that can be placed, by leaving out whatever the other new pods might take.
//! [`guarantee`] finds how many are placed even if the others take the worst places for them. What
//! lies between is unsure.

mod batch;
mod contest;
mod guarantee;
mod limit;
mod outlook;
mod room;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use batch::Batch;
pub use outlook::{HangsOn, Outlook, Prospects, Shortfall, Verdict};

use super::state::Scheduler;
use crate::placement::allocatable::{Amount, to_quantity};
use contest::Contest;
use guarantee::Guarantor;
use limit::Limit;

impl Scheduler {
    /// What becomes of these batches, once their predecessors have left.
    pub fn forecast(&self, batches: &[Batch]) -> Prospects {
        let contest = Contest::new(self, batches);
        let limits: Vec<_> = (0..batches.len())
            .into_par_iter()
            .map(|batch| Limit::of(&contest, batch))
            .collect();
        let sure = Guarantor::new(&contest, &limits).guarantees();
        let by_preemption = self.limits_with_preemption(batches, &limits);

        let outlooks: Vec<_> = (0..batches.len())
            .into_par_iter()
            .map(|batch| Outlook {
                most_by_preemption: by_preemption[batch],
                sure: sure[batch],
                ..outlook(&contest, batch, &limits[batch])
            })
            .collect();
        Prospects {
            shortfall: shortfall(&contest, &limits, &outlooks),
            outlooks,
        }
    }

    /// The most pods of one batch that can be placed, with nothing else going on.
    pub fn capacity_for(&self, batch: Batch) -> Outlook {
        let batches = [batch];
        let contest = Contest::new(self, &batches);
        outlook(&contest, 0, &Limit::of(&contest, 0))
    }

    /// Whether a pod of the batch may find no room, and then evict one that the forecast keeps.
    pub fn may_preempt_for(&self, batch: &Batch, outlook: &Outlook) -> bool {
        let lowest = self.occupancy.lowest_priority;
        let outranks = batch.pod.preempts_below.is_some_and(|own| own > lowest);
        let is_contested = outlook.sure < outlook.most || outlook.most < outlook.most_by_preemption;
        outranks && is_contested
    }

    fn limits_with_preemption(&self, batches: &[Batch], limits: &[Limit]) -> Vec<usize> {
        let mut most: Vec<_> = limits.iter().map(|limit| limit.most).collect();
        let mut by_priority = BTreeMap::<i64, Vec<usize>>::new();
        for (position, batch) in batches.iter().enumerate() {
            if let Some(priority) = batch.pod.preempts_below
                && most[position] < batch.count
            {
                by_priority.entry(priority).or_default().push(position);
            }
        }
        for (priority, short) in by_priority {
            let Some(after) = self.after_preemption(priority) else {
                continue;
            };
            let contest = Contest::new(&after, batches);
            for batch in short {
                most[batch] = most[batch].max(Limit::of(&contest, batch).most);
            }
        }
        most
    }
}

/// With nothing sure yet, and no preemption.
fn outlook(contest: &Contest, batch: usize, limit: &Limit) -> Outlook {
    let Batch { pod, count, .. } = &contest.batches[batch];
    let mut outlook = Outlook {
        count: *count,
        sure: 0,
        most: limit.most,
        most_by_preemption: limit.most,
        can_grow: false,
        is_modelled: pod.unmodelled.is_empty(),
        obstacle: limit.obstacle.clone(),
    };
    if limit.most < *count {
        let answer = contest.end.answer(pod);
        outlook.can_grow = contest.end.nodes.has_pool(&answer.eligible);
        if limit.most == 0 {
            outlook.obstacle = contest.end.summary(&answer);
        }
    }
    outlook
}

/// The first resource of which the pods that might fit ask for more than their nodes have.
fn shortfall(contest: &Contest, limits: &[Limit], outlooks: &[Outlook]) -> Option<Shortfall> {
    let mut nodes = contest.end.nodes.none();
    let mut demand = BTreeMap::<&str, Amount>::new();
    for (batch, limit) in limits.iter().enumerate() {
        if outlooks[batch].sure == limit.most || contest.batches[batch].is_pending_already {
            continue;
        }
        nodes.union_with(&limit.reach);
        for (resource, amount) in &contest.requests[batch] {
            let total = demand.entry(resource).or_default();
            *total = total.saturating_add(amount.saturating_mul(limit.most as Amount));
        }
    }
    demand.into_iter().find_map(|(resource, demand)| {
        let free = contest.end.free(resource);
        let left = nodes.ones().map(|node| free.on(node).max(0));
        let left = left.fold(0, Amount::saturating_add);
        // Pods may share an attachment, so their requests for those do not add up.
        (demand > left && !contest.end.limits_attachments(resource)).then(|| Shortfall {
            resource: resource.to_owned(),
            requested: to_quantity(resource, demand),
            free: to_quantity(resource, left),
        })
    })
}
