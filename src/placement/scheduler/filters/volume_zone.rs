//! A volume's zone and region labels hold a pod to nodes with the same. This is older than a
//! volume's node affinity, and still in force.

use crate::model::{Fields, Operator, Requirement};
use crate::placement::answer::Answer;
use crate::placement::cause::Conflict;
use crate::placement::index::NodeIndex;
use crate::placement::node_set::NodeSet;
use crate::placement::scheduler::claim::Binding;
use crate::placement::scheduler::pod::Pod;

const ZONE: &str = "topology.kubernetes.io/zone";
const REGION: &str = "topology.kubernetes.io/region";
/// Each label of a volume, and the label that stands in for it on a node that lacks it.
const LABELS: [(&str, &str); 4] = [
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
    (ZONE, ZONE),
    (REGION, REGION),
];

pub fn filter(nodes: &NodeIndex, pod: &Pod, answer: &mut Answer) {
    for claim in &pod.claims {
        let Binding::Bound(volume) = &claim.binding else {
            continue;
        };
        for (key, successor) in LABELS {
            let zones: Vec<_> = volume
                .at(&["metadata", "labels", key])
                .str()
                .split("__")
                .collect();
            // The scheduler ignores a label that it cannot read.
            if zones.contains(&"") {
                continue;
            }
            let wanted = Requirement::new(key, Operator::In, zones.iter().copied());
            let mut by_successor =
                nodes.with_label(&Requirement::new(successor, Operator::In, zones));
            by_successor.difference_with(&nodes.topology(key).labelled);

            let mut refused = zoned(nodes);
            refused.difference_with(&nodes.with_label(&wanted));
            refused.difference_with(&by_successor);
            let name = volume.at(&["metadata", "name"]).str();
            let conflict = Conflict::new(
                "volume",
                format!(
                    "the volume {name} of the claim {} is in {wanted}",
                    claim.name
                ),
                "add a node that reaches the volume, or move its data",
            );
            answer.refuse(conflict.into(), refused);
        }
    }
}

/// A node with none of these labels is taken to be in a cluster of one zone, and always passes.
fn zoned(nodes: &NodeIndex) -> NodeSet {
    let mut zoned = nodes.none();
    for (key, _) in LABELS {
        zoned.union_with(&nodes.with_label(&Requirement::new(key, Operator::Exists, [])));
    }
    zoned
}
