//! `walk` and `graph.*`.

use super::answer::Answer;
use super::bounds::{lookup, measured, room_for_items, size};
use super::objects::entries;
use super::order::is_among;
use super::sets::{has, insert};
use crate::model::value::{Set, array};
use crate::model::{Fields, Value};

/// Each `[path, value]` in a document.
pub fn walk(args: &[Value]) -> Answer {
    let mut all = Vec::new();
    visit(measured(&args[0])?, &mut Vec::new(), &mut all)?;
    Ok(all.into())
}

fn visit(value: &Value, path: &mut Vec<Value>, all: &mut Vec<Value>) -> Answer<()> {
    room_for_items(all.len())?;
    all.push(array([path.clone().into(), value.clone()]));
    for (key, child) in entries(value) {
        path.push(key);
        visit(child, path, all)?;
        path.pop();
    }
    Ok(())
}

pub fn reachable(args: &[Value]) -> Answer {
    let mut seen = Set::new();
    let mut pending = vec![&args[1]];
    while let Some(nodes) = pending.pop() {
        for node in nodes.members() {
            let edges = lookup(&args[0], node)?;
            if !matches!(edges, Value::Undefined) && insert(&mut seen, node)? {
                pending.push(edges);
            }
        }
    }
    Ok(seen.into_value())
}

pub fn reachable_paths(args: &[Value]) -> Answer {
    let graph = &args[0];
    let mut pending = Vec::new();
    for root in args[1].members() {
        if has(graph, root)? {
            pending.push(vec![root]);
        }
    }
    let mut paths = Set::new();
    let mut built = 0;
    while let Some(path) = pending.pop() {
        let edges = lookup(graph, path[path.len() - 1])?;
        built += path.len() * (size(edges) + 1);
        room_for_items(built)?;
        let mut ends_here = edges.members().next().is_none();
        for next in edges.members() {
            // As in OPA, the first step may lead back to the root.
            if has(graph, next)? && (path.len() == 1 || !is_among(next, path.iter().copied())?) {
                pending.push([&path[..], &[next]].concat());
            } else {
                ends_here = true;
            }
        }
        if ends_here {
            insert(&mut paths, &array(path.into_iter().cloned()))?;
        }
    }
    Ok(paths.into_value())
}
