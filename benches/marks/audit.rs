//! `audit` of the largest cluster that Kubernetes supports, from a stand-in, and of a tenth of it
//! from a real API server.

#[path = "../../src/cluster/stand_in.rs"]
#[allow(dead_code, reason = "the tests of faults use the rest")]
mod stand_in;

use std::path::Path;

use serde_json::{Value, json};

use crate::check::assert_findings;
use crate::cluster::cluster;
use crate::inputs;
use crate::measure::{Marks, moorline, observe};
use stand_in::{Reply, Request};

const NODES: usize = 5_000;
const PODS_PER_NODE: usize = 30;
const SERVED: &[(&str, &str, &str)] = &[
    ("v1", "Node", "nodes"),
    ("v1", "Pod", "pods"),
    ("apps/v1", "Deployment", "deployments"),
    ("apps/v1", "DaemonSet", "daemonsets"),
];

/// A running pod of one of the Deployments.
fn pod(i: usize, nodes: usize) -> Value {
    let workload = inputs::pooled(i % (4 * nodes));
    let name = workload["metadata"]["name"].as_str().unwrap();
    let mut pod = workload["spec"]["template"].clone();
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-1"),
                       "uid": "00000000-0000-4000-8000-000000000000", "controller": true});
    pod["metadata"]["name"] = json!(format!("{name}-1-{i}"));
    pod["metadata"]["namespace"] = workload["metadata"]["namespace"].clone();
    pod["metadata"]["ownerReferences"] = json!([owner]);
    pod["spec"]["nodeName"] = json!(format!("node-{}", i % nodes));
    pod["status"] = json!({"phase": "Running"});
    pod
}

fn page(request: &Request) -> Reply {
    let (total, make): (usize, fn(usize) -> Value) = match request.path.rsplit('/').next().unwrap()
    {
        "nodes" => (NODES, inputs::node),
        "deployments" => (4 * NODES, inputs::pooled),
        "pods" => (PODS_PER_NODE * NODES, |i| pod(i, NODES)),
        _ => return Reply::page(inputs::daemon_sets(NODES).collect(), "1", ""),
    };
    let first = query_number(request, "continue");
    let end = total.min(first + query_number(request, "limit"));
    let next = if end < total {
        end.to_string()
    } else {
        String::new()
    };
    Reply::page((first..end).map(make).collect(), "1", &next)
}

/// 0 if the parameter is absent.
fn query_number(request: &Request, name: &str) -> usize {
    request
        .query
        .get(name)
        .map_or(0, |number| number.parse().unwrap())
}

fn answer(request: &Request) -> Reply {
    Reply::discovery(&request.path, SERVED).unwrap_or_else(|| page(request))
}

fn audit(marks: &mut Marks, what: &str, kubeconfig: &Path, nodes: usize) {
    let observed = observe(
        moorline()
            .args(["audit", "-o", "json", "--kubeconfig"])
            .arg(kubeconfig),
    );
    assert_findings(&observed.report, nodes);
    println!(
        "  {what}, {nodes} Nodes and {} Pods: {:.1} s",
        nodes * PODS_PER_NODE,
        observed.seconds
    );
    marks.at_most("MiB", observed.peak_mib, 500.0);
}

pub fn run(marks: &mut Marks) {
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();

    std::fs::write(&kubeconfig, stand_in::start(&json!({}), answer)).unwrap();
    audit(marks, "a stand-in", kubeconfig.path(), NODES);

    let nodes = NODES / 10;
    let cluster = cluster(nodes);
    cluster
        .api
        .in_parallel(&Vec::from_iter(0..nodes * PODS_PER_NODE), |api, i| {
            let pod = pod(*i, nodes);
            let namespace = pod["metadata"]["namespace"].as_str().unwrap();
            api.create(&format!("/api/v1/namespaces/{namespace}/pods"), &pod)
                .unwrap();
        });
    audit(marks, "kube-apiserver", &cluster.kubeconfig(), nodes);
}
