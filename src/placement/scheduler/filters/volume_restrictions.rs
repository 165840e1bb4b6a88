//! A `ReadWriteOncePod` claim serves one pod in the whole cluster.

use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::state::Scheduler;

pub fn filter(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    for claim in pod.claims.iter().filter(|claim| claim.is_exclusive) {
        let key = (pod.labels.namespace.clone(), claim.name.clone());
        let users = scheduler.occupancy.claim_users.get(&key);
        let mut users = users.cloned().unwrap_or_default();
        users.retain(|user| scheduler.has_pod(*user));
        if users.is_empty() {
            continue;
        }
        let conflict = Conflict::new(
            "volume",
            format!("the ReadWriteOncePod claim {} is in use", claim.name),
            "stop the pod that uses it, or give each pod a claim of its own",
        );
        answer.refuse(
            conflict.by_pods_anywhere(users).into(),
            scheduler.nodes.all(),
        );
    }
}
