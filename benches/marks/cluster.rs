//! A real API server that holds the benchmarks' cluster.

use serde_json::Value;

use crate::harness::Cluster;
use crate::inputs::{self, NAMESPACES};

pub fn collection(object: &Value) -> String {
    let namespace = object["metadata"]["namespace"].as_str().unwrap();
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    format!("/apis/apps/v1/namespaces/{namespace}/{kind}s")
}

pub fn cluster(nodes: usize) -> Cluster {
    let cluster = Cluster::start();
    (0..NAMESPACES).for_each(|i| cluster.api.create_namespace(&format!("ns-{i}")));
    cluster
        .api
        .in_parallel(&Vec::from_iter(0..nodes), |api, i| {
            drop(api.create_node(&inputs::node(*i)).unwrap())
        });
    let workloads: Vec<Value> = inputs::workloads(nodes).collect();
    cluster.api.in_parallel(&workloads, |api, object| {
        drop(api.create(&collection(object), object).unwrap())
    });
    cluster
}
