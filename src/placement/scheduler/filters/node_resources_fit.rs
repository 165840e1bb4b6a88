//! A pod's requests must fit beside those of the pods on the node.

use crate::placement::allocatable::to_quantity;
use crate::placement::answer::Answer;
use crate::placement::cause::Cause;
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::state::Scheduler;
use crate::placement::scheduler::usage;

/// Looks only at the nodes `among`. A node that is too small even when it is empty has been refused
/// for that already.
pub fn filter(scheduler: &Scheduler, pod: &Pod, among: &NodeSet, answer: &mut Answer) {
    for (name, requested) in usage::requests(pod.constraints.requests.as_ref()) {
        let free = scheduler.free(&name);
        if free.used.is_none() {
            continue;
        }
        let mut full = scheduler.nodes.none();
        let mut most = 0;
        for node in among.ones() {
            let left = free.on(node);
            if left < requested && requested <= free.allocatable[node] {
                full.insert(node);
                most = left.max(most);
            }
        }
        let cause = Cause::Occupied {
            requested: to_quantity(&name, requested),
            most: to_quantity(&name, most),
            name,
        };
        answer.refuse(cause, full);
    }
}
