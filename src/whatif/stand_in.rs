//! The Node that a forecast's findings name, and that exceptions match.

use crate::inventory::Inventory;
use crate::model::kinds::Kind;
use crate::model::text::some_of;
use crate::model::value::{array, object, or_undefined, with_field};
use crate::model::{Fields, Value};
use crate::placement::{Node, Taint};

/// The one node that changes, or what several have in common.
pub fn stand_in(inventory: &Inventory, nodes: &[Node]) -> Value {
    let [first, others @ ..] = nodes else {
        return Value::Undefined;
    };
    let stored = inventory.find(&Kind::in_group("Node", ""), "", &first.name, None);
    let name = some_of(nodes.iter().map(|node| &node.name), nodes.len());
    let is_cordoned = nodes.iter().all(|node| node.cordoned);

    let mut node = or_undefined(stored.filter(|_| others.is_empty()));
    node = with_field(&node, &["apiVersion"], "v1".into());
    node = with_field(&node, &["kind"], "Node".into());
    node = with_field(&node, &["metadata", "name"], name.into());
    node = with_field(&node, &["metadata", "labels"], shared_labels(first, others));
    node = with_field(&node, &["spec", "taints"], shared_taints(first, others));
    with_field(&node, &["spec", "unschedulable"], is_cordoned.into())
}

fn shared_labels(first: &Node, others: &[Node]) -> Value {
    let mut shared: Vec<_> = first.labels.entries().collect();
    shared.retain(|(key, value)| others.iter().all(|other| other.labels.field(key) == *value));
    object(shared.into_iter().map(|(key, value)| (key, value.clone())))
}

fn shared_taints(first: &Node, others: &[Node]) -> Value {
    let taints = first.taints.iter();
    let shared = taints.filter(|taint| others.iter().all(|other| other.taints.contains(taint)));
    array(shared.map(Taint::to_value))
}
