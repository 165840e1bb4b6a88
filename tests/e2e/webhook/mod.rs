//! `serve` and `install` behind a real API server.

mod admission;
mod install;
mod managers;
mod overload;
mod replicas;

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::server::Server;
use crate::harness::{Cluster, eventually_ok};

/// A Deployment or a DaemonSet, with these fields in its pod.
fn workload(kind: &str, namespace: &str, name: &str, mut pod: Value) -> Value {
    pod["containers"] = json!([{"name": "main", "image": "example.com/main:1"}]);
    let labels = json!({"app": name});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    })
}

/// Critical, and so denied unless it tolerates every taint.
fn agent(namespace: &str, name: &str, tolerant: bool) -> Value {
    let tolerations = if tolerant {
        json!([{"operator": "Exists"}])
    } else {
        json!([])
    };
    workload(
        "DaemonSet",
        namespace,
        name,
        json!({"priorityClassName": "system-node-critical", "tolerations": tolerations}),
    )
}

const MANAGED: [&str; 2] = ["--tls-secret=moorline/moorline-tls", "--tls-name=127.0.0.1"];
const SECRET: &str = "/api/v1/namespaces/moorline/secrets/moorline-tls";

/// What the replicas have issued their certificate under.
fn authority(cluster: &Cluster) -> String {
    let encoded = eventually_ok("the Secret is filled", || {
        cluster.api.get(SECRET)?["data"]["ca.crt"]
            .as_str()
            .map(str::to_owned)
            .ok_or(String::new())
    });
    String::from_utf8(data_encoding::BASE64.decode(encoded.as_bytes()).unwrap()).unwrap()
}

/// A ready replica that manages its own certificate.
fn managed(cluster: &Cluster, command: &mut Command) -> Server {
    let mut server = Server::start_with_own_certificate(command);
    server.trust(&authority(cluster));
    server.wait_until_ready();
    server
}
