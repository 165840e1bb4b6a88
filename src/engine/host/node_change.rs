//! The host function that says what a change to nodes takes from each workload.

use std::sync::Arc;

use super::world::World;
use crate::engine::placer::Impact;
use crate::inventory::{KeptFields, Query};
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::some_of;
use crate::model::value::{array, object};
use crate::model::{Fields, Value};
use crate::placement::{Loss, Names, Node, NodeChange};

/// Takes the Node that is judged. Undefined unless the nodes change in a way that matters to pods.
pub fn impacts(world: &World, args: &[Value]) -> Result<Value, String> {
    let Some(change) = change(world, &args[0]).filter(|change| change.matters()) else {
        return Ok(Value::Undefined);
    };
    let placer = world.placer();
    let mut impacts = Vec::new();
    for workload in world
        .inventory
        .search(&Kind::parse(WORKLOAD), &Query::default())
    {
        if let Some(impact) = placer.impact(workload, &change) {
            let seen = world
                .inventory
                .needs()
                .seen_with(KeptFields::Placement, workload);
            impacts.push(impact_value(seen, &impact));
        }
    }
    Ok(array(impacts))
}

/// The change that `whatif` asks about, or else this update of a Node.
fn change(world: &World, node: &Value) -> Option<Arc<NodeChange>> {
    let old = world.request.field("oldObject");
    if world.change.is_some() || old.field("kind").str() != "Node" {
        return world.change.clone();
    }
    let before = vec![Node::from_object(old)];
    let after = vec![Node::from_object(node)];
    Some(Arc::new(NodeChange::new(
        world.inventory.nodes().clone(),
        before,
        after,
    )))
}

fn impact_value(workload: Value, impact: &Impact) -> Value {
    let losses = impact.losses.iter();
    object([
        ("workload", workload),
        ("daemon", impact.daemon.into()),
        ("stranded", impact.stranded.into()),
        (
            "losses",
            array(losses.map(|(loss, nodes)| loss_value(loss, nodes))),
        ),
    ])
}

fn loss_value(loss: &Loss, nodes: &Names) -> Value {
    object([
        ("when", loss.when().into()),
        ("reason", loss.reason().into()),
        ("count", nodes.len().into()),
        ("where", some_of(nodes.iter(), nodes.len()).into()),
    ])
}
