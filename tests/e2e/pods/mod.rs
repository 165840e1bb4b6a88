//! The webhook in real pods, behind its Service, with a kubelet, containerd and kube-proxy.

mod lifecycle;
mod lock_out;
mod node;

use serde_json::Value;

use node::{Node, is_ready};

fn items(list: &Value) -> &[Value] {
    list["items"].as_array().unwrap()
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// Waits until the namespace has just so many pods, all ready and none of them among `gone`.
#[track_caller]
fn ready_pods(node: &Node, namespace: &str, count: usize, gone: &[Value]) -> Vec<Value> {
    let list = node.wait_for(&format!("/api/v1/namespaces/{namespace}/pods"), |list| {
        let pods = items(list);
        pods.len() == count && pods.iter().all(|pod| is_ready(pod) && !is_among(pod, gone))
    });
    items(&list).to_vec()
}

fn is_among(pod: &Value, pods: &[Value]) -> bool {
    let uid = &pod["metadata"]["uid"];
    pods.iter().any(|other| other["metadata"]["uid"] == *uid)
}
