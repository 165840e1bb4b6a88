//! A host port can be taken only once on a node.

use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::scheduler::pod::Pod;
use crate::placement::scheduler::state::Scheduler;

pub fn filter(scheduler: &Scheduler, pod: &Pod, answer: &mut Answer) {
    for port in &pod.host_ports {
        let users = scheduler.occupancy.index.using(port);
        let users: Vec<_> = users.filter(|user| scheduler.has_pod(*user)).collect();
        let mut nodes = scheduler.nodes.none();
        nodes.extend(scheduler.nodes_of(&users));
        let conflict = Conflict::new(
            "hostPort",
            format!("host port {port} is taken"),
            "use another host port, or a Service in its place",
        );
        answer.refuse(conflict.by_pods_on_the_node(users).into(), nodes);
    }
}
