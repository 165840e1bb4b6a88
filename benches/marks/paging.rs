//! A stand-in for an API server with more objects than a real one could hold here. It makes each
//! page when it is asked for.

#[path = "../../src/cluster/stand_in.rs"]
#[allow(dead_code, reason = "the tests of faults use the rest")]
mod stand_in;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use stand_in::{Reply, Request};

const SERVED: &[(&str, &str, &str)] = &[
    ("v1", "Node", "nodes"),
    ("v1", "Pod", "pods"),
    ("apps/v1", "Deployment", "deployments"),
    ("apps/v1", "ReplicaSet", "replicasets"),
    ("apps/v1", "DaemonSet", "daemonsets"),
];

/// The objects of one resource.
pub struct List {
    pub resource: &'static str,
    pub total: usize,
    pub item: fn(usize) -> Value,
}

/// Serves until the process ends, and returns the kubeconfig. Other resources have no objects.
pub fn serve(lists: &'static [List]) -> NamedTempFile {
    let text = stand_in::start(&json!({}), |request| {
        Reply::discovery(&request.path, SERVED).unwrap_or_else(|| page(lists, request))
    });
    let kubeconfig = NamedTempFile::new().unwrap();
    std::fs::write(&kubeconfig, text).unwrap();
    kubeconfig
}

fn page(lists: &[List], request: &Request) -> Reply {
    let resource = request.path.rsplit('/').next().unwrap();
    let Some(list) = lists.iter().find(|list| list.resource == resource) else {
        return Reply::page(Vec::new(), "1", "");
    };
    let first = query_number(request, "continue");
    let end = list.total.min(first + query_number(request, "limit"));
    let next = if end < list.total {
        end.to_string()
    } else {
        String::new()
    };
    Reply::page((first..end).map(list.item).collect(), "1", &next)
}

/// 0 if the parameter is absent.
fn query_number(request: &Request, name: &str) -> usize {
    request
        .query
        .get(name)
        .map_or(0, |number| number.parse().unwrap())
}
