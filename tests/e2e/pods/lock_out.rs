//! `install` with a rule that denies everything: the control plane works on, webhook up or down.

use serde_json::{Value, json};

use super::node::{IMAGE, Node, PAUSE_IMAGE, on_a_node};
use super::{items, name, ready_pods, wait_for_refusal};
use crate::support::Project;
use crate::webhook::workload;

const DENY_ALL: &str = "package main\ndeny contains \"never\" if input.kind";
/// It has the scheduler's requests sent.
const BINDINGS: &str = "# METADATA\n# custom: {kinds: [Binding]}\npackage bindings
warn contains \"bound\" if input.target";
/// Every other user is denied, so this one gives the control plane its work.
const TRUSTED: &str = "deployer";

#[test]
fn the_control_plane_works_behind_a_rule_that_denies_everything_and_with_the_webhook_down() {
    on_a_node(|| {
        let mut node = Node::start(&[]);
        let project = Project::new(&[("p/all.rego", DENY_ALL), ("p/bindings.rego", BINDINGS)]);
        let install = format!("install --image {IMAGE} -p p --controller {TRUSTED} --replicas 1");
        node.apply(&project.run(&install).stdout);
        let replicas = ready_pods(&node, "moorline", 1, &[]);
        wait_for_refusal(&node, "[main] never");
        assert_control_plane_works(&node, "up");
        let metrics = metrics(&node, &replicas[0]);
        assert!(
            metrics.contains(r#"findings_total{rule="bindings""#),
            "{metrics}"
        );

        scale_webhook(&node, 0);
        ready_pods(&node, "moorline", 0, &[]);
        node.restart_control_plane();
        wait_for_refusal(&node, "failed calling webhook");
        assert_control_plane_works(&node, "down");

        scale_webhook(&node, 1);
        wait_for_refusal(&node, "[main] never");
    });
}

fn scale_webhook(node: &Node, replicas: usize) {
    let path = "/apis/apps/v1/namespaces/moorline/deployments/moorline";
    let patch = json!({"spec": {"replicas": replicas}});
    node.api.patch(path, &patch).unwrap();
}

fn metrics(node: &Node, pod: &Value) -> String {
    let path = format!("/api/v1/namespaces/moorline/pods/https:{}:8443", name(pod));
    node.kubectl(&["get", "--raw", &format!("{path}/proxy/metrics")])
}

#[track_caller]
fn create(node: &Node, object: &Value) {
    let args = [
        "create",
        "-f",
        "-",
        "--as",
        TRUSTED,
        "--as-group=system:masters",
    ];
    let output = node.try_kubectl(&args, &object.to_string());
    assert!(output.status.success(), "{output:?}");
}

fn assert_control_plane_works(node: &Node, namespace: &str) {
    let metadata = json!({"name": namespace});
    create(
        node,
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}),
    );
    let service = json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": namespace},
        "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]},
    });
    create(node, &service);
    let pod = json!({"containers": [{"name": "main", "image": PAUSE_IMAGE}]});
    create(node, &workload("Deployment", namespace, "web", pod.clone()));
    create(node, &workload("DaemonSet", namespace, "agent", pod));

    // A pod starts only once its ServiceAccount and the root certificate are in the namespace.
    let first = ready_pods(node, namespace, 2, &[]);
    node.kubectl(&["delete", "pods", "--all", "--wait=false", "-n", namespace]);
    let second = ready_pods(node, namespace, 2, &first);

    let web = second.iter().find(|pod| name(pod).starts_with("web"));
    let address = &web.unwrap()["status"]["podIP"];
    let slices = format!("/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices");
    node.wait_for(&slices, |list| {
        let mut slices = items(list).iter();
        slices.any(|slice| slice["endpoints"][0]["addresses"][0] == *address)
    });
    node.wait_for("/apis/networking.k8s.io/v1/ipaddresses", |list| {
        let mut addresses = items(list).iter();
        addresses.any(|address| address["spec"]["parentRef"]["namespace"] == namespace)
    });
}
