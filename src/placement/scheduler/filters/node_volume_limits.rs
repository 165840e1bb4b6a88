//! A node can attach only as many volumes of a CSI driver as its CSINode says.

use std::collections::BTreeMap;

use crate::placement::allocatable::Amount;
use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::scheduler::claim::Attachment;
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::state::Scheduler;
use crate::placement::scheduler::usage::{self, Requests};

pub fn filter(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    for (driver, attachments) in limited_attachments(scheduler, pod) {
        // A volume that another pod has on the node needs no further attachment.
        let mut needed = vec![attachments.len() as Amount; scheduler.nodes.real_nodes().len()];
        for attachment in attachments {
            let mut attached = scheduler.nodes.none();
            attached.extend(scheduler.nodes_attaching(attachment));
            for node in attached.ones() {
                needed[node] -= 1;
            }
        }
        let free = scheduler.free(&usage::attachments_of(driver));
        let mut full = scheduler.nodes.none();
        for (node, needed) in needed.into_iter().enumerate() {
            full.set(node, needed > 0 && needed > free.on(node));
        }
        let conflict = Conflict::new(
            "volumeLimit",
            format!("the node can attach no more volumes of {driver}"),
            "move a pod with such a volume off the node, or add a node",
        );
        answer.refuse(conflict.into(), full);
    }
}

/// The most attachments that the pod can need, of each driver that has a limit somewhere.
pub fn attachment_requests(scheduler: &Scheduler, pod: &Pod) -> Requests {
    let by_driver = limited_attachments(scheduler, pod).into_iter();
    by_driver
        .map(|(driver, volumes)| (usage::attachments_of(driver), volumes.len() as Amount))
        .collect()
}

fn limited_attachments<'a>(
    scheduler: &Scheduler,
    pod: &'a Pod,
) -> BTreeMap<&'a str, Vec<&'a Attachment>> {
    let mut by_driver = BTreeMap::<&str, Vec<_>>::new();
    for attachment in pod.claims.iter().flat_map(|claim| &claim.attachment) {
        let attachments = by_driver.entry(&attachment.driver).or_default();
        if !attachments.contains(&attachment) {
            attachments.push(attachment);
        }
    }
    by_driver.retain(|driver, _| scheduler.limits_attachments(&usage::attachments_of(driver)));
    by_driver
}
